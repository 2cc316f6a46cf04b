//! The priors of the parameter table, as clauses of `param`.

use super::tsv::Row;
use crate::import::math::Math;
use crate::work::Result;

const OF_VERSION_1: [&str; 8] = [
    "parameterScaleUniform",
    "parameterScaleNormal",
    "parameterScaleLaplace",
    "uniform",
    "normal",
    "laplace",
    "logNormal",
    "logLaplace",
];

const OF_VERSION_2: [&str; 11] = [
    "uniform",
    "log-uniform",
    "normal",
    "log-normal",
    "laplace",
    "log-laplace",
    "cauchy",
    "chisquare",
    "exponential",
    "gamma",
    "rayleigh",
];

fn numbers<const N: usize>(row: Row, column: &str) -> Result<[f64; N]> {
    let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    let numbers: Option<Vec<f64>> = row.text(column)?.split(';').map(number).collect();
    let message = if N == 1 { "this prior takes one number" } else { "this prior takes two numbers, as in `0;1`" };
    Ok(numbers.and_then(|numbers| numbers.try_into().ok()).ok_or_else(|| row.fault(column, message))?)
}

fn positive(row: Row, column: &str, number: f64) -> Result<f64> {
    let fault = || row.fault(column, format!("a prior's scale or shape must be positive, not {number}"));
    Ok(Some(number).filter(|&number| number > 0.0).ok_or_else(fault)?)
}

fn clause(family: &str, arguments: &[f64]) -> String {
    format!(" ~ {}", Math::call(family, arguments.iter().copied().map(Math::Number).collect()))
}

fn narrow(bounds: &mut [f64; 2], [lower, upper]: [f64; 2]) {
    *bounds = [bounds[0].max(lower), bounds[1].min(upper)];
}

/// A uniform prior has no clause, and narrows the bounds.
pub fn of_version_1(row: Row, scale: &str, bounds: &mut [f64; 2]) -> Result<String> {
    const NUMBERS: &str = "objectivePriorParameters";
    let kind = row.one_of("objectivePriorType", &OF_VERSION_1)?;
    if kind.ends_with("niform") && row.get(NUMBERS).is_none() {
        return Ok(String::new());
    }
    let [first, second] = numbers(row, NUMBERS)?;
    let (family, centre) = match (kind, scale) {
        ("uniform" | "parameterScaleUniform", _) => {
            let linear = |end: f64| match scale {
                _ if kind == "uniform" => end,
                "log10" => 10f64.powf(end),
                "log" => end.exp(),
                _ => end,
            };
            narrow(bounds, [first, second].map(linear));
            return Ok(String::new());
        }
        ("normal", _) | ("parameterScaleNormal", "lin") => ("normal".to_owned(), first),
        ("laplace", _) | ("parameterScaleLaplace", "lin") => ("laplace".to_owned(), first),
        ("logNormal" | "logLaplace", _) => (kind.to_lowercase(), first.exp()),
        ("parameterScaleNormal", _) => (format!("{scale} normal"), first),
        _ => (format!("{scale} laplace"), first),
    };
    Ok(clause(&family, &[centre, positive(row, NUMBERS, second)?]))
}

/// The bounds truncate it, and its support narrows them. Without one of its own, the parameter is uniform.
pub fn of_version_2(row: Row, bounds: &mut [f64; 2]) -> Result<String> {
    const NUMBERS: &str = "priorParameters";
    let kind = row.one_of("priorDistribution", &OF_VERSION_2)?;
    let positive = |number: f64| positive(row, NUMBERS, number);
    let (family, arguments) = match kind {
        "uniform" | "log-uniform" => {
            if row.get("priorDistribution").is_some() {
                let ends: [f64; 2] = numbers(row, NUMBERS)?;
                narrow(bounds, if kind == "uniform" { ends } else { [positive(ends[0])?, ends[1]] });
            }
            let is_proper = bounds.iter().all(|bound| bound.is_finite());
            return Ok(if is_proper { clause(&kind.replace('-', ""), bounds) } else { String::new() });
        }
        "chisquare" | "exponential" | "rayleigh" => match (kind, positive(numbers::<1>(row, NUMBERS)?[0])?) {
            ("chisquare", degrees) => ("gamma".to_owned(), vec![degrees / 2.0, 0.5]),
            ("exponential", scale) => (kind.to_owned(), vec![scale.recip()]),
            (_, scale) => (kind.to_owned(), vec![scale]),
        },
        _ => match (kind, numbers(row, NUMBERS)?) {
            ("gamma", [shape, scale]) => (kind.to_owned(), vec![positive(shape)?, positive(scale)?.recip()]),
            ("log-normal" | "log-laplace", [centre, scale]) => {
                (kind.replace('-', ""), vec![centre.exp(), positive(scale)?])
            }
            (_, [centre, scale]) => (kind.to_owned(), vec![centre, positive(scale)?]),
        },
    };
    if !matches!(kind, "normal" | "laplace" | "cauchy") {
        narrow(bounds, [0.0, f64::INFINITY]);
    }
    Ok(clause(&family, &arguments) + " truncated")
}
