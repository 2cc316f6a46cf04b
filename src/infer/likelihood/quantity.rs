//! Single numbers that the parameters determine: a parameter itself, a derived quantity or a prediction.

use super::problem::Problem;
use crate::optimise::{Coordinate, Function};
use crate::solve::{Block, Experiment};
use crate::work::{Cancel, Error, Result, significant};

#[derive(Clone)]
pub struct Quantity {
    pub name: String,
    /// It is searched, profiled and drawn on a log scale.
    pub log: bool,
    source: Source,
}

#[derive(Clone)]
enum Source {
    /// By its index among the free ones.
    Parameter(usize),
    /// The first output at the experiment's only row.
    Computed(Experiment),
}

impl Quantity {
    pub fn parameter(problem: &Problem, i: usize) -> Quantity {
        Quantity { name: problem.name(i).to_owned(), log: problem.coordinates[i].log, source: Source::Parameter(i) }
    }

    pub fn parameters(problem: &Problem, free: impl IntoIterator<Item = usize>) -> Vec<Quantity> {
        free.into_iter().map(|i| Quantity::parameter(problem, i)).collect()
    }

    /// The first output of an experiment that has one row, made with [`Problem::experiment_of`].
    pub fn computed(name: impl Into<String>, log: bool, experiment: Experiment) -> Quantity {
        Quantity { name: name.into(), log, source: Source::Computed(experiment) }
    }

    /// Its index among the free parameters, if it is one.
    pub fn coordinate(&self) -> Option<usize> {
        if let Source::Parameter(i) = self.source { Some(i) } else { None }
    }

    /// Its bounds and scale.
    pub fn axis(&self, problem: &Problem) -> Coordinate {
        self.coordinate().map_or(Coordinate { log: self.log, ..Coordinate::OPEN }, |i| problem.coordinates[i])
    }

    pub fn searched(&self, value: f64) -> f64 {
        if self.log { value.ln() } else { value }
    }

    /// From its search scale to its own.
    pub fn own(&self, problem: &Problem, searched: f64) -> f64 {
        match self.source {
            Source::Parameter(i) => problem.own(i, searched),
            _ if self.log => searched.exp(),
            _ => searched,
        }
    }

    /// As a function of the position, on its search scale.
    pub fn function<'a>(&self, problem: &'a Problem, cancel: &Cancel) -> Function<'a> {
        self.reader(problem, self.log, cancel)
    }

    fn reader<'a>(&self, problem: &'a Problem, log: bool, cancel: &Cancel) -> Function<'a> {
        let experiment = match &self.source {
            &Source::Parameter(i) => return entry(i),
            Source::Computed(experiment) => experiment,
        };
        let (mut simulator, mut values) = (problem.simulator(experiment, cancel), problem.values(&problem.start));
        Box::new(move |x, mut gradient| {
            problem.fill_values(x, &mut values);
            let mut value = f64::NAN;
            let outcome = simulator.run(&values, gradient.is_some(), &mut |block| {
                value = block.values(0)[0];
                let Some(gradient) = gradient.as_deref_mut() else { return };
                gradient.fill(0.0);
                for (i, slope) in problem.slopes(block, 0, &values) {
                    gradient[i] = if log { slope / value } else { slope };
                }
            });
            outcome.map_or(f64::NAN, |()| if log { value.ln() } else { value })
        })
    }

    /// On its own scale; `NaN` where it is undefined.
    pub fn value(&self, problem: &Problem, x: &[f64], cancel: &Cancel) -> f64 {
        self.coordinate().map_or_else(|| self.reader(problem, false, cancel)(x, None), |i| problem.own(i, x[i]))
    }

    /// Its value, and the gradient of that in the position `x`.
    pub fn expand(&self, problem: &Problem, x: &[f64], cancel: &Cancel) -> (f64, Vec<f64>) {
        let mut gradient = vec![0.0; x.len()];
        let read = self.reader(problem, false, cancel)(x, Some(&mut gradient));
        let Some(i) = self.coordinate() else { return (read, gradient) };
        gradient[i] = problem.coordinates[i].stretch(problem.own(i, read));
        (problem.own(i, read), gradient)
    }

    /// Ready to be held, starting from the position `x`; an error if it is undefined there.
    pub fn checked(mut self, problem: &Problem, x: &[f64], cancel: &Cancel) -> Result<Quantity> {
        let (value, gradient) = self.expand(problem, x, cancel);
        cancel.check()?;
        if !value.is_finite() || gradient.iter().any(|slope| !slope.is_finite()) {
            let shown = significant(value, 4);
            let what = if value.is_finite() { "has no derivative" } else { &format!("is {shown}") };
            return Err(Error::new(format!("`{}` {what} at the estimate, so it has no profile", self.name)));
        }
        self.log &= value > 0.0 || self.coordinate().is_some();
        Ok(self)
    }
}

impl Problem {
    /// The gradient in the position of a block's first output at its row `r`: the entries that can be nonzero.
    pub fn slopes(&self, block: &Block, r: usize, values: &[f64]) -> impl Iterator<Item = (usize, f64)> {
        block.parameters.iter().enumerate().filter_map(move |(position, &parameter)| {
            let i = self.index[parameter]?;
            Some((i, block.gradient(0, position)[r] * self.stretch(i, values)))
        })
    }
}

/// The function `x[i]`.
fn entry<'a>(i: usize) -> Function<'a> {
    Box::new(move |x, gradient| {
        if let Some(gradient) = gradient {
            gradient.fill(0.0);
            gradient[i] = 1.0;
        }
        x[i]
    })
}
