//! A population model written from separate estimates, which give it its start values: the two-stage method,
//! with medians, since sparse groups give wild estimates.

use itertools::Itertools;

use crate::infer::fit::{Estimate, Role};
use crate::infer::groups::GroupFit;
use crate::infer::likelihood::{centre_roots, declared_name};
use crate::model::syntax::{Span, Statement, StatementKind, TokenKind, parse_statements, quoted_if_needed, tokenise};
use crate::model::{Family, Model, Parameter, Trigger, Variable, literal};
use crate::numeric::{quantile, sorted};
use crate::work::{Error, Result, rounded};

/// Fewer levels say next to nothing of a spread.
const FEWEST_LEVELS: usize = 3;
/// Of the start values that are written.
const DIGITS: usize = 3;
/// Of a normal distribution, over its standard deviation.
const INTERQUARTILE_RANGE: f64 = 1.349;
/// On a log or logit scale: the least start for a spread, that which is taken when nothing is known, and the most.
const SPREADS: [f64; 3] = [0.05, 0.3, 1.0];

pub struct PopulationText {
    pub text: String,
    /// The columns whose levels are the subjects.
    pub per: Vec<String>,
    /// The parameters that have become random effects.
    pub effects: Vec<String>,
}

/// One declared parameter's estimates, in all groups and levels.
struct Estimates<'a> {
    parameter: &'a Parameter,
    all: Vec<&'a Estimate>,
}

impl PopulationText {
    /// The subjects are the groups of `by`; or else the most numerous levels of a `per` parameter; or else those who
    /// have their own doses. `has_column` says whether a table that the model names has a column.
    pub fn new(
        model: &Model,
        by: &[String],
        groups: &[GroupFit],
        has_column: &dyn Fn(&str, &str) -> bool,
    ) -> Result<Self> {
        if !model.effects.is_empty() {
            return Err(Error::new("This is a population model already."));
        }
        let estimates = groups.iter().filter(|group| !group.has_failed()).flat_map(|group| &group.estimates);
        let named = estimates.into_group_map_by(|&estimate| declared_name(&estimate.name));
        let of = |parameter: &Parameter| named.get(parameter.name.as_str()).cloned().unwrap_or_default();
        let all = model.parameters.iter().map(|parameter| Estimates { parameter, all: of(parameter) }).collect_vec();
        let centres = model.graph.variables(&centre_roots(model));
        let may_vary = |&index: &usize| centres.contains(&Variable::Parameter(index)) && all[index].is_estimated();
        let candidates = || (0..all.len()).filter(may_vary).map(|index| &all[index]);
        let levelled = candidates().filter(|own| !own.parameter.per.is_empty()).max_by_key(|own| own.all.len());
        let dosed = model.events.iter().find_map(|event| match &event.trigger {
            Trigger::At { per, .. } if !per.is_empty() => Some(&per[..]),
            _ => None,
        });
        // The subjects, and what stands after `per` in the parameters that are to vary.
        let (per, own_keys): (&[String], &[String]) = match (levelled, dosed) {
            _ if groups.len() >= FEWEST_LEVELS => (by, &[]),
            (Some(own), _) if by.is_empty() && own.all.len() >= FEWEST_LEVELS => {
                (&own.parameter.per, &own.parameter.per)
            }
            (_, Some(per)) if by.is_empty() => (per, &[]),
            _ => {
                return Err(Error::new(format!(
                    "A population needs a fit with `by`, or a parameter with `per`, that has {FEWEST_LEVELS} groups or more."
                )));
            }
        };
        let varying = candidates().filter(|own| own.parameter.per == own_keys);
        let effects = varying.map(|own| own.parameter.name.clone()).collect_vec();
        if effects.is_empty() {
            return Err(Error::new("The fit estimates no parameter that could vary between its groups."));
        }
        let line = |own: &Estimates| match effects.contains(&own.parameter.name) {
            true => own.as_effect(model, per),
            false => own.as_shared(model),
        };
        let edits = all.iter().filter(|own| !own.all.is_empty()).map(|own| (own.parameter.span.clone(), line(own)));
        let edits = edits.chain(keys_spelled_out(model, by, has_column)).sorted_by_cached_key(|(span, _)| span.start);
        let mut text = model.text.to_string();
        edits.rev().for_each(|(span, new)| text.replace_range(span, &new));
        Ok(PopulationText { text, per: per.to_vec(), effects })
    }
}

fn joined<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names.into_iter().map(|name| quoted_if_needed(name)).join(", ")
}

/// Under `by` each group sees its own part of other tables, which `per` must now say.
fn keys_spelled_out(model: &Model, by: &[String], has_column: &dyn Fn(&str, &str) -> bool) -> Vec<(Span, String)> {
    let edit = |statement: Statement| {
        let (table, per, end) = match &statement.kind {
            StatementKind::Input { table, per, .. } | StatementKind::Doses { table, per, .. } => {
                (&table.text, per, statement.span.end)
            }
            StatementKind::At { per, .. } => {
                let event = model.events.iter().find(|event| event.span == statement.span)?;
                let Trigger::At { table: Some(table), .. } = &event.trigger else { return None };
                (table, per, symbol_in(model, &statement.span, ":")?)
            }
            _ => return None,
        };
        let added = joined(by.iter().filter(|&key| has_column(table, key) && per.iter().all(|own| own.text != *key)));
        let (at, lead) = per.last().map_or((end, " per"), |last| (last.span.end, ","));
        (!added.is_empty()).then(|| (at..at, format!("{lead} {added}")))
    };
    parse_statements(&model.text).0.into_iter().filter_map(edit).collect()
}

/// Where in the text a statement first has a symbol.
fn symbol_in(model: &Model, statement: &Span, symbol: &'static str) -> Option<usize> {
    let found =
        tokenise(&model.text[statement.clone()]).into_iter().find(|token| token.kind == TokenKind::Symbol(symbol));
    found.map(|token| statement.start + token.span.start)
}

impl Estimates<'_> {
    fn is_estimated(&self) -> bool {
        self.all.iter().any(|estimate| estimate.role == Role::Estimated)
    }

    /// Those that the data determine, or all if there are none.
    fn sound(&self) -> Vec<&Estimate> {
        let sound = Vec::from_iter(self.all.iter().copied().filter(|estimate| !estimate.at_bound && !estimate.is_flat));
        if sound.is_empty() { self.all.clone() } else { sound }
    }

    fn median(&self) -> f64 {
        quantile(&sorted(self.sound().iter().map(|estimate| estimate.value)), 0.5)
    }

    /// A `param` line with the fit's bounds and the model's prior.
    fn declaration(&self, model: &Model, name: &str, start: f64, log: bool, per: &[String]) -> String {
        let ([lower, upper], span) = (self.all[0].bounds, &self.parameter.span);
        let mut line = format!("param {} = {}", quoted_if_needed(name), literal(start.clamp(lower, upper)));
        if upper.is_finite() || lower > if log { 0.0 } else { f64::NEG_INFINITY } {
            line += &format!(" in [{}, {}]", literal(lower), literal(upper));
        }
        line.extend(log.then_some(" log"));
        line.extend((!per.is_empty()).then(|| format!(" per {}", joined(per))));
        line.extend(symbol_in(model, span, "~").map(|at| format!(" {}", &model.text[at..span.end])));
        line
    }

    fn as_shared(&self, model: &Model) -> String {
        let Parameter { name, log, per, span, .. } = self.parameter;
        match self.is_estimated() {
            true => self.declaration(model, name, rounded(self.median(), DIGITS), *log, per),
            false if self.all.iter().all(|own| own.value == self.all[0].value) => {
                format!("const {} = {}", quoted_if_needed(name), literal(self.all[0].value))
            }
            false => model.text[span.clone()].to_owned(),
        }
    }

    fn as_effect(&self, model: &Model, per: &[String]) -> String {
        let (name, [lower, upper]) = (&self.parameter.name, self.all[0].bounds);
        let (family, median) = match self.median() {
            median if lower >= 0.0 && upper == 1.0 => (Family::LogitNormal, rounded(median, DIGITS).clamp(1e-6, 0.99)),
            median if lower >= 0.0 && median > 0.0 => (Family::Lognormal, rounded(median, DIGITS)),
            median => (Family::Normal, rounded(median, DIGITS)),
        };
        let free = |name: String| {
            let mut tries = std::iter::successors(Some(name), |name| Some(format!("{name}_")));
            let is_taken = |name: &str| {
                model.declared_names().chain(model.columns.iter().map(|column| &column.name[..])).any(|own| own == name)
            };
            tries.find(|name| !is_taken(name)).unwrap_or_default()
        };
        let (typical, omega) = (free(format!("{name}_pop")), free(format!("omega_{name}")));
        let declaration = self.declaration(model, &typical, median, family == Family::Lognormal, &[]);
        let spread = literal(rounded(self.spread(family, median), DIGITS));
        let [name, typical, omega] = [name, &typical, &omega].map(|name| quoted_if_needed(name));
        let (per, family) = (joined(per), family.name());
        format!("{declaration}\nparam {omega} = {spread} log\nrandom {name} per {per} ~ {family}({typical}, {omega})")
    }

    /// On the normal scale: that of the estimates, less their own error.
    fn spread(&self, family: Family, median: f64) -> f64 {
        let normal = |own: &&Estimate| match (family, own.value) {
            (Family::Lognormal, value) => [value.ln(), own.stderr / value],
            (Family::LogitNormal, value) => [(value / (1.0 - value)).ln(), own.stderr / (value * (1.0 - value))],
            (_, value) => [value, own.stderr],
        };
        let pairs = Vec::from_iter(self.sound().iter().map(normal));
        let [values, errors] =
            [0, 1].map(|k| sorted(pairs.iter().map(|pair| pair[k]).filter(|value| value.is_finite())));
        let unit = if family == Family::Normal && median != 0.0 { median.abs() } else { 1.0 };
        if values.len() < FEWEST_LEVELS {
            return SPREADS[1] * unit;
        }
        let whole = (quantile(&values, 0.75) - quantile(&values, 0.25)) / INTERQUARTILE_RANGE;
        let error = if errors.is_empty() { 0.0 } else { quantile(&errors, 0.5) };
        // A start near zero would leave the search no slope.
        match (whole * whole - error * error).max(0.0).sqrt().max(whole / 2.0) {
            spread if family != Family::Normal => spread.clamp(SPREADS[0], SPREADS[2]),
            spread if spread > 0.0 => spread,
            _ => SPREADS[0] * unit,
        }
    }
}
