//! A fitted copula in words, tables and fields.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::cells::{Block, Output};
use crate::density::{Copula, Family, Fitted, Latent, MixtureFit, Test, Validation, Variable, geometric_median};
use crate::numeric::{mean, sorted};
use crate::table::{Column, Table};
use crate::work::{count, listed, significant};

/// From fewer, the central 95% of the draws holds only about 90% of new rows.
const FEW_ROWS: usize = 20;

pub fn describe(fitted: &Fitted, training: &[Variable], validation: Option<&Validation>) -> Output {
    let Fitted { joint, candidates, kendall, mixture } = fitted;
    let (best, names) = (&candidates[0], joint.names());
    let columns: Vec<_> = training.iter().map(|variable| &variable.values[..]).collect();
    let means: Vec<_> = columns.iter().map(|column| mean(column)).collect();
    let (median, rows) = (geometric_median(&columns), columns[0].len());
    let correlation: Vec<Vec<f64>> = fitted.correlation().row_iter().map(|row| row.iter().copied().collect()).collect();
    let bandwidths: Vec<_> = (0..names.len()).map(|index| joint.marginal(index).bandwidth()).collect();
    let families = Table::new([
        Column::of_text("family", candidates.iter().map(|candidate| candidate.family.name())),
        Column::of_numbers("loglik", candidates.iter().map(|candidate| candidate.loglik)),
        Column::of_numbers("aic", candidates.iter().map(|candidate| candidate.aic)),
    ]);
    let mut fields = json!({
        "of": names, "n": rows, "family": best.family.name(), "correlation": correlation,
        "loglik": best.loglik, "aic": best.aic, "kendall": kendall, "mean": means, "geometric_median": median,
        "bandwidth": bandwidths, "families": families.to_json(candidates.len()),
        "validation": validation.map(|validation| validation_fields(validation, names)),
    });
    fields["bounds"] = training.iter().map(|variable| (&variable.name, bounds_fields(variable.bounds))).collect();
    if let Some((name, value)) = joint.copula().and_then(Copula::shape_parameter) {
        fields[name] = value.into();
    }
    if let Some(mixture) = mixture {
        fields["mixture"] = mixture_fields(mixture);
    }

    let scale = |variable: &Variable| if variable.log { "log scale" } else { "own scale" };
    let overview = [
        Column::of_text("", names),
        Column::of_text("smoothed on", training.iter().map(scale)),
        Column::of_text("range", training.iter().map(|variable| range(variable.bounds))),
        Column::of_numbers("mean", means),
        Column::of_numbers("geometric median", median),
    ];
    let taus = names.iter().zip(kendall).map(|(name, taus)| {
        Column::of_numbers(format!("tau {name}"), taus.iter().map(|tau| (tau * 100.0).round() / 100.0))
    });
    let mut output = Output {
        fields,
        badge: best.family.name().to_owned(),
        verdict: verdict(fitted, rows),
        method: method(fitted),
        summary: vec![
            Block::Table(Table::new(overview)),
            Block::Table(Table::new([Column::of_text("", names)].into_iter().chain(taus))),
        ],
        warnings: (0..names.len()).filter(|&k| !joint.is_count(k)).filter_map(|k| piled_up(&training[k])).collect(),
        ..Output::default()
    };
    output.summary.extend((candidates.len() > 1).then_some(Block::Table(families)));
    if rows < FEW_ROWS {
        output.warnings.push(format!("{rows} rows say little about the tails, so the draws may spread too little"));
    }
    if let Some(validation) = validation {
        add_validation(validation, names, &mut output);
    }
    let counts = listed((0..names.len()).filter(|&index| joint.is_count(index)).map(|index| &names[index]));
    output.verdict.extend((!counts.is_empty()).then(|| format!(" It keeps {counts} to whole numbers.")));
    output
}

fn bounds_fields(bounds: [f64; 2]) -> Value {
    ["lower", "upper"].into_iter().zip(bounds).filter(|(_, bound)| bound.is_finite()).collect()
}

fn range(bounds: [f64; 2]) -> String {
    match bounds.map(|bound| bound.is_finite().then(|| significant(bound, 4))) {
        [Some(lower), Some(upper)] => format!("{lower} to {upper}"),
        [Some(lower), None] => format!("from {lower}"),
        [None, Some(upper)] => format!("up to {upper}"),
        [None, None] => "any".to_owned(),
    }
}

fn mixture_fields(mixture: &MixtureFit) -> Value {
    let on = if mixture.latent == Latent::Scores { "scores" } else { "scales" };
    let mut fields = json!({ "chosen": mixture.is_chosen, "components": mixture.components, "on": on });
    if let Some(gain) = mixture.gain {
        fields["gain"] = gain.into();
    }
    fields
}

/// What was fitted, as a sentence's subject, and what to say of the other families.
fn model(Fitted { joint, candidates, mixture, .. }: &Fitted) -> (String, String) {
    let best = &candidates[0];
    match mixture.as_ref().filter(|mixture| mixture.is_chosen) {
        Some(mixture) if best.family == Family::Mixture => {
            let why = if candidates.len() > 1 { ", which bend or cluster more than one copula can" } else { "" };
            (format!("A mixture of {}", count(mixture.components, "normal component")), why.to_owned())
        }
        Some(mixture) => {
            let marginals = if mixture.latent == Latent::Scales { " with normal marginals" } else { "" };
            (format!("A gaussian copula{marginals}"), ", widened for the error of its estimates".to_owned())
        }
        None => {
            let shape = joint.copula().and_then(Copula::shape_parameter);
            let shape = shape.map(|(name, value)| format!(" ({name} = {})", significant(value, 3)));
            let second = candidates[1..].iter().find(|other| other.family != Family::Mixture);
            let close = second.filter(|second| second.aic - best.aic < 2.0);
            let close = close.map(|second| format!(", and the {} does about as well", second.family.name()));
            (format!("A {} copula{}", best.family.name(), shape.unwrap_or_default()), close.unwrap_or_default())
        }
    }
}

fn verdict(fitted: &Fitted, rows: usize) -> String {
    let (names, kendall) = (fitted.joint.names(), &fitted.kendall);
    let pairs = (0..names.len()).flat_map(|j| (0..j).map(move |i| (i, j)));
    let strength = |&(i, j): &(usize, usize)| kendall[i][j].abs();
    let Some((i, j)) = pairs.max_by(|one, other| strength(one).total_cmp(&strength(other))) else {
        return format!("The distribution of {}, smoothed from {rows} rows.", names[0]);
    };
    let which = if names.len() > 2 {
        format!("The closest pair is {} and {}, with", names[i], names[j])
    } else {
        "They have".to_owned()
    };
    let (model, others) = model(fitted);
    format!("{model} joins {} in {rows} rows{others}. {which} a Kendall's tau of {:.2}.", listed(names), kendall[i][j])
}

fn method(Fitted { candidates, mixture, .. }: &Fitted) -> String {
    match mixture.as_ref().filter(|mixture| mixture.is_chosen) {
        Some(mixture) => format!(
            "The joint distribution was a Gaussian mixture of {}, fitted by EM, sized by cross-validated likelihood and \
             widened to Student's predictive distributions.",
            count(mixture.components, "component")
        ),
        None => format!(
            "Kernel estimates of the marginals were joined by a {} copula, fitted by maximum pseudo-likelihood \
             (Ayensa-Jiménez et al. 2021).",
            candidates[0].family.name()
        ),
    }
}

/// No density describes a value that many rows share.
fn piled_up(variable: &Variable) -> Option<String> {
    let values = sorted(variable.values.iter().copied());
    let (ties, &value) = values.iter().dedup_with_count().max_by_key(|&(ties, _)| ties)?;
    let (name, value, rows) = (&variable.name, significant(value, 6), values.len());
    (ties > 3 && 5 * ties > rows)
        .then(|| format!("{name} is exactly {value} in {ties} of {rows} rows; draws repeat that value, but regions spread such ties out"))
}

fn validation_fields(validation: &Validation, names: &[String]) -> Value {
    let fields = |test: &Test| json!({ "statistic": test.statistic, "p_value": test.p_value });
    let marginals: serde_json::Map<_, _> = names.iter().cloned().zip(validation.marginals.iter().map(fields)).collect();
    let pair = |(pair, Test { statistic, p_value }): &([usize; 2], Test)| json!({ "of": pair.map(|index| &names[index]), "statistic": statistic, "p_value": p_value });
    let pairs: Value = validation.pairs.iter().map(pair).collect();
    json!({ "marginals": marginals, "pairs": pairs, "whole": fields(&validation.whole()) })
}

fn add_validation(validation: &Validation, names: &[String], output: &mut Output) {
    let Validation { marginals, pairs, mixture, .. } = validation;
    let marginal = |(name, &test): (&String, &Test)| (name.clone(), "Kolmogorov-Smirnov", test, marginals.len());
    let pair = |&([i, j], test): &([usize; 2], Test)| {
        (format!("{} with {}", names[i], names[j]), "Kendall's tau", test, pairs.len())
    };
    let whole =
        ("the whole".to_owned(), if mixture.is_some() { "energy, Vuong" } else { "energy" }, validation.whole(), 1);
    let tests: Vec<_> =
        names.iter().zip(marginals).map(marginal).chain(pairs.iter().map(pair)).chain([whole]).collect();
    let failed: Vec<_> = tests.iter().filter(|(.., test, alike)| test.fails(*alike)).map(|(part, ..)| part).collect();
    let rows = count(validation.rows, "held-out row");
    if failed.is_empty() {
        output.verdict += &format!(" The {rows} do not contradict it.");
    } else {
        output.verdict += &format!(" The {rows} contradict it.");
        let is_outdone = mixture.is_some_and(|test| test.fails(1));
        let advice =
            if is_outdone { "; they bend or cluster, and `family = \"mixture\"` follows them better" } else { "" };
        let parts = listed(failed);
        output.warnings.push(format!("the held-out rows differ from the fitted distribution in {parts}{advice}"));
    }
    output.summary.push(Block::Table(Table::new([
        Column::of_text("held out", tests.iter().map(|test| &test.0)),
        Column::of_text("test", tests.iter().map(|test| test.1)),
        Column::of_numbers("statistic", tests.iter().map(|test| test.2.statistic)),
        Column::of_numbers("p_value", tests.iter().map(|test| test.2.p_value)),
    ])));
}
