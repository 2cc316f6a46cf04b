//! One likelihood: a study at some of its rows, with its free parameters and their search scales.

use std::sync::{Arc, OnceLock};

use super::adjustment::Adjustment;
use super::derivatives::Derivatives;
use super::marginal::Population;
use super::serial::Link;
use super::setup::declared_name;
use super::study::{Observed, Study};
use crate::model::{Family, Parameter, Prior};
use crate::numeric::Shape;
use crate::optimise::{Accuracy, Coordinate, Order};
use crate::solve::{Binding, Experiment, Simulator};
use crate::table::Censoring;
use crate::work::{Cancel, Result, Seed};

/// The solver's tolerance at [`Accuracy::Coarse`].
const COARSE: f64 = 1e-5;
/// The error in the cost up to which a coarse solver may lead the way.
const SKETCH_ERROR: f64 = 2e-3;

/// What one evaluation takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Expense {
    Formula,
    Ode,
    Pde,
}

/// A position, `x`, has an entry for each free parameter on its search scale; `values` has one for every
/// parameter on its own scale.
#[derive(Clone)]
pub struct Problem {
    pub study: Arc<Study>,
    /// With the fit's own starts and bounds. A fixed one's start is its value.
    pub parameters: Vec<Parameter>,
    /// Indices into `parameters`.
    pub free: Vec<usize>,
    pub coordinates: Vec<Coordinate>,
    /// A position; `NaN` where the user gave no start.
    pub start: Vec<f64>,
    /// For each free parameter, whether it moves only the spread of the noise, or of the random effects.
    pub is_noise: Vec<bool>,
    /// The rows that count, for each observation statement.
    pub rows: Vec<Vec<usize>>,
    /// The rows that count for none.
    pub left_out: Vec<usize>,
    /// Observations.
    pub n: usize,
    pub experiment: Experiment,
    /// None, unless it is the [adjusted](Problem::adjusted) problem.
    pub(super) adjustments: Vec<Adjustment>,
    pub(super) observed: Arc<Vec<Observed>>,
    /// With random effects, `experiment` is that of a typical subject, and the likelihood is summed over these.
    pub(super) population: Option<Arc<Population>>,
    /// For each parameter, its index among the free ones.
    pub(super) index: Vec<Option<usize>>,
    /// The free parameters that are noise scales with a closed-form optimum.
    pub(super) scales: Vec<usize>,
    /// For each observation, the arguments that a free parameter moves.
    pub(super) moving: Vec<Vec<usize>>,
    /// For each observation, its rows in their series; none unless its noise is serial.
    pub(super) links: Vec<Vec<Link>>,
    /// Of the information.
    pub(super) shape: Arc<Shape>,
    /// A predictor lies so far from zero that its powers are nearly collinear.
    pub(super) is_ill_conditioned: bool,
    pub(super) magnitudes: OnceLock<Vec<[f64; 2]>>,
}

impl Problem {
    /// For any experiment of this study, at the fit's tolerance.
    pub fn simulator(&self, experiment: &Experiment, cancel: &Cancel) -> Simulator {
        let mut simulator = experiment.simulator(cancel);
        simulator.set_tolerance(self.tolerance());
        simulator
    }

    pub fn tolerance(&self) -> f64 {
        self.study.setup.tolerance.unwrap_or(crate::solve::DEFAULT_TOLERANCE)
    }

    pub fn tolerance_at(&self, accuracy: Accuracy) -> f64 {
        self.tolerance().max(if accuracy == Accuracy::Coarse { COARSE } else { 0.0 })
    }

    /// Whether a coarse solver is cheaper, and its cost at some point is all but the `exact` one.
    pub fn can_sketch(&self, exact: f64, coarse: impl FnOnce() -> Option<f64>) -> bool {
        let is_stepped = self.precision() == self.tolerance() && !self.has_kinks();
        is_stepped && coarse().is_some_and(|coarse| (coarse - exact).abs() < SKETCH_ERROR)
    }

    /// Another plan at some rows, with this problem's parameters.
    pub fn experiment_of(&self, binding: &Binding, rows: &[impl AsRef<[usize]>]) -> Result<Experiment> {
        let rows = Vec::from_iter(rows.iter().map(AsRef::as_ref));
        binding.experiment(&self.parameters, &self.index.iter().map(Option::is_some).collect::<Vec<_>>(), &rows)
    }

    /// The rows that count for any observation, ascending.
    pub fn used_rows(&self) -> Vec<usize> {
        let mut rows = self.rows.concat();
        rows.sort_unstable();
        rows.dedup();
        rows
    }

    /// A parameter's index among the free ones.
    pub fn free_index(&self, parameter: usize) -> Option<usize> {
        self.index[parameter]
    }

    /// A free one.
    pub fn parameter(&self, i: usize) -> &Parameter {
        &self.parameters[self.free[i]]
    }

    /// The free parameters that are not those of the noise.
    pub fn of_means(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.free.len()).filter(|&i| !self.is_noise[i])
    }

    pub fn family(&self, observation: usize) -> Family {
        self.study.model.observations[observation].family
    }

    pub fn name(&self, i: usize) -> &str {
        &self.parameter(i).name
    }

    /// A free parameter on its own scale. Its bounds and its start come back exactly.
    pub fn own(&self, i: usize, x: f64) -> f64 {
        let (coordinate, parameter) = (&self.coordinates[i], self.parameter(i));
        match parameter.start {
            _ if !coordinate.log => x,
            _ if x == coordinate.lower => parameter.lower,
            _ if x == coordinate.upper => parameter.upper,
            Some(start) if x == self.start[i] => start,
            _ => x.exp(),
        }
    }

    /// The derivative of a free parameter by its coordinate.
    #[inline]
    pub fn stretch(&self, i: usize, values: &[f64]) -> f64 {
        self.coordinates[i].stretch(values[self.free[i]])
    }

    pub fn values(&self, x: &[f64]) -> Vec<f64> {
        let mut values: Vec<f64> =
            self.parameters.iter().map(|parameter| parameter.start.unwrap_or(f64::NAN)).collect();
        self.fill_values(x, &mut values);
        values
    }

    /// Overwrites the free ones.
    pub fn fill_values(&self, x: &[f64], values: &mut [f64]) {
        self.free.iter().enumerate().for_each(|(i, &parameter)| values[parameter] = self.own(i, x[i]));
    }

    pub fn position(&self, values: &[f64]) -> Vec<f64> {
        self.free.iter().zip(&self.coordinates).map(|(&p, coordinate)| coordinate.at(values[p])).collect()
    }

    /// Each with its parameter's index among the free ones.
    pub fn priors(&self) -> impl Iterator<Item = (usize, &Prior)> {
        self.free.iter().enumerate().filter_map(|(i, &p)| Some((i, self.parameters[p].prior.as_ref()?)))
    }

    pub fn logprior(&self, values: &[f64]) -> f64 {
        let scratch = &mut Derivatives::default();
        self.priors().fold(0.0, |sum, (i, prior)| sum + prior.expand(values[self.free[i]], Order::Value, scratch)[0])
    }

    /// The count of free noise parameters.
    pub fn noises(&self) -> usize {
        self.is_noise.iter().filter(|is_noise| **is_noise).count()
    }

    /// Whether a free parameter is a noise scale with a closed-form optimum.
    pub fn is_scale(&self, i: usize) -> bool {
        self.scales.binary_search(&i).is_ok()
    }

    /// The only noise parameter, if the fit is one of least squares: it scales the noise of every row, and there is no prior.
    pub fn sole_scale(&self) -> Option<usize> {
        let &[scale] = &self.scales[..] else { return None };
        let is_scaled = |o: usize| self.rows[o].is_empty() || (self.study.scalable[o] && self.moving[o].contains(&1));
        let is_alone = self.parameter(scale).per.is_empty() && self.noises() == 1;
        (is_alone && (0..self.rows.len()).all(is_scaled) && self.priors().next().is_none()).then_some(scale)
    }

    /// With these added to its cost.
    pub fn adjusted(&self, adjustments: &[Adjustment]) -> Problem {
        Problem { adjustments: adjustments.to_vec(), ..self.clone() }
    }

    /// Whether a noise parameter moves an observation's spread.
    pub fn estimates_spread(&self, observation: usize) -> bool {
        let spreads = self.moving[observation].iter().filter(|&&a| a < 2 || self.links[observation].is_empty());
        let arguments = spreads.flat_map(|&a| self.experiment.reaches(observation, a));
        arguments.filter_map(|parameter| self.index[parameter]).any(|i| self.is_noise[i])
    }

    /// Whether a free parameter sets how long serial noise remembers.
    pub fn is_memory(&self, i: usize) -> bool {
        (0..self.links.len())
            .any(|o| !self.links[o].is_empty() && self.experiment.reaches(o, 2).contains(&self.free[i]))
    }

    /// Whether a free parameter moves the spread of serial noise that no mean has a part in.
    pub fn is_spread_of_series(&self, i: usize) -> bool {
        (0..self.links.len()).filter(|&o| !self.links[o].is_empty()).any(|o| {
            let reached = Vec::from_iter(self.experiment.reaches(o, 1).into_iter().filter_map(|p| self.index[p]));
            reached.contains(&i) && reached.iter().all(|&j| self.is_noise[j])
        })
    }

    /// Whether a free parameter is the shape or size of a `gamma` or `beta`. A count's variance has a floor, and is no power of its size.
    pub fn is_dispersion(&self, i: usize) -> bool {
        self.is_noise[i] && self.moved_by(i).any(|o| matches!(self.family(o), Family::Gamma | Family::Beta))
    }

    /// Whether the information about a free parameter is the observed one, as in a Gaussian column with censored values.
    pub fn has_observed_information(&self, i: usize) -> bool {
        self.moved_by(i).any(|o| self.family(o).is_gaussian() && self.observed[o].censoring.is_some())
    }

    /// The observations that a free parameter moves.
    fn moved_by(&self, i: usize) -> impl Iterator<Item = usize> {
        let moves =
            move |&o: &usize| self.moving[o].iter().any(|&a| self.experiment.reaches(o, a).contains(&self.free[i]));
        (0..self.rows.len()).filter(moves)
    }

    pub fn is_censored(&self) -> bool {
        let is_censored =
            |o: usize| self.rows[o].iter().any(|&row| self.observed[o].censoring_at(row) != Censoring::Exact);
        (0..self.rows.len()).any(is_censored)
    }

    pub fn expense(&self) -> Expense {
        match (0..self.rows.len()).any(|observation| self.experiment.plan().is_dynamic(observation)) {
            _ if self.study.model.space.is_some() => Expense::Pde,
            true => Expense::Ode,
            false => Expense::Formula,
        }
    }

    /// A parameter moves a corner or a jump of the model.
    pub fn has_kinks(&self) -> bool {
        !self.study.kinks.is_empty()
    }

    /// A free parameter only shifts sines, so the model repeats as it grows.
    pub fn is_phase(&self, i: usize) -> bool {
        !self.coordinates[i].log && self.study.phases.iter().any(|name| name == declared_name(self.name(i)))
    }

    /// The relative error of the model's predictions.
    pub fn precision(&self) -> f64 {
        self.simulator(&self.experiment, &Cancel::default()).precision()
    }

    /// One observed column, by row of the table.
    pub fn observed_column(&self, observation: usize, part: usize) -> &[f64] {
        &self.observed[observation].columns[part]
    }

    pub(super) fn observed_values(&self, observation: usize) -> impl Iterator<Item = f64> + '_ {
        let columns = self.observed[observation].columns.iter();
        columns.flat_map(move |column| self.rows[observation].iter().map(|&row| column[row]))
    }

    /// The same for two problems if they observe the same values, in whatever order.
    pub fn digest(&self) -> u64 {
        let values = (0..self.rows.len()).flat_map(|observation| self.observed_values(observation));
        values.fold(0, |sum, value| sum.wrapping_add(Seed((value + 0.0).to_bits()).numbered(0).0))
    }
}
