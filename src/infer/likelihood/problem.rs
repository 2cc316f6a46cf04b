//! One likelihood: a study at some of its rows, with its free parameters and their search scales.

use std::sync::{Arc, OnceLock};

use super::density::{Derivatives, Order};
use super::study::Observed;
use super::{Objective, Study};
use crate::infer::search::Coordinate;
use crate::model::Parameter;
use crate::solve::{Experiment, Simulator, parameters};
use crate::work::{Cancel, Diagnostic, Error, Result, Seed};

const MOST_PARAMETERS: usize = 1000;
/// Numbers that the separate sums for closed-form scales may take.
const ROOM_FOR_SCALES: usize = 4_000_000;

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
    /// For each free parameter, whether it moves only the spread of the noise.
    pub is_noise: Vec<bool>,
    /// The rows that count, for each observation statement.
    pub rows: Vec<Vec<usize>>,
    /// The rows that count for none.
    pub left_out: Vec<usize>,
    /// Observations.
    pub n: usize,
    pub experiment: Experiment,
    pub(super) observed: Arc<Vec<Observed>>,
    /// For each parameter, its index among the free ones.
    pub(super) index: Vec<Option<usize>>,
    /// The free parameters that are noise scales with a closed-form optimum.
    pub(super) scales: Vec<usize>,
    /// For each observation, the arguments that a free parameter moves.
    pub(super) moving: Vec<Vec<usize>>,
    magnitudes: OnceLock<Vec<[f64; 2]>>,
}

impl Study {
    pub fn problem(self: &Arc<Self>, all_rows: &[usize]) -> Result<Problem> {
        let counts = |o: usize, row: usize| self.observed[o].has(row) && self.binding.is_complete(o, row);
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
        let is_free = parameters.iter_mut().map(|parameter| self.setup.apply(parameter)).collect::<Result<Vec<_>>>()?;
        let free: Vec<usize> = (0..parameters.len()).filter(|&i| is_free[i]).collect();
        if free.len() > MOST_PARAMETERS {
            let fault = Diagnostic::new(format!(
                "one fit may estimate {MOST_PARAMETERS} parameters, and this has {}",
                free.len()
            ));
            return Err(fault.hint("if the groups share no parameter, fit each on its own with `by`").into());
        }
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
        let is_scale = |i: &usize| {
            spreads[*i] && !tangled[*i] && parameters[free[*i]].prior.is_none() && parameters[free[*i]].upper > 0.0
        };
        let mut scales: Vec<usize> = (0..free.len()).filter(is_scale).collect();
        if scales.len() * free.len().pow(2) > ROOM_FOR_SCALES {
            scales.clear();
        }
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
            is_noise: centres.iter().zip(&spreads).map(|(centre, spread)| *spread && !centre).collect(),
            n: rows.iter().map(Vec::len).sum(),
            observed: self.observed.clone(),
            magnitudes: OnceLock::new(),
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

impl Problem {
    /// Minus the log-likelihood and log-prior, with the scratch memory of one task.
    pub fn objective(&self, cancel: &Cancel) -> Objective<'_> {
        Objective::new(self, cancel)
    }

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

    /// Of the free parameters.
    pub fn logprior(&self, values: &[f64]) -> f64 {
        let term = |&p: &usize| {
            Some(self.parameters[p].prior.as_ref()?.expand(values[p], Order::Value, &mut Derivatives::default())[0])
        };
        self.free.iter().filter_map(term).fold(0.0, |sum, term| sum + term)
    }

    /// The observations less the other estimated parameters, if a noise parameter is estimated.
    pub fn residual_degrees(&self) -> Option<usize> {
        let others = self.is_noise.iter().filter(|is_noise| !**is_noise).count();
        (others < self.free.len()).then(|| self.n.saturating_sub(others))
    }

    /// Whether a noise parameter moves an observation's spread.
    pub fn estimates_spread(&self, observation: usize) -> bool {
        let arguments = self.moving[observation].iter().flat_map(|&a| self.experiment.reaches(observation, a));
        arguments.filter_map(|parameter| self.index[parameter]).any(|i| self.is_noise[i])
    }

    pub fn is_dynamic(&self) -> bool {
        (0..self.rows.len()).any(|observation| self.experiment.plan().is_dynamic(observation))
    }

    fn observed_values(&self, observation: usize) -> impl Iterator<Item = f64> + '_ {
        let columns = self.observed[observation].columns.iter();
        columns.flat_map(move |column| self.rows[observation].iter().map(|&row| column[row]))
    }

    /// The same for two problems if they observe the same values, in whatever order.
    pub fn digest(&self) -> u64 {
        let values = (0..self.rows.len()).flat_map(|observation| self.observed_values(observation));
        values.fold(0, |sum, value| sum.wrapping_add(Seed((value + 0.0).to_bits()).numbered(0).0))
    }

    /// Ranges of the logarithm of magnitudes that a parameter may have, judging by the units of the data: those
    /// of a pure number, the observed values, a predictor, a rate or a slope.
    pub fn magnitudes(&self) -> &[[f64; 2]] {
        fn range(values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
            let sizes = values.map(f64::abs).filter(|size| *size > 0.0 && size.is_finite());
            let [least, most] =
                sizes.fold([f64::INFINITY, 0.0f64], |[least, most], size| [least.min(size), most.max(size)]);
            (most > 0.0).then(|| [least.max(1e-6 * most).ln().min(most.ln() - 2.0), most.ln() + 0.7])
        }
        self.magnitudes.get_or_init(|| {
            let mut found = Vec::new();
            for (observation, rows) in self.rows.iter().enumerate() {
                found.push([-2.3, 2.3]);
                let y = range(self.observed_values(observation)).map(|[_, most]| [most - 3.0, most]);
                found.extend(y);
                let columns =
                    self.study.predictors(observation).into_iter().filter_map(|name| self.study.table.find(name));
                for column in columns.filter(|column| !column.is_text()).filter_map(|column| column.numbers().ok()) {
                    if let Some([low, high]) = range(rows.iter().map(|&row| column[row])) {
                        found.extend([[low, high], [-high, 1.0 - low]]);
                        found.extend(y.map(|y| [y[0] - high, y[1] - low]));
                    }
                }
            }
            found
        })
    }
}
