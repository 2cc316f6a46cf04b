//! The parameter table: what is estimated, on which scale and within which bounds.

use super::columns::Draft;
use super::index::Version;
use super::priors;
use super::tsv::{ById, Row};
use crate::import::math::Math;
use crate::import::system::Quantity;
use crate::work::{Result, significant};

pub const REQUIRED: [&str; 2] = ["parameterId", "estimate"];

/// Version 2 names no scales. Positive bounds this many times apart are searched on a log scale.
const WIDE: f64 = 100.0;

pub fn apply(draft: &mut Draft, parameters: &ById, version: Version) -> Result<()> {
    let mut has_priors = false;
    for &row in parameters.values() {
        has_priors |= is_estimated(row)? && row.get("priorDistribution").is_some();
    }
    for &row in parameters.values() {
        let id = row.id("parameterId")?;
        let system = &draft.system;
        match system.quantities.get(&id) {
            None | Some(Quantity::Constant(_) | Quantity::Unset(_)) if !system.functions.contains_key(&id) => {}
            Some(Quantity::State { .. }) if !system.species.contains(&id) => start_from_parameter(draft, &id),
            _ => {
                let message = format!("`{id}` is not a constant of the model, so it cannot be set here");
                let hint = "to estimate an initial value, name a new parameter in the condition table";
                return Err(row.fault("parameterId", message).hint(hint).into());
            }
        }
        let quantity = match is_estimated(row)? {
            false => Quantity::Constant(Math::Number(row.number("nominalValue")?)),
            true => estimate(row, &id, version, has_priors, &mut draft.system.warnings)?,
        };
        // Moved to the end, so that parameters come in the table's order.
        draft.system.quantities.shift_remove(&id);
        draft.system.quantities.insert(id, quantity);
    }
    Ok(())
}

fn is_estimated(row: Row) -> Result<bool> {
    match row.text("estimate")?.to_lowercase().as_str() {
        "true" | "1" | "1.0" => Ok(true),
        "false" | "0" | "0.0" => Ok(false),
        _ => Err(row.fault("estimate", "`estimate` must be 1 or 0, or `true` or `false`").into()),
    }
}

/// For a parameter that an event or a rate rule changes, the table has the value at the start, which keeps the id.
fn start_from_parameter(draft: &mut Draft, id: &str) {
    let state = draft.system.free_name(&format!("{id}_now"));
    draft.system.rename(id, &state);
    if let Quantity::State { initial, .. } = &mut draft.system.quantities[&state] {
        *initial = Math::name(id);
    }
    draft.current.insert(id.to_owned(), Math::Name(state));
}

/// In version 2, either no estimate `has_priors` or all do.
fn estimate(row: Row, id: &str, version: Version, has_priors: bool, warnings: &mut Vec<String>) -> Result<Quantity> {
    let mut bounds = [row.number("lowerBound")?, row.number("upperBound")?];
    let (prior, mut is_log) = if version == Version::One {
        let scale = row.one_of("parameterScale", &["lin", "log", "log10"])?;
        (priors::of_version_1(row, scale, &mut bounds)?, scale != "lin")
    } else {
        let prior = if has_priors { priors::of_version_2(row, &mut bounds)? } else { String::new() };
        (prior, bounds[0] > 0.0 && bounds[1] >= WIDE * bounds[0])
    };
    let [lower, upper] = bounds;
    if lower > upper || lower == f64::INFINITY || upper == f64::NEG_INFINITY {
        return Err(row.fault("lowerBound", format!("the bounds of `{id}` leave it no value")).into());
    }
    let nominal = row.get("nominalValue").map(|_| row.number("nominalValue")).transpose()?;
    if nominal.is_some_and(f64::is_infinite) {
        return Err(row.fault("nominalValue", "a nominal value must be finite").into());
    }
    if let Some(value) = nominal.filter(|value| (value - value.clamp(lower, upper)).abs() > 1e-9 * value.abs()) {
        let [value, nearest] = [value, value.clamp(lower, upper)].map(|value| significant(value, 6));
        let effect = if lower == upper { "it is held at" } else { "a search starts from" };
        warnings.push(format!("the nominal value of `{id}`, {value}, is outside its bounds: {effect} {nearest}"));
    }
    if lower == upper {
        return Ok(Quantity::Constant(Math::Number(lower)));
    }
    if is_log && lower < 0.0 {
        return Err(row.fault("lowerBound", format!("`{id}` is on a log scale, so it must be positive")).into());
    }
    if is_log && lower == 0.0 && nominal.is_some_and(|value| value <= 0.0) {
        warnings.push(format!("the start of `{id}` is 0, which has no logarithm: it is on a linear scale"));
        is_log = false;
    }
    // Other programs report the likelihood at the nominal values, wherever the bounds are.
    let word = |value: f64| if (lower..=upper).contains(&value) { "=" } else { "nominal" };
    let start = nominal.map(|value| format!(" {} {}", word(value), Math::Number(value))).unwrap_or_default();
    let log = if is_log { " log" } else { "" };
    Ok(Quantity::Estimated(format!("{start} in [{}, {}]{log}{prior}", Math::Number(lower), Math::Number(upper))))
}
