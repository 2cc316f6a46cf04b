//! The Fourier coefficients of a shape, kept for as long as nothing moves them.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::complex::{Complex, ComplexPack, PACKED};
use super::lattice::{Lattice, Side};
use crate::model::compile::{Curve, wide};
use crate::model::{Graph, NodeId, Reads};
use crate::solve::engine::{Failure, Job};
use crate::solve::ingredients::Ingredients;
use crate::solve::shape::{GaussLegendre, Shape};

/// This many points integrate two waves to rounding, and the shortest wave spans two cells.
const POINTS_IN_A_PANEL: usize = 16;
const CELLS_IN_A_PANEL: usize = 4;
/// A coefficient this much smaller than the largest is rounding error.
const ROUNDING: f64 = 1e-14;
const MOST_KEPT_COEFFICIENTS: usize = 1 << 19;

pub type Spectrum = Arc<Vec<Complex>>;

/// The settings of a solve that some shapes read. It holds on to the curves that it knows by their addresses.
#[derive(Default)]
pub struct Settings {
    pub key: Vec<u64>,
    curves: Vec<Arc<Curve>>,
}

pub struct Pattern {
    pub shape: Shape,
    /// With positions in the plan's conditions for its slots and columns.
    reads: Ingredients,
    pub is_uniform: bool,
    /// It is smooth, and transformed anew for each value of a parameter, so one point in each cell has to do.
    is_sampled: bool,
    is_mean_only: bool,
    known: Mutex<FxHashMap<Vec<u64>, (Spectrum, Settings)>>,
}

impl Pattern {
    pub fn new(graph: &mut Graph, conditions: &Ingredients, node: NodeId, is_sampled: bool) -> Pattern {
        let own = Ingredients::of(graph, &[node]);
        let positions = |all: &[usize], own: &[usize]| (0..all.len()).filter(|&at| own.contains(&all[at])).collect();
        let (slots, columns) = (positions(&conditions.slots, &own.slots), positions(&conditions.columns, &own.columns));
        Pattern {
            shape: Shape::new(graph, conditions, node),
            reads: Ingredients { slots, columns, ..own },
            is_uniform: !graph.reads(node).any(Reads::COORDINATE),
            is_sampled,
            is_mean_only: false,
            known: Mutex::default(),
        }
    }

    /// Its spectrum has just the one coefficient.
    pub fn mean_only(self) -> Pattern {
        Pattern { is_mean_only: true, ..self }
    }

    pub fn reads_parameters(&self) -> bool {
        !self.reads.slots.is_empty()
    }

    pub fn add_settings(&self, job: &Job, settings: &mut Settings) {
        let condition = job.condition;
        settings.key.extend(self.reads.slots.iter().map(|&slot| condition.sources[slot].value(job.values).to_bits()));
        settings.key.extend(self.reads.columns.iter().map(|&column| condition.columns[column].to_bits()));
        for curve in self.reads.inputs.iter().map(|&input| &condition.curves[input]) {
            settings.key.push(Arc::as_ptr(curve).addr() as u64);
            settings.curves.push(curve.clone());
        }
    }

    pub fn spectrum(&self, lattice: &Lattice, job: &Job) -> Result<Spectrum, Failure> {
        if self.reads.slots.iter().any(|&slot| job.condition.lane_of[slot] != 0) {
            return self.transform(lattice, job);
        }
        let mut settings = Settings::default();
        self.add_settings(job, &mut settings);
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((spectrum, _)) = known.get(&settings.key) {
            return Ok(spectrum.clone());
        }
        let spectrum = self.transform(lattice, job)?;
        if known.len() * lattice.modes() > MOST_KEPT_COEFFICIENTS {
            known.clear();
        }
        known.insert(settings.key.clone(), (spectrum.clone(), settings));
        Ok(spectrum)
    }

    fn transform(&self, lattice: &Lattice, job: &Job) -> Result<Spectrum, Failure> {
        let ([x, y], mut placed) = (lattice.sides, self.shape.at(job));
        let (across, up) = if self.is_mean_only { (1, 0) } else { (lattice.across(), y.highest()) };
        let mut spectrum = vec![Complex::ZERO; across * (2 * up + 1)];
        if self.is_uniform {
            spectrum[across * up] = placed.values(&[x.from], y.from)[0].into();
            return cleaned(spectrum);
        }
        let (points, cells) = if self.is_sampled { (1, 1) } else { (POINTS_IN_A_PANEL, CELLS_IN_A_PANEL) };
        let cuts = |side: &Side| {
            let panels = side.nodes.div_ceil(cells);
            (0..=panels).map(|cut| side.from + side.length * cut as f64 / panels as f64).collect()
        };
        let cuts: Vec<Vec<f64>> = lattice.sides.iter().filter(|side| side.nodes > 1).map(cuts).collect();
        let rule = GaussLegendre::new(points);
        let turns = |xs: &[f64]| -> Vec<ComplexPack> {
            xs.chunks(PACKED).map(|xs| ComplexPack::of(xs.iter().map(|&at| x.turn(at).conj()))).collect()
        };
        let lay = |edges: &[f64]| {
            let (xs, weights) = rule.between(&cuts[0], edges);
            (turns(&xs), xs, weights)
        };
        let (plain, mut along, mut waves) = (lay(&[]), vec![Complex::ZERO; across], Vec::new());
        for line in placed.lines(&cuts, &rule)? {
            let (turns, xs, weights) = if line.edges.is_empty() { &plain } else { &lay(&line.edges) };
            let parts = placed.values(xs, line.y).chunks(PACKED).zip(weights.chunks(PACKED));
            let parts =
                parts.map(|(values, weights)| ComplexPack::of(values.iter().zip(weights).map(|(v, w)| (v * w).into())));
            let mut parts: Vec<_> =
                parts.zip(turns.iter().copied()).filter(|part| part.0 != ComplexPack::ZERO).collect();
            if job.cancel.is_requested() {
                return Err(Failure::Cancelled);
            } else if parts.is_empty() {
                continue;
            }
            y.waves(line.y, 0, [up; 2], &mut waves);
            wide(
                #[inline(always)]
                || {
                    for coefficient in &mut along {
                        let mut sum = ComplexPack::ZERO;
                        for (part, turn) in &mut parts {
                            (sum, *part) = (sum + *part, *part * *turn);
                        }
                        *coefficient = sum.sum() * (line.weight / lattice.volume());
                    }
                    for (row, wave) in spectrum.chunks_exact_mut(across).zip(&waves) {
                        row.iter_mut().zip(&along).for_each(|(sum, along)| *sum += along * wave.conj());
                    }
                },
            );
        }
        cleaned(spectrum)
    }
}

fn cleaned(mut spectrum: Vec<Complex>) -> Result<Spectrum, Failure> {
    if !spectrum.iter().all(|coefficient| coefficient.is_finite()) {
        let what = "an initial value, a source or a weight in an integral is not a finite number in part of the domain";
        return Err(Failure::Undefined(what.to_owned()));
    }
    let least = ROUNDING * spectrum.iter().map(Complex::l1_norm).fold(0.0, f64::max);
    spectrum.iter_mut().filter(|coefficient| coefficient.l1_norm() < least).for_each(|small| *small = Complex::ZERO);
    Ok(Arc::new(spectrum))
}
