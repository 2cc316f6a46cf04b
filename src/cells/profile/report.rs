//! The result of one fit's profiles.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::figures;
use super::wording::{for_paper, readable, verdict_name};
use crate::cells::rounding::{extent, stated};
use crate::cells::{Block, Output};
use crate::infer::intervals::{Profiles, Summary};
use crate::infer::likelihood::Problem;
use crate::infer::profile::{Ending, Interval, Limit, Verdict};
use crate::table::{Column, Table};
use crate::work::{Cancel, Result, count, listed, significant};

/// The table `estimates`.
pub fn estimates<'a>(rows: impl Iterator<Item = &'a Summary> + Clone) -> Table {
    Table::new([
        Column::of_text("name", rows.clone().map(|row| &row.name)),
        Column::of_numbers("value", rows.clone().map(|row| row.value)),
        Column::of_numbers("stderr", rows.clone().map(|row| row.stderr)),
        Column::of_numbers("lower", rows.clone().map(|row| row.ends[0])),
        Column::of_numbers("upper", rows.clone().map(|row| row.ends[1])),
        Column::of_text("verdict", rows.clone().map(verdict_name)),
        Column::of_numbers("adjusted", rows.clone().map(|row| row.adjusted.unwrap_or(f64::NAN))),
        Column::of_numbers("level", rows.clone().map(|row| highest(row).0)),
        Column::of_numbers("threshold", rows.clone().map(|row| highest(row).1)),
        Column::of_text("lower_end", rows.clone().map(|row| what_limits(row, 0))),
        Column::of_text("upper_end", rows.clone().map(|row| what_limits(row, 1))),
        Column::of_text("pieces", rows.map(pieces)),
    ])
}

/// The highest level, and its threshold.
fn highest(summary: &Summary) -> (f64, f64) {
    summary.levels.iter().copied().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((f64::NAN, f64::NAN))
}

fn what_limits(summary: &Summary, side: usize) -> String {
    match &summary.endings[side] {
        None => String::new(),
        Some((Ending::Closed, None)) => "data".to_owned(),
        Some((Ending::Closed, Some(name))) => format!("data, with {name} on its bound"),
        Some((Ending::Bound | Ending::OtherBound, Some(name))) => format!("bound of {name}"),
        Some((Ending::Bound | Ending::OtherBound, None)) => "end of its range".to_owned(),
        Some((Ending::Far, _)) => "open".to_owned(),
        Some((Ending::Undefined, _)) => "undefined beyond".to_owned(),
        Some((Ending::Spike, _)) => "spike beyond".to_owned(),
        Some((Ending::Lost, _)) => "not followed".to_owned(),
    }
}

fn pieces(summary: &Summary) -> String {
    summary.pieces.iter().map(|[lower, upper]| format!("[{lower:e}, {upper:e}]")).join(" ")
}

/// A profile's path with its quantity's name, as a part of the table `curves`.
pub fn named_path(summary: &Summary, path: &Table) -> Table {
    Table::new([Column::of_text("name", vec![&summary.name; path.rows()])].into_iter().chain(path.columns().to_vec()))
}

pub fn single(all: &Profiles, cancel: &Cancel) -> Result<Output> {
    let summaries = all.summaries(cancel);
    let tables: Vec<Table> = (0..all.profiles.len()).map(|k| all.path(k)).collect();
    let mut entries = Map::new();
    for (k, summary) in summaries.iter().enumerate() {
        let interval = |&(level, at): &(f64, f64)| interval_json(&all.fit.problem, level, all.interval(k, at));
        let intervals: Value = all.levels[k].iter().map(interval).collect();
        let table = tables.get(k).map_or(Ok(Value::Null), table_json)?;
        let mut entry = json!({ "estimate": summary.value, "verdict": verdict_name(summary), "intervals": intervals, "table": table });
        summary.adjusted.inspect(|adjusted| entry["adjusted"] = json!(adjusted));
        entries.insert(summary.name.clone(), entry);
    }
    let identifiable = summaries.iter().filter(|summary| summary.verdict == Some(Verdict::Identifiable)).count();
    let curves: Vec<Table> = summaries.iter().zip(&tables).map(|(summary, path)| named_path(summary, path)).collect();
    Ok(Output {
        fields: json!({ "profiles": entries }),
        badge: format!("{identifiable} of {} identifiable", all.quantities.len()),
        verdict: verdict(all, &summaries),
        summary: vec![Block::Table(readable(all, &summaries))],
        figures: figures::single(all, &tables)?,
        for_paper: Some(for_paper(all, &summaries)),
        warnings: warnings(all),
        better: Vec::from_iter(all.better().map(|optimum| (0, optimum))),
        ..Output::default()
            .with_table("estimates", estimates(summaries.iter()))
            .with_table("curves", Table::stack(&curves)?)
    })
}

fn interval_json(problem: &Problem, level: f64, interval: Option<&Interval>) -> Value {
    let mut entry = json!({ "level": level, "lower": null, "upper": null });
    let Some(interval) = interval else { return entry };
    for (side, end) in ["lower", "upper"].into_iter().zip(&interval.ends) {
        entry[side] = json!(end.value);
        entry[format!("{side}_limited_by")] = json!(end.limited_by.map(|i| problem.name(i)));
    }
    entry["threshold"] = json!(interval.threshold);
    if interval.pieces.len() > 1 {
        entry["pieces"] = json!(interval.pieces);
    }
    entry
}

fn table_json(table: &Table) -> Result<Value> {
    table.columns().iter().map(|column| Ok((column.name.clone(), json!(*column.numbers()?)))).collect()
}

fn verdict(all: &Profiles, summaries: &[Summary]) -> String {
    if let Some(why) = all.without_intervals {
        return format!("No intervals: {why}.");
    }
    let mut sentences = Vec::new();
    for (verdict, what) in [
        (Verdict::Identifiable, "identifiable."),
        (Verdict::PracticallyNonIdentifiable, "practically non-identifiable: these data leave an end open."),
        (Verdict::Conditional, "conditional on the directions that the reduction holds."),
        (Verdict::Flat, "flat: `reparameterise` finds the combinations that the data do determine."),
    ] {
        let names = summaries.iter().filter(|s| s.verdict == Some(verdict)).map(|s| &s.name).collect_vec();
        if !names.is_empty() {
            sentences.push(format!("{} {} {what}", listed(&names), if names.len() == 1 { "is" } else { "are" }));
        }
    }
    let phases =
        all.quantities.iter().filter(|quantity| quantity.coordinate().is_some_and(|i| all.fit.problem.is_phase(i)));
    sentences.extend(phases.map(|phase| format!("{} is a phase: its interval repeats with each period.", phase.name)));
    let thresholds = extent(summaries.iter().map(|summary| highest(summary).1));
    sentences.extend(thresholds.map(|range| format!("The deviance threshold is {range}.")));
    sentences.join(" ")
}

fn warnings(all: &Profiles) -> Vec<String> {
    let (problem, mut warnings) = (&all.fit.problem, Vec::new());
    warnings.extend(all.without_intervals.map(|why| format!("{why}; there are no intervals")));
    if all.gained > 0.0 {
        let value = |i: usize| stated(problem.name(i), all.fit.best().values[problem.free[i]], 4);
        warnings.push(format!(
            "the profiles found a better optimum than the fit's, by {} in log-likelihood, at {}; they and the cells below use it",
            significant(all.gained, 3),
            listed((0..problem.free.len()).map(value)),
        ));
    }
    for (quantity, profile) in all.quantities.iter().zip(&all.profiles) {
        let (Some(widest), name) = (profile.intervals.last(), &quantity.name) else { continue };
        if widest.pieces.len() > 1 {
            let more = if widest.pieces.len() > 2 { ", and there may be more" } else { "" };
            let has_rival = all.fit.positions_under(widest.threshold).len() > 1;
            let why = if has_rival { "; separate optima fit about as well, and a bound can pick one" } else { "" };
            let pieces = count(widest.pieces.len(), "piece");
            warnings.push(format!("the interval of `{name}` falls in {pieces}{more}{why}"));
        }
        for (side, Limit { ending, limited_by, failed, .. }) in ["lower", "upper"].into_iter().zip(&widest.ends) {
            let why = match (ending, limited_by) {
                (Ending::Lost, _) if *failed > 0 => format!("is unknown: {} on the way failed", count(*failed, "fit")),
                (Ending::OtherBound, Some(i)) => {
                    format!("comes from a bound of `{}`, and is open without it", problem.name(*i))
                }
                (Ending::Lost, _) => "is unknown: the profile could not be followed further".to_owned(),
                (Ending::Undefined, _) => {
                    "is open: the model is undefined, or cannot be solved, further out".to_owned()
                }
                (Ending::Spike, _) => "is open: further out the noise of a few rows shrinks to nothing, or a prior grows without limit, so there is no maximum; bound those parameters".to_owned(),
                (Ending::Closed, Some(i)) if !problem.coordinates[*i].is_bound(all.fit.position()[*i]) => {
                    format!("depends on a bound of `{}`", problem.name(*i))
                }
                _ => continue,
            };
            warnings.push(format!("the {side} end of `{name}` {why}"));
        }
    }
    warnings
}
