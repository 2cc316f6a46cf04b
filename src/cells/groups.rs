//! Running a cell on a fit, or on each group of a fit with `by`.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::fit::{Opened, group_name};
use super::{Block, Output};
use crate::infer::fit::Fit;
use crate::plot::{Figure, Panel};
use crate::table::Table;
use crate::work::{Error, Result, Work, count, listed};

const MOST_PANELS: usize = 12;
const MOST_WARNINGS: usize = 8;

/// The outputs of some groups as one: `table` is stacked under the groups' columns, and each group's other fields
/// are listed in `by_group`. A group that fails has no rows. Without `by` it is the only output, as it is.
pub fn each_fit(
    opened: &Opened,
    groups: &[usize],
    work: &Work,
    run: &(dyn Fn(usize, Fit, &Work) -> Result<Output> + Sync),
) -> Result<Output> {
    if !opened.is_grouped() {
        return run(0, opened.fit(0)?, work);
    }
    let outcomes = work.round("groups", groups.len(), |k, work| {
        let mut outcome = opened.fit(groups[k]).and_then(|fit| run(groups[k], fit, work));
        work.cancel.check()?;
        outcome.iter_mut().for_each(|output| output.figures.truncate(usize::from(k < MOST_PANELS)));
        Ok(outcome)
    })?;
    if outcomes.iter().all(Result::is_err) {
        let was_fitted = |k: &usize| !opened.groups[groups[*k]].optima.is_empty();
        let telling = outcomes.into_iter().nth((0..groups.len()).find(was_fitted).unwrap_or(0));
        return telling.unwrap_or_else(|| Err(Error::new("there are no groups to work on")));
    }
    let labels = opened.labels(groups.iter().copied())?;
    let done = || outcomes.iter().enumerate().filter_map(|(k, outcome)| Some((k, outcome.as_ref().ok()?)));

    let mut tables = Vec::new();
    for (k, table) in done().filter_map(|(k, output)| Some((k, output.tables.get("table")?))) {
        let own = labels.take(&vec![k; table.rows()]);
        let rest = table.columns().iter().filter(|column| own.find(&column.name).is_none());
        tables.push(Table::new(own.columns().iter().chain(rest).cloned()));
    }
    let failed = groups.len() - done().count();
    let entry = |(k, outcome): (usize, &Result<Output>)| {
        let mut entry = outcome.as_ref().map_or_else(|error| json!({ "error": error.brief() }), |o| o.fields.clone());
        entry["group"] = json!(group_name(&labels, k));
        entry
    };
    let by_group: Value = outcomes.iter().enumerate().map(entry).collect();
    let lead = |(k, output): (usize, &Output)| format!("For {}: {}", group_name(&labels, k), output.verdict);
    let (all, first) = (count(groups.len() - failed, "group"), done().next().map(lead).unwrap_or_default());
    Ok(Output {
        tables: [("table".to_owned(), Table::stack(&tables)?)].into(),
        fields: json!({ "groups": groups.len(), "failed": failed, "by_group": by_group }),
        verdict: format!("Worked on {all}. {first}"),
        badge: all,
        summary: vec![Block::Preview("table".to_owned())],
        figures: Vec::from_iter(figure(done(), &labels)),
        warnings: warnings(&outcomes, &labels),
        unsound: failed > 0,
        ..Output::default()
    })
}

/// The first groups' first figures, side by side.
fn figure<'a>(outputs: impl Iterator<Item = (usize, &'a Output)>, labels: &Table) -> Option<Figure> {
    let (mut merged, mut shown) = (None::<Figure>, 0);
    for (k, figure) in outputs.filter_map(|(k, output)| Some((k, output.figures.first()?))) {
        let merged = merged.get_or_insert_with(|| Figure::new(&figure.title, Vec::new()));
        if shown > 0 && merged.panels.len() + figure.panels.len() > MOST_PANELS {
            break;
        }
        let titled = |panel: &Panel| match panel.title.as_str() {
            "" => panel.clone().titled(group_name(labels, k)),
            title => panel.clone().titled(format!("{}: {title}", group_name(labels, k))),
        };
        merged.panels.extend(figure.panels.iter().filter(|panel| !panel.is_blank()).map(titled));
        shown += 1;
    }
    let part = if shown < labels.rows() { format!(" ({shown} of {} groups)", labels.rows()) } else { String::new() };
    merged.map(|figure| Figure { title: format!("{}{part}", figure.title), ..figure })
}

/// Each warning once, with the groups that have it; failures first.
fn warnings(outcomes: &[Result<Output>], labels: &Table) -> Vec<String> {
    let mut groups_of = IndexMap::<String, Vec<usize>>::new();
    let failures = outcomes.iter().enumerate().filter_map(|(k, outcome)| Some((k, outcome.as_ref().err()?)));
    for (k, error) in failures {
        groups_of.entry(format!("there is no result: {}", error.brief())).or_default().push(k);
    }
    for (k, output) in outcomes.iter().enumerate().filter_map(|(k, outcome)| Some((k, outcome.as_ref().ok()?))) {
        output.warnings.iter().for_each(|warning| groups_of.entry(warning.clone()).or_default().push(k));
    }
    let line = |(warning, groups): (&String, &Vec<usize>)| {
        format!("for {}, {warning}", listed(groups.iter().map(|&k| group_name(labels, k))))
    };
    let more = groups_of.len().saturating_sub(MOST_WARNINGS);
    let more = (more > 0).then(|| format!("the groups have {}", count(more, "more warning")));
    groups_of.iter().take(MOST_WARNINGS).map(line).chain(more).collect()
}
