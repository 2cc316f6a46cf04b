//! What is wrong where the cost is undefined, in the user's terms.

use itertools::Itertools;

use super::noise::{Noise, Unfit};
use super::problem::Problem;
use crate::solve::Failure;
use crate::table::Censoring;
use crate::work::{Cancel, Diagnostic, Error, listed, significant};

impl Problem {
    /// Why the cost or its gradient is undefined at a position.
    pub fn explain(&self, x: &[f64], cancel: &Cancel) -> Error {
        let (study, values) = (&self.study, self.values(x));
        if let Err(error) = self.laws(&values) {
            return error;
        }
        let mut first: Option<(usize, usize, Vec<f64>)> = None;
        let outcome = self.each_row(&values, cancel, &mut |o, row, noise| {
            let y: Vec<f64> = self.observed[o].columns.iter().map(|column| column[row]).collect();
            let is_earlier = first.as_ref().is_none_or(|first| row < first.0);
            let lacks_memory = !self.links[o].is_empty() && noise.unfit().is_some();
            if is_earlier && (lacks_memory || !noise.log_density(&y, self.observed[o].censoring_at(row)).is_finite()) {
                first = Some((row, o, noise.arguments.to_vec()));
            }
        });
        let fault = match (outcome, first) {
            (Err(Failure::Cancelled), _) => return Error::Cancelled,
            (Err(failure), _) => Diagnostic::new(format!("the model cannot be solved: {failure}")),
            (_, Some((row, o, arguments))) => {
                let what = self.explain_row(&values, o, row, &arguments, cancel);
                study.model.fault(format!("at {}, {what}", study.describe(row)), &study.model.observations[o].span)
            }
            _ => Diagnostic::new(self.explain_gradient(&values, cancel)),
        };
        let value = |i: usize| format!("{} = {}", self.name(i), significant(values[self.free[i]], 6));
        let at =
            if x.is_empty() { String::new() } else { format!("this is with {}; ", listed((0..x.len()).map(value))) };
        let advice = "try other start values or bounds, mend the model, or leave rows out with `where`";
        fault.hint(at + advice).into()
    }

    fn explain_row(&self, values: &[f64], o: usize, row: usize, arguments: &[f64], cancel: &Cancel) -> String {
        let (model, observed) = (&self.study.model, &self.observed[o]);
        let (observation, family) = (&model.observations[o], model.observations[o].family);
        let Some(Unfit { argument, needs }) = Noise::new(family, arguments).unfit() else {
            let y = Vec::from_iter(observed.columns.iter().map(|column| column[row]));
            let written = &arguments[..family.arguments().len() + y.len() - 1];
            let [y, arguments] = [&y[..], written].map(|all| all.iter().map(|&v| significant(v, 6)).join(", "));
            let sign = match observed.censoring_at(row) {
                Censoring::Exact => "=",
                Censoring::Below => "<",
                Censoring::Above => ">",
            };
            let columns = observation.columns.join(", ");
            return format!("{columns} {sign} {y} is impossible under {}({arguments})", family.name());
        };
        let (role, value) = (family.argument(argument), arguments[argument]);
        let cause =
            if value.is_finite() { None } else { self.simulator(&self.experiment, cancel).explain(values, o, row) };
        cause.unwrap_or_else(|| {
            let (expression, value) = (model.show(observation.arguments[argument]), significant(value, 6));
            format!("the {role} `{expression}` is {value}, and under `{}` noise it must be {needs}", family.name())
        })
    }

    fn explain_gradient(&self, values: &[f64], cancel: &Cancel) -> String {
        let mut found = None;
        let outcome = self.simulator(&self.experiment, cancel).run(values, true, &mut |block| {
            for &argument in &self.moving[block.readout] {
                for (position, &parameter) in block.parameters.iter().enumerate() {
                    let bad = block.gradient(argument, position).iter().position(|slope| !slope.is_finite());
                    found = found.or(bad.map(|r| (block.rows[r], parameter)));
                }
            }
        });
        match (outcome, found) {
            (Err(failure), _) => format!("the model's derivatives cannot be solved: {failure}"),
            (_, Some((row, parameter))) => {
                let (place, name) = (self.study.describe(row), &self.parameters[parameter].name);
                format!("at {place}, the model has no derivative in `{name}`")
            }
            _ if !self.logprior(values).is_finite() => "the prior is zero".to_owned(),
            _ if self.is_population() => "the random effects of some subject cannot be integrated out".to_owned(),
            _ => "the log-likelihood is too large a number to compute with".to_owned(),
        }
    }
}
