//! The parameter table: what is estimated, on which scale, within which bounds and under which prior.

use super::sheet::{ById, Row};
use crate::import::math::Math;
use crate::import::system::{Quantity, System};
use crate::work::{Result, significant};

pub const REQUIRED: [&str; 2] = ["parameterId", "estimate"];

const PRIORS: [&str; 8] = [
    "parameterScaleUniform",
    "parameterScaleNormal",
    "parameterScaleLaplace",
    "uniform",
    "normal",
    "laplace",
    "logNormal",
    "logLaplace",
];

pub fn apply(system: &mut System, parameters: &ById) -> Result<()> {
    for &row in parameters.values() {
        let id = row.id("parameterId")?;
        let is_free = matches!(system.quantities.get(&id), None | Some(Quantity::Constant(_) | Quantity::Unset(_)));
        if !is_free || system.functions.contains_key(&id) {
            let fault =
                row.fault("parameterId", format!("`{id}` is not a constant of the model, so it cannot be set here"));
            return Err(fault.hint("to estimate an initial value, name a new parameter in the condition table").into());
        }
        let quantity = match row.number("estimate")? {
            0.0 => Quantity::Constant(Math::Number(row.number("nominalValue")?)),
            1.0 => estimated(row, &id, &mut system.warnings)?,
            _ => return Err(row.fault("estimate", "`estimate` must be 0 or 1").into()),
        };
        // Moved to the end, so that parameters come in the table's order.
        system.quantities.shift_remove(&id);
        system.quantities.insert(id, quantity);
    }
    Ok(())
}

fn estimated(row: Row, id: &str, warnings: &mut Vec<String>) -> Result<Quantity> {
    let scale = row.one_of("parameterScale", &["lin", "log", "log10"])?;
    let mut bounds = [row.number("lowerBound")?, row.number("upperBound")?];
    let prior = prior(row, scale, &mut bounds)?;
    let [lower, upper] = bounds;
    if lower > upper {
        return Err(row.fault("lowerBound", format!("the bounds of `{id}` leave it no value")).into());
    }
    let start = row.get("nominalValue").map(|_| row.number("nominalValue")).transpose()?;
    // Other programs report the likelihood at the nominal values, wherever the bounds are.
    if let Some(start) = start.filter(|start| (start - start.clamp(lower, upper)).abs() > 1e-9 * start.abs()) {
        let start = significant(start, 6);
        warnings.push(format!("the nominal value of `{id}`, {start}, is outside its bounds: they now reach it"));
    }
    let [lower, upper] = start.map_or(bounds, |start| [lower.min(start), upper.max(start)]);
    if lower == upper {
        return Ok(Quantity::Constant(Math::Number(lower)));
    }
    if scale != "lin" && lower < 0.0 {
        let column = if bounds[0] < 0.0 { "lowerBound" } else { "nominalValue" };
        return Err(row.fault(column, format!("`{id}` is on a log scale, so it must be positive")).into());
    }
    let is_log = scale != "lin" && start != Some(0.0);
    if scale != "lin" && !is_log {
        warnings.push(format!("the nominal value of `{id}` is 0, which has no logarithm: it is on a linear scale"));
    }
    let start = start.map(|start| format!(" = {}", Math::Number(start))).unwrap_or_default();
    let log = if is_log { " log" } else { "" };
    Ok(Quantity::Estimated(format!("{start} in [{}, {}]{log}{prior}", Math::Number(lower), Math::Number(upper))))
}

/// The prior's clause. A uniform one has none, and narrows the bounds.
fn prior(row: Row, scale: &str, bounds: &mut [f64; 2]) -> Result<String> {
    const NUMBERS: &str = "objectivePriorParameters";
    let kind = row.one_of("objectivePriorType", &PRIORS)?;
    if kind.ends_with("niform") && row.get(NUMBERS).is_none() {
        return Ok(String::new());
    }
    let numbers: Option<Vec<f64>> = row.text(NUMBERS)?.split(';').map(|text| text.trim().parse().ok()).collect();
    let Some(&[first, second]) = numbers.as_deref().filter(|numbers| numbers.iter().all(|x| x.is_finite())) else {
        return Err(row.fault(NUMBERS, "a prior takes two numbers, as in `0;1`").into());
    };
    let clause = |family: &str, a: f64, b: f64| Ok(format!(" ~ {family}({}, {})", Math::Number(a), Math::Number(b)));
    let mut narrow = |lower: f64, upper: f64| *bounds = [bounds[0].max(lower), bounds[1].min(upper)];
    match (kind, scale) {
        ("uniform", _) | ("parameterScaleUniform", "lin") => {
            narrow(first, second);
            Ok(String::new())
        }
        ("parameterScaleUniform", _) => {
            let linear = |end: f64| if scale == "log10" { 10f64.powf(end) } else { end.exp() };
            narrow(linear(first), linear(second));
            Ok(String::new())
        }
        _ if second <= 0.0 => Err(row.fault(NUMBERS, "the second number of this prior must be positive").into()),
        ("normal", _) | ("parameterScaleNormal", "lin") => clause("normal", first, second),
        ("laplace", _) | ("parameterScaleLaplace", "lin") => clause("laplace", first, second),
        ("logNormal", _) => clause("lognormal", first.exp(), second),
        ("logLaplace", _) => clause("loglaplace", first.exp(), second),
        ("parameterScaleNormal", _) => clause(&format!("{scale} normal"), first, second),
        _ => clause(&format!("{scale} laplace"), first, second),
    }
}
