//! One subject's share of the marginal likelihood.

use nalgebra::{DMatrix, DVector};

use super::laplace::{Depth, Peak, Request, Wanted};
use super::mode::{Expansion, Tree, unless_undefined};
use super::scan::keep;
use super::sums::Integral;
use crate::numeric::ordered;
use crate::optimise::{Defined, Undefined};

/// How far along each axis of the population a second search for a mode may begin, in standard deviations.
const PROBE: f64 = 1.5;
/// Scores beyond this are no start for a search.
const IMPLAUSIBLE: f64 = 20.0;

/// Where the search for a subject's mode begins. The lists have the effects of each unit, on their normal scales.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    Afresh,
    Near(&'a [DVector<f64>]),
    /// There is no search.
    At(&'a [DVector<f64>]),
}

#[derive(Default)]
pub struct Contribution {
    pub integral: Integral,
    /// Over the subject's parameters; empty if it is not wanted.
    pub information: DMatrix<f64>,
    /// Each unit's effects at the mode, on their normal scales.
    pub mode: Vec<DVector<f64>>,
    pub effort: usize,
    /// What the solver's error and rounding may do to the cost, squared.
    pub noise: f64,
}

impl Tree<'_> {
    pub fn contribution(&mut self, start: Start, request: Request, with_information: bool) -> Defined<Contribution> {
        let width = self.width(if with_information { 2 } else { usize::from(request.wanted == Wanted::Gradient) });
        let mut share = Contribution::default();
        if let Start::At(effects) = start {
            self.states.iter_mut().zip(effects).for_each(|(state, effects)| state.effects.copy_from(effects));
            self.expand(0, width)?;
            self.describe(&mut share, with_information);
            return Ok(share);
        }
        let (medians, mut first) = (self.scores(0), None);
        if let Start::Near(effects) = start {
            self.move_to(effects);
            first = unless_undefined(self.peak(0, width))?;
        }
        let is_warm = first.is_some();
        let first = first.map_or_else(|| self.peak_from(&medians, width), Ok);
        if let Some(peak) = unless_undefined(first.clone())?.filter(|_| is_warm || request.depth != Depth::Laplace) {
            self.describe(&mut share, with_information);
            if let Some(integral) = self.by_laplace(0, &peak, request)? {
                return Ok(self.finish(share, integral));
            }
        }
        let peaks = self.peaks(&medians, first, width)?;
        self.expand_at(0, &peaks[0], width)?;
        self.describe(&mut share, with_information);
        let integral = match request.depth {
            Depth::Laplace => self.by_laplace(0, &peaks[0], request)?.ok_or(Undefined::Value)?,
            _ => self.by_quadrature(0, &peaks, request)?,
        };
        Ok(self.finish(share, integral))
    }

    /// From the medians. It leaves the subject expanded there, in the effects alone.
    pub fn go_to_best_mode(&mut self) -> Defined<Expansion> {
        let (medians, width) = (self.scores(0), self.width(0));
        let first = self.peak(0, width);
        let peaks = self.peaks(&medians, first, width)?;
        self.expand_at(0, &peaks[0], width)
    }

    /// All modes that matter, with the best first, given the outcome of a `first` search.
    fn peaks(&mut self, medians: &[DVector<f64>], first: Defined<Peak>, width: usize) -> Defined<Vec<Peak>> {
        let mut peaks = Vec::from_iter(first.clone());
        for other in self.other_peaks(medians, first.as_ref().ok(), width)? {
            keep(&mut peaks, other);
        }
        if peaks.is_empty() {
            return Err(first.err().unwrap_or(Undefined::Value));
        }
        self.scan(0, &mut peaks, width)?;
        Ok(peaks)
    }

    fn peak_from(&mut self, scores: &[DVector<f64>], width: usize) -> Defined<Peak> {
        self.restore(0, scores);
        self.peak(0, width)
    }

    /// The modes that searches reach from points around the population: from the best of them, if that beats the
    /// centre, and from the best that lies on the other side of the centre from the `known` mode.
    fn other_peaks(&mut self, medians: &[DVector<f64>], known: Option<&Peak>, width: usize) -> Defined<Vec<Peak>> {
        let mut probes = Vec::new();
        let axes = (0..medians[0].len()).flat_map(|axis| [(axis, PROBE), (axis, -PROBE)]);
        for (axis, distance) in [(0, 0.0)].into_iter().chain(axes) {
            let mut scores = medians.to_vec();
            scores[0][axis] = distance;
            self.restore(0, &scores);
            probes.extend(unless_undefined(self.joint_cost(0))?.map(|cost| (cost, scores)));
        }
        probes.sort_by_cached_key(|probe| ordered(probe.0));
        let is_opposite = |scores: &DVector<f64>| known.is_none_or(|known| known.scores[0].dot(scores) < 0.0);
        let opposite = probes.iter().position(|probe| is_opposite(&probe.1[0]));
        let mut peaks = Vec::new();
        for (k, (_, scores)) in probes.iter().enumerate() {
            if (k == 0 || Some(k) == opposite) && scores[0] != medians[0] {
                peaks.extend(unless_undefined(self.peak_from(scores, width))?);
            }
        }
        Ok(peaks)
    }

    /// Gives each unit the scores of these effects, where those are plausible.
    fn move_to(&mut self, effects: &[DVector<f64>]) {
        for (state, effects) in self.states.iter_mut().zip(effects) {
            let scores = state.law.at.loadings.solve_lower_triangular(&(effects - &state.law.at.location));
            if let Some(scores) = scores.filter(|scores| scores.norm() < IMPLAUSIBLE) {
                state.set_scores(scores.as_slice());
            }
        }
    }

    /// Notes the mode at which the subject is expanded, and the information there: about the means, plus the average
    /// information about the variances.
    fn describe(&self, share: &mut Contribution, with_information: bool) {
        share.mode = self.states.iter().map(|state| state.effects.clone()).collect();
        if with_information {
            let (all, n) = (self.marginal_information(0), self.subject.parameters.len());
            let [means, variances] = [0, 1].map(|copy| all.view((self.width(copy), self.width(copy)), (n, n)));
            share.information = means + variances * 0.5;
        }
    }

    fn finish(&self, share: Contribution, integral: Integral) -> Contribution {
        let leaves = || self.states.iter().filter_map(|state| state.rows.as_ref());
        let effort = leaves().map(|rows| rows.effort()).sum();
        let noise = leaves().map(|rows| rows.noise().powi(2)).sum();
        Contribution { integral, effort, noise, ..share }
    }
}
