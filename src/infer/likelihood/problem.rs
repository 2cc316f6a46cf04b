//! One likelihood: a study at some of its rows, with its free parameters and their search scales.

use std::sync::{Arc, OnceLock};

use super::adjustment::Adjustment;
use super::derivatives::Derivatives;
use super::marginal::Population;
use super::serial::Link;
use super::setup::declared_name;
use super::shape::shape;
use super::study::{Observed, Study};
use crate::model::{Form, Parameter, Prior};
use crate::numeric::Shape;
use crate::optimise::{Coordinate, Order};
use crate::solve::{Experiment, Simulator, parameters};
use crate::work::{Cancel, Diagnostic, Error, Result, Seed};

const MOST_PARAMETERS: usize = 1_000_000;
/// Of parameters whose work grows as their square or cube: those that share rows, and those of the noise.
const MOST_COUPLED: usize = 1000;
/// Beyond this condition number of the Jacobian, its square leaves too few digits.
const ILL_CONDITIONED: f64 = 3e4;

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

impl Study {
    pub fn problem(self: &Arc<Self>, rows: &[usize]) -> Result<Problem> {
        self.problem_of(rows, None)
    }

    /// With `pooled`, random effects stay at their medians, and only the parameters that it marks can be free.
    pub(super) fn problem_of(self: &Arc<Self>, all_rows: &[usize], pooled: Option<&[bool]>) -> Result<Problem> {
        let all_rows = &self.samples(all_rows.iter().copied());
        let counts = |o: usize, row: usize| {
            self.observed[o].has(row)
                && self.binding.is_complete(o, row)
                && self.timelines[o].as_ref().is_none_or(|line| line.has(row))
                && (self.random.as_ref())
                    .is_none_or(|own| own.effects.is_complete(row) && own.conditional.binding.is_complete(o, row))
        };
        let observations = 0..self.observed.len();
        let counted = |o: usize| {
            let mut rows = all_rows.to_vec();
            rows.retain(|&row| counts(o, row));
            rows
        };
        let rows: Vec<Vec<usize>> = observations.clone().map(counted).collect();
        let (used, left_out): (Vec<usize>, Vec<usize>) = match rows.iter().find(|rows| rows.len() == all_rows.len()) {
            Some(all) => (all.clone(), Vec::new()),
            None => all_rows.iter().partition(|&&row| observations.clone().any(|o| counts(o, row))),
        };
        if used.is_empty() {
            return Err(Error::new("there are no observations: every row lacks a value that the model reads"));
        }
        for (o, rows) in rows.iter().enumerate() {
            if rows.is_empty()
                && let Some(&row) = all_rows.iter().find(|&&row| self.observed[o].has(row))
            {
                let observation = &self.model.observations[o];
                let message = format!(
                    "every row with `{}` lacks a value that the model reads, as {} does",
                    observation.columns.join(", "),
                    self.describe(row)
                );
                return Err(self
                    .model
                    .fault(message, &observation.span)
                    .hint("in stacked tables, give a column the same name in each with `rename`")
                    .into());
            }
            rows.iter().try_for_each(|&row| self.check_value(o, row))?;
        }

        let mut parameters = parameters(&self.model, &self.table, &used)?;
        if let Some(random) = &self.random {
            parameters.iter_mut().for_each(|parameter| random.effects.bound(parameter));
        }
        let mut is_free =
            parameters.iter_mut().map(|parameter| self.setup.apply(parameter)).collect::<Result<Vec<_>>>()?;
        is_free.iter_mut().zip(pooled.unwrap_or_default()).for_each(|(is_free, may_be)| *is_free &= may_be);
        let free: Vec<usize> = (0..parameters.len()).filter(|&i| is_free[i]).collect();
        check_size("parameters", free.len(), MOST_PARAMETERS)?;
        let experiment =
            self.binding.experiment(&parameters, &is_free, &rows.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
        let mut index = vec![None; parameters.len()];
        free.iter().enumerate().for_each(|(i, &parameter)| index[parameter] = Some(i));

        let (mut centres, mut spreads, mut tangled) =
            (vec![false; free.len()], vec![false; free.len()], vec![false; free.len()]);
        let mut moving = vec![Vec::new(); rows.len()];
        for (o, observation) in self.model.observations.iter().enumerate() {
            for argument in 0..observation.arguments.len() {
                let reached: Vec<usize> =
                    experiment.reaches(o, argument).into_iter().filter_map(|p| index[p]).collect();
                moving[o].extend((!reached.is_empty()).then_some(argument));
                for i in reached {
                    let moves_centre = observation.family.moves_centre(argument);
                    (centres[i], spreads[i]) = (centres[i] || moves_centre, spreads[i] || !moves_centre);
                    tangled[i] |= moves_centre || !self.scalable[o];
                }
            }
        }
        let population = self.random.as_ref().filter(|_| pooled.is_none()).map(|random| {
            let conditional = (&random.conditional.binding, &self.table, &self.timelines[..]);
            random.effects.population(conditional, (&parameters, &index), (&rows, &used)).map(Arc::new)
        });
        let population = population.transpose()?;
        if population.is_some() {
            // What a typical subject's centres do not read shapes the variation, and no scale has a closed form.
            spreads.fill(true);
            tangled.fill(true);
        }
        let is_scale = |i: &usize| {
            spreads[*i] && !tangled[*i] && parameters[free[*i]].prior.is_none() && parameters[free[*i]].upper > 0.0
        };
        let scales: Vec<usize> = (0..free.len()).filter(is_scale).collect();
        let sets = experiment.parameter_sets().map(|set| set.iter().filter_map(|&p| index[p]).collect());
        let sets = sets.chain(population.iter().flat_map(|all| &all.subjects).map(|own| own.parameters.clone()));
        // Neighbours in a series tie their blocks' parameters together.
        let is_mixed = self.timelines.iter().flatten().any(|timeline| timeline.mixes_parameters);
        let shape = shape(free.len(), sets.filter(|_| !is_mixed).chain(is_mixed.then(|| (0..free.len()).collect())));
        // A model with its random effects as parameters is evaluated, and never searched.
        let most_coupled = if self.model.form == Form::Typical { MOST_COUPLED } else { usize::MAX };
        let coupled = shape.shared().len() + shape.blocks().map(<[usize]>::len).max().unwrap_or(0);
        check_size("parameters that share rows with each other", coupled, most_coupled)?;
        let is_noise: Vec<bool> = centres.iter().zip(&spreads).map(|(centre, spread)| *spread && !centre).collect();
        check_size("noise parameters", is_noise.iter().filter(|is_noise| **is_noise).count(), most_coupled)?;
        let links = self.timelines.iter().zip(&rows).map(|(timeline, rows)| {
            timeline.as_ref().map_or(Ok(Vec::new()), |timeline| timeline.links(self.binding.plan(), &self.table, rows))
        });
        let links = links.collect::<Result<_>>()?;
        // The powers of x in [c - h, c + h], up to a degree d, have a condition number of about (2 + 2 |c| / h)^d.
        let is_collinear = |(values, degree): &(Arc<Vec<f64>>, f64)| {
            let ends = [f64::min, f64::max].map(|pick| used.iter().map(|&row| values[row]).fold(f64::NAN, pick));
            ends[0] < ends[1]
                && (2.0 + 2.0 * (ends[0] + ends[1]).abs() / (ends[1] - ends[0])).powf(*degree) > ILL_CONDITIONED
        };
        let searched = |parameter: &Parameter, value: f64| if parameter.log { value.ln() } else { value };
        let coordinate = |p: &Parameter| Coordinate {
            lower: searched(p, p.lower),
            upper: searched(p, p.upper),
            log: p.log,
            typical: p.start.filter(|&start| start != 0.0).map_or(f64::INFINITY, f64::abs),
            moves: true,
        };
        Ok(Problem {
            study: self.clone(),
            coordinates: free.iter().map(|&p| coordinate(&parameters[p])).collect(),
            start: free.iter().map(|&p| searched(&parameters[p], parameters[p].start.unwrap_or(f64::NAN))).collect(),
            is_noise,
            n: rows.iter().map(Vec::len).sum(),
            observed: self.observed.clone(),
            magnitudes: OnceLock::new(),
            is_ill_conditioned: shape.is_dense() && self.powers.iter().any(is_collinear),
            links,
            population,
            shape,
            adjustments: Vec::new(),
            parameters,
            free,
            rows,
            left_out,
            experiment,
            index,
            scales,
            moving,
        })
    }
}

fn check_size(what: &str, count: usize, most: usize) -> Result<()> {
    if count <= most {
        return Ok(());
    }
    let fault = Diagnostic::new(format!("one fit may estimate {most} {what}, and this has {count}"));
    Err(fault.hint("if the groups share no parameter, fit each on its own with `by`").into())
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

    /// Another plan at some rows, with this problem's parameters.
    pub fn experiment_of(&self, binding: &crate::solve::Binding, rows: &[&[usize]]) -> Result<Experiment> {
        binding.experiment(&self.parameters, &self.index.iter().map(Option::is_some).collect::<Vec<_>>(), rows)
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

    pub fn name(&self, i: usize) -> &str {
        &self.parameters[self.free[i]].name
    }

    /// A free parameter on its own scale. Its bounds and its start come back exactly.
    pub fn own(&self, i: usize, x: f64) -> f64 {
        let (coordinate, parameter) = (&self.coordinates[i], &self.parameters[self.free[i]]);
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
        let searched = |(&p, c): (&usize, &Coordinate)| c.clamp(if c.log { values[p].ln() } else { values[p] });
        self.free.iter().zip(&self.coordinates).map(searched).collect()
    }

    /// Each with its parameter's index among the free ones.
    pub fn priors(&self) -> impl Iterator<Item = (usize, &Prior)> {
        self.free.iter().enumerate().filter_map(|(i, &p)| Some((i, self.parameters[p].prior.as_ref()?)))
    }

    pub fn logprior(&self, values: &[f64]) -> f64 {
        let scratch = &mut Derivatives::default();
        self.priors().fold(0.0, |sum, (i, prior)| sum + prior.expand(values[self.free[i]], Order::Value, scratch)[0])
    }

    /// Whether a free parameter is a noise scale with a closed-form optimum.
    pub fn is_scale(&self, i: usize) -> bool {
        self.scales.binary_search(&i).is_ok()
    }

    /// The only noise parameter, if the fit is one of least squares: it scales the noise of every row, and there is no prior.
    pub fn sole_scale(&self) -> Option<usize> {
        let &[scale] = &self.scales[..] else { return None };
        let is_scaled = |o: usize| self.rows[o].is_empty() || (self.study.scalable[o] && self.moving[o].contains(&1));
        let is_alone =
            self.parameters[self.free[scale]].per.is_empty() && self.is_noise.iter().filter(|is| **is).count() == 1;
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

    pub fn expense(&self) -> Expense {
        match (0..self.rows.len()).any(|observation| self.experiment.plan().is_dynamic(observation)) {
            _ if self.study.model.space.is_some() => Expense::Pde,
            true => Expense::Ode,
            false => Expense::Formula,
        }
    }

    /// A parameter moves a corner or a jump of the model.
    pub fn has_kinks(&self) -> bool {
        self.study.has_kinks
    }

    /// A free parameter only shifts sines, so the model repeats as it grows.
    pub fn is_phase(&self, i: usize) -> bool {
        !self.coordinates[i].log && self.study.phases.iter().any(|name| name == declared_name(self.name(i)))
    }

    /// The relative error of the model's predictions.
    pub fn precision(&self) -> f64 {
        self.simulator(&self.experiment, &Cancel::default()).precision()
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
