//! A fitted copula in words, tables and fields.

use serde_json::{Value, json};

use crate::cells::{Block, Output};
use crate::density::{Copula, Fitted, Test, Validation, Variable, geometric_median, mean, sorted};
use crate::table::{Column, Table};
use crate::work::{count, listed, significant};

/// A validation fails at this level, shared among its tests.
const LEVEL: f64 = 0.05;

/// `validated` holds the number of held-out rows too.
pub fn describe(fitted: &Fitted, training: &[Variable], validated: Option<(&Validation, usize)>) -> Output {
    let Fitted { joint, candidates, kendall } = fitted;
    let (best, names) = (&candidates[0], joint.names());
    let columns: Vec<_> = training.iter().map(|variable| &variable.values[..]).collect();
    let (means, median): (Vec<_>, _) =
        (columns.iter().map(|column| mean(column)).collect(), geometric_median(&columns));
    let correlation: Vec<Vec<f64>> =
        best.copula.correlation().row_iter().map(|row| row.iter().copied().collect()).collect();
    let bandwidths: Vec<_> = (0..names.len()).map(|index| joint.marginal(index).bandwidth()).collect();
    let families = Table::new([
        Column::of_text("family", candidates.iter().map(|candidate| candidate.family.name())),
        Column::of_numbers("loglik", candidates.iter().map(|candidate| candidate.loglik)),
        Column::of_numbers("aic", candidates.iter().map(|candidate| candidate.aic)),
    ]);
    let mut fields = json!({
        "of": names, "n": columns[0].len(), "family": best.family.name(), "correlation": correlation,
        "loglik": best.loglik, "aic": best.aic, "kendall": kendall, "mean": means, "geometric_median": median,
        "bandwidth": bandwidths, "families": families.to_json(candidates.len()),
        "validation": validated.map(|(validation, _)| validation_fields(validation, names)),
    });
    if let Some((name, value)) = best.copula.shape_parameter() {
        fields[name] = value.into();
    }

    let overview = [
        Column::of_text("", names),
        Column::of_text(
            "smoothed on",
            training.iter().map(|variable| if variable.log { "log scale" } else { "own scale" }),
        ),
        Column::of_numbers("mean", means),
        Column::of_numbers("geometric median", median),
    ];
    let taus = names.iter().zip(kendall).map(|(name, taus)| {
        Column::of_numbers(format!("tau {name}"), taus.iter().map(|tau| (tau * 100.0).round() / 100.0))
    });
    let mut output = Output {
        fields,
        badge: best.family.name().to_owned(),
        verdict: verdict(fitted, columns[0].len()),
        summary: vec![
            Block::Table(Table::new(overview)),
            Block::Table(Table::new([Column::of_text("", names)].into_iter().chain(taus))),
        ],
        warnings: training.iter().filter_map(piled_up).collect(),
        ..Output::default()
    };
    output.summary.extend((candidates.len() > 1).then_some(Block::Table(families)));
    if let Some((validation, rows)) = validated {
        judge(validation, rows, names, &mut output);
    }
    output
}

fn verdict(Fitted { joint, candidates, kendall }: &Fitted, rows: usize) -> String {
    let (names, family) = (joint.names(), candidates[0].family.name());
    let pairs = (0..names.len()).flat_map(|j| (0..j).map(move |i| (i, j)));
    let Some((i, j)) =
        pairs.max_by(|one, other| kendall[one.0][one.1].abs().total_cmp(&kendall[other.0][other.1].abs()))
    else {
        return format!("The distribution of {}, smoothed from {rows} rows.", names[0]);
    };
    let shape =
        Copula::shape_parameter(joint.copula()).map(|(name, value)| format!(" ({name} = {})", significant(value, 3)));
    let close = candidates.get(1).filter(|second| second.aic - candidates[0].aic < 2.0);
    let close = close.map(|second| format!(", and the {} does about as well", second.family.name()));
    let which = if names.len() > 2 {
        format!("The closest pair is {} and {}, with", names[i], names[j])
    } else {
        "They have".to_owned()
    };
    format!(
        "A {family} copula{} joins {} in {rows} rows{}. {which} a Kendall's tau of {:.2}.",
        shape.unwrap_or_default(),
        listed(names),
        close.unwrap_or_default(),
        kendall[i][j]
    )
}

/// No density describes a value that many rows share.
fn piled_up(variable: &Variable) -> Option<String> {
    let values = sorted(variable.values.iter().copied());
    let commonest = values.chunk_by(|one, other| one == other).max_by_key(|ties| ties.len())?;
    (commonest.len() > 3 && 5 * commonest.len() > values.len()).then(|| {
        let (name, value) = (&variable.name, significant(commonest[0], 6));
        format!(
            "{name} is exactly {value} in {} of {} rows; a smooth density spreads such ties out",
            commonest.len(),
            values.len()
        )
    })
}

fn validation_fields(validation: &Validation, names: &[String]) -> Value {
    let fields = |test: &Test| json!({ "statistic": test.statistic, "p_value": test.p_value });
    let marginals: serde_json::Map<_, _> = names.iter().cloned().zip(validation.marginals.iter().map(fields)).collect();
    let pair = |(pair, test): &([usize; 2], Test)| json!({ "of": pair.map(|index| &names[index]), "statistic": test.statistic, "p_value": test.p_value });
    json!({ "marginals": marginals, "pairs": validation.pairs.iter().map(pair).collect::<Value>(), "whole": fields(&validation.whole) })
}

fn judge(validation: &Validation, rows: usize, names: &[String], output: &mut Output) {
    let marginals =
        names.iter().zip(&validation.marginals).map(|(name, test)| (name.clone(), "Kolmogorov-Smirnov", *test));
    let pairs = validation
        .pairs
        .iter()
        .map(|&([i, j], test)| (format!("{} with {}", names[i], names[j]), "Kendall's tau", test));
    let tests: Vec<_> = marginals.chain(pairs).chain([("the whole".to_owned(), "energy", validation.whole)]).collect();
    // Bonferroni's share for each kind of test; permutations give no p-value small enough for a share of all.
    let fails = |(_, kind, test): &&(String, &str, Test)| {
        test.p_value < LEVEL / 3.0 / tests.iter().filter(|other| other.1 == *kind).count() as f64
    };
    let failed: Vec<_> = tests.iter().filter(fails).map(|test| &test.0).collect();
    let rows = count(rows, "held-out row");
    if failed.is_empty() {
        output.verdict += &format!(" The {rows} do not contradict it.");
    } else {
        output.verdict += &format!(" The {rows} contradict it.");
        output.warnings.push(format!("the held-out rows differ from the fitted distribution in {}", listed(failed)));
    }
    output.summary.push(Block::Table(Table::new([
        Column::of_text("held out", tests.iter().map(|test| &test.0)),
        Column::of_text("test", tests.iter().map(|test| test.1)),
        Column::of_numbers("statistic", tests.iter().map(|test| test.2.statistic)),
        Column::of_numbers("p_value", tests.iter().map(|test| test.2.p_value)),
    ])));
}
