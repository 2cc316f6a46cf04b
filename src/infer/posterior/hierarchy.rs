//! Random effects as further coordinates, each centred as far as its own data determine it.

use indexmap::{IndexMap, IndexSet};
use std::sync::Arc;

use crate::infer::groups::key;
use crate::infer::likelihood::{Likelihood, Problem, Statistics, law_readouts};
use crate::model::Family;
use crate::numeric::Shape;
use crate::optimise::{
    Accuracy, Coordinate, Defined, Evaluation, Minimiser, Objective, Order, TrustRegionOptions, Undefined,
};
use crate::solve::{Experiment, Simulator};
use crate::work::{Cancel, Result};

/// The effects of a problem in the conditional form, whose position ends with one coordinate `ξ` for each level's.
///
/// On the normal scale an effect is `η = c + s ε`: given the level's earlier effects it has the mean `c` and the spread
/// `s`, and its score `ε` is standard normal. Let the level's data be worth `exp(h η - f η² / 2)`. Then
///
/// `ε = s (h - f c) / q + ξ / √q`, with `q = 1 + f s²`,
///
/// makes `ξ` standard normal under the posterior, whatever `c` and `s` are. That is the non-centred form where the data
/// say little, and the centred one where they say much (Papaspiliopoulos, Roberts and Sköld 2007). It is an exact change
/// of variables for any `f` and `h`.
pub struct Hierarchy {
    /// The fit's problem, in which the effects are integrated out.
    marginal: Problem,
    /// Effect after effect, as among the free parameters.
    levels: Vec<Level>,
    /// Its readouts are each effect's location and loadings, at the first row of each level.
    distributions: Experiment,
    /// From an effect and such a row to the level.
    places: IndexMap<(usize, usize), usize>,
    /// The coordinates of each subject, on which no other subject's rows depend.
    subjects: Vec<Vec<usize>>,
    shape: Arc<Shape>,
    pub coordinates: Vec<Coordinate>,
}

struct Level {
    effect: usize,
    /// For each earlier effect that is correlated with this one, its index and its level.
    earlier: Vec<(usize, usize)>,
    f: f64,
    h: f64,
    /// With the spread `s` at which `f` and `h` were taken.
    q: f64,
}

impl Hierarchy {
    /// The first free parameters of `problem` are those of its `marginal` form. Every effect is non-centred.
    pub fn new(problem: &Problem, marginal: &Problem) -> Result<Hierarchy> {
        let (study, used, declared) = (&problem.study, problem.used_rows(), marginal.free.len());
        let (model, table) = (&study.model, &study.table);
        let (mut levels, mut places) = (Vec::new(), IndexMap::new());
        let (mut keys, mut rows) = (IndexSet::new(), vec![Vec::new(); model.effects.len()]);
        for (index, effect) in model.effects.iter().enumerate() {
            let is_loaded = |j: &usize| model.graph.as_number(effect.loadings[*j]) != Some(0.0);
            for &row in &used {
                let own = |j: usize| (j, key(table, &model.effects[j].per, row));
                if own(index).1.iter().all(Option::is_some) && keys.insert(own(index)) {
                    let earlier = (0..index).filter(is_loaded).filter_map(|j| Some((j, keys.get_index_of(&own(j))?)));
                    places.insert((index, row), levels.len());
                    levels.push(Level { effect: index, earlier: earlier.collect(), f: 0.0, h: 0.0, q: 1.0 });
                    rows[index].push(row);
                }
            }
        }
        let outermost = (0..rows.len()).min_by_key(|&index| rows[index].len()).unwrap_or(0);
        let mut subjects = IndexMap::<_, Vec<usize>>::new();
        for (&(_, row), level) in &places {
            subjects.entry(key(table, &model.effects[outermost].per, row)).or_default().push(declared + level);
        }
        let subjects: Vec<Vec<usize>> = subjects.into_values().collect();
        let binding = study.bind(model, &law_readouts(model), &[table])?;
        let distributions = problem.experiment_of(&binding, &rows)?;
        let open = Coordinate { typical: 1.0, ..Coordinate::OPEN };
        let coordinates = [&problem.coordinates[..declared], &vec![open; levels.len()]].concat();
        let shape = Shape::new(coordinates.len(), &subjects);
        Ok(Hierarchy { marginal: marginal.clone(), levels, distributions, places, subjects, shape, coordinates })
    }

    fn declared(&self) -> usize {
        self.marginal.free.len()
    }

    /// The coordinates of [rugged](Problem::rugged) effects, each with the step that moves it by the population's spread.
    pub fn hops(&self, problem: &Problem) -> Vec<(usize, f64)> {
        let hop = |i: usize| Some((i, self.levels[i.checked_sub(self.declared())?].q.sqrt()));
        problem.rugged().into_iter().filter_map(hop).collect()
    }

    pub fn joint<'a>(&'a self, problem: &'a Problem, cancel: &Cancel) -> Joint<'a> {
        Joint {
            hierarchy: self,
            problem,
            conditional: problem.likelihood_holding(|_| true, cancel),
            simulator: problem.simulator(&self.distributions, cancel),
            values: problem.values(&problem.start),
            outputs: vec![Vec::new(); self.levels.len()],
            derivatives: Vec::new(),
            inner: Evaluation::default(),
        }
    }

    /// Takes `f` and `h` from the Fisher information and the score at the effects' conditional modes, given the
    /// declared parameters.
    pub fn centre(&mut self, problem: &Problem, declared: &[f64], cancel: &Cancel) -> Defined {
        const SEARCH: TrustRegionOptions =
            TrustRegionOptions { tolerance: 1e-2, iterations: 100, ..TrustRegionOptions::DEFAULT };
        let (mut joint, mut minimiser) = (self.joint(problem, cancel), Minimiser::default());
        let mut coordinates = self.coordinates.clone();
        coordinates[..declared.len()].iter_mut().for_each(|coordinate| coordinate.moves = false);
        let start = joint.at_modes(declared, cancel)?;
        minimiser.minimise(&mut joint, &coordinates, &start, SEARCH)?;
        let effects = joint.effects(&minimiser.here().x, false)?;
        let at = joint.conditional.fisher_information(&effects.x)?;
        drop(joint);
        for (k, (level, value)) in self.levels.iter_mut().zip(&effects.levels).enumerate() {
            let i = declared.len() + k;
            level.f = at.curvature.diagonal(i) * value.stretch.powi(2);
            level.q = 1.0 + level.f * value.s.powi(2);
            level.h = level.f * (value.c + value.s * value.score) - at.gradient[i] * value.stretch;
        }
        Ok(())
    }
}

/// Minus the logarithm of the joint density of the data, the effects' coordinates and the parameters.
pub struct Joint<'a> {
    hierarchy: &'a Hierarchy,
    problem: &'a Problem,
    conditional: Box<dyn Likelihood + 'a>,
    simulator: Simulator,
    values: Vec<f64>,
    /// Each level's location, and then its loadings.
    outputs: Vec<Vec<f64>>,
    /// A level, one of its outputs, a free parameter, and the derivative of the one by the other.
    derivatives: Vec<(usize, usize, usize, f64)>,
    inner: Evaluation,
}

/// What a position stands for.
pub struct Effects {
    /// The position of the conditional problem.
    pub x: Vec<f64>,
    levels: Vec<Value>,
}

/// One level's effect, in the terms of [`Hierarchy`].
struct Value {
    c: f64,
    s: f64,
    q: f64,
    score: f64,
    /// The derivative of its coordinate in the conditional problem by `η`.
    stretch: f64,
}

impl Joint<'_> {
    /// The position with these declared parameters and each subject at its best mode, which a climb from the medians
    /// may miss.
    pub fn at_modes(&mut self, declared: &[f64], cancel: &Cancel) -> Defined<Vec<f64>> {
        let Hierarchy { marginal, levels, .. } = self.hierarchy;
        let individuals = marginal.individuals(&marginal.values(declared), cancel).map_err(|_| Undefined::Value)?;
        let modes = individuals.after(&[], |level| &level.mode);
        self.read_distributions(declared, false)?;
        let (mut position, mut scores) = (declared.to_vec(), Vec::<f64>::new());
        for ((level, outputs), mode) in levels.iter().zip(&self.outputs).zip(modes) {
            let c = level.earlier.iter().fold(outputs[0], |sum, &(j, other)| sum + outputs[1 + j] * scores[other]);
            let (s, normal) = (outputs[1 + level.effect], marginal.study.model.effects[level.effect].normal(mode));
            // Under a spread that has vanished, the difference is rounding.
            let score = if s > 1e-9 * c.abs() && normal.is_finite() { (normal - c) / s } else { 0.0 };
            let q = 1.0 + level.f * s * s;
            position.push((score - s * (level.h - level.f * c) / q) * q.sqrt());
            scores.push(score);
        }
        Ok(position)
    }

    fn read_distributions(&mut self, declared: &[f64], with_derivatives: bool) -> Defined {
        let Joint { hierarchy, problem, simulator, values, outputs, derivatives, .. } = self;
        declared.iter().enumerate().for_each(|(i, &x)| values[problem.free[i]] = problem.own(i, x));
        derivatives.clear();
        let outcome = simulator.run(values, with_derivatives, &mut |block| {
            for (r, &row) in block.rows.iter().enumerate() {
                let (level, count) = (hierarchy.places[&(block.readout, row)], block.readout + 2);
                outputs[level].clear();
                outputs[level].extend((0..count).map(|output| block.values(output)[r]));
                for (position, &parameter) in block.parameters.iter().enumerate().filter(|_| with_derivatives) {
                    let Some(i) = problem.free_index(parameter) else { continue };
                    let slope = |output: usize| block.gradient(output, position)[r] * problem.stretch(i, values);
                    derivatives.extend((0..count).map(|output| (level, output, i, slope(output))));
                }
            }
        });
        // A negative spread is no spread.
        let is_valid = |own: &Vec<f64>| own.iter().all(|value| value.is_finite()) && own[own.len() - 1] >= 0.0;
        (outcome.is_ok() && outputs.iter().all(is_valid)).then_some(()).ok_or(Undefined::Value)
    }

    pub fn effects(&mut self, position: &[f64], with_derivatives: bool) -> Defined<Effects> {
        let (declared, coordinates) = position.split_at(self.hierarchy.declared());
        self.read_distributions(declared, with_derivatives)?;
        let (mut x, mut levels) = (declared.to_vec(), Vec::<Value>::with_capacity(coordinates.len()));
        for ((level, outputs), xi) in self.hierarchy.levels.iter().zip(&self.outputs).zip(coordinates) {
            let c =
                level.earlier.iter().fold(outputs[0], |sum, &(j, other)| sum + outputs[1 + j] * levels[other].score);
            let s = outputs[1 + level.effect];
            let q = 1.0 + level.f * s * s;
            let score = s * (level.h - level.f * c) / q + xi / q.sqrt();
            let (effect, normal) = (&self.problem.study.model.effects[level.effect], c + s * score);
            // A lognormal effect's coordinate is its logarithm.
            let [own, stretch] = if effect.family == Family::Lognormal { [normal, 1.0] } else { effect.own(normal) };
            x.push(own);
            levels.push(Value { c, s, q, score, stretch });
        }
        Ok(Effects { x, levels })
    }

    /// The chain rule through [`Joint::effects`], from the last level to the first.
    fn gradient(&mut self, position: &[f64], effects: &Effects, gradient: &mut Vec<f64>) {
        let (levels, declared) = (&self.hierarchy.levels, self.hierarchy.declared());
        gradient.clone_from(&self.inner.gradient);
        let mut by_score: Vec<f64> = effects.levels.iter().map(|value| value.score).collect();
        for (k, (level, &Value { c, s, q, score, stretch })) in levels.iter().zip(&effects.levels).enumerate().rev() {
            let (i, f, outputs) = (declared + k, level.f, &mut self.outputs[k]);
            let by_normal = gradient[i] * stretch;
            let by_own_score = by_score[k] + s * by_normal;
            let by_mean = by_normal - by_own_score * f * s / q;
            let score_by_spread = (level.h - f * c) * (2.0 - q) / (q * q) - position[i] * f * s / (q * q.sqrt());
            gradient[i] = by_own_score / q.sqrt();
            // Each output gives way to the derivative by it.
            for j in 0..level.effect {
                let other = level.earlier.iter().find(|earlier| earlier.0 == j).map(|earlier| earlier.1);
                other.inspect(|&other| by_score[other] += by_mean * outputs[1 + j]);
                outputs[1 + j] = other.map_or(0.0, |other| by_mean * effects.levels[other].score);
            }
            outputs[0] = by_mean;
            outputs[1 + level.effect] = by_normal * score + by_own_score * score_by_spread + f * s / q;
        }
        for &(level, output, i, slope) in &self.derivatives {
            gradient[i] += self.outputs[level][output] * slope;
        }
    }

    /// Gauss-Newton's `X' F X + E' E`, where `F` is the conditional information, and `X` and `E` are the derivatives of
    /// the conditional position and of the scores. They are differences, in which all subjects move at once.
    fn curvature(&mut self, effects: &Effects, into: &mut Evaluation) -> Defined {
        const STEP: f64 = 1e-6;
        let Hierarchy { subjects, shape, coordinates, .. } = self.hierarchy;
        let (declared, n) = (self.hierarchy.declared(), coordinates.len());
        let mut column = |moved: Vec<usize>| {
            let (mut position, first) = (into.x.clone(), moved[0]);
            let size = if first < declared { coordinates[first].magnitude(position[first]) } else { 1.0 };
            let size = if size < STEP { coordinates[first].magnitude(0.0).min(1.0) } else { size };
            let step = if position[first] + STEP * size < coordinates[first].upper { STEP } else { -STEP } * size;
            moved.iter().for_each(|&i| position[i] += step);
            let (other, mut weighted) = (self.effects(&position, false)?, Vec::new());
            let x = Vec::from_iter(other.x.iter().zip(&effects.x).map(|(a, b)| (a - b) / step));
            let scores = other.levels.iter().zip(&effects.levels).map(|(a, b)| (a.score - b.score) / step);
            self.inner.curvature.multiply(&x, &mut weighted);
            Ok([x, weighted, std::iter::repeat_n(0.0, declared).chain(scores).collect()])
        };
        let largest = subjects.iter().map(Vec::len).max().unwrap_or(0);
        let members = (0..largest).map(|k| subjects.iter().filter_map(|subject| subject.get(k).copied()).collect());
        let columns = (0..declared).map(|i| vec![i]).chain(members).map(&mut column).collect::<Result<Vec<_>, _>>()?;
        let term =
            |a: usize, b: usize, i: usize| columns[a][0][i] * columns[b][1][i] + columns[a][2][i] * columns[b][2][i];
        into.curvature.reset(shape);
        for a in 0..declared {
            (0..=a).for_each(|b| into.curvature.add(a, b, (0..n).map(|i| term(a, b, i)).sum()));
        }
        for subject in subjects {
            for (k, &own) in subject.iter().enumerate() {
                for (b, other) in (0..declared).chain(subject[..=k].iter().copied()).enumerate() {
                    into.curvature.add(own, other, subject.iter().map(|&i| term(declared + k, b, i)).sum());
                }
            }
        }
        Ok(())
    }
}

impl Objective for Joint<'_> {
    fn evaluate(&mut self, x: &[f64], order: Order, accuracy: Accuracy, into: &mut Evaluation) -> Defined {
        let effects = self.effects(x, order != Order::Value)?;
        self.conditional.evaluate(&effects.x, order, accuracy, &mut self.inner)?;
        x.clone_into(&mut into.x);
        into.cost = self.inner.cost + 0.5 * effects.levels.iter().map(|v| v.score * v.score + v.q.ln()).sum::<f64>();
        (into.noise, into.flat) = (self.inner.noise, self.inner.flat);
        if order != Order::Value {
            self.gradient(x, &effects, &mut into.gradient);
        }
        if order.has_curvature() {
            self.curvature(&effects, into)?;
        }
        into.checked(order)
    }

    fn has_corners(&self) -> bool {
        self.conditional.has_corners()
    }
}

impl Likelihood for Joint<'_> {
    fn coordinates(&self) -> &[Coordinate] {
        &self.hierarchy.coordinates
    }

    fn statistics(&self) -> Statistics {
        self.conditional.statistics()
    }
}
