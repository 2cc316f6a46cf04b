//! How the columns of random effects divide the rows, level within level.

use itertools::Itertools;

use crate::model::{Effect, Model};
use crate::table::Table;
use crate::work::Result;

/// The effects that divide the rows in the same way.
#[derive(Debug, Clone)]
pub struct Tier {
    pub effects: Vec<usize>,
    /// The count of effects in the tiers above.
    pub offset: usize,
}

/// One level of a tier.
pub struct Member {
    pub tier: usize,
    /// Ascending.
    pub rows: Vec<usize>,
    /// In its subject's list, the index after the last member within it.
    pub end: usize,
}

pub struct Hierarchy {
    /// The coarsest first.
    pub tiers: Vec<Tier>,
    /// Each is a level of the first tier, followed depth first by the levels within it.
    pub subjects: Vec<Vec<Member>>,
}

/// `rows` in groups that agree in the named columns, in order of first appearance.
pub fn split(table: &Table, names: &[String], rows: &[usize]) -> Vec<Vec<usize>> {
    let part = Table::new(names.iter().filter_map(|name| Some(table.find(name)?.take(rows))));
    match part.groups(names) {
        Ok(groups) if !names.is_empty() => {
            groups.iter().map(|group| group.rows.iter().map(|&k| rows[k]).collect()).collect()
        }
        _ => vec![rows.to_vec()],
    }
}

/// `ID = 3, OCC = 1`.
fn labelled(table: &Table, names: &[String], row: usize) -> String {
    let label = |name: &String| Some(format!("{name} = {}", table.find(name)?.label(row)?));
    names.iter().filter_map(label).join(", ")
}

/// The first row of a level, and one of the same level that differs from it in some column.
fn varying(table: &Table, names: &[String], levels: &[Vec<usize>]) -> Option<[usize; 2]> {
    let columns = Vec::from_iter(names.iter().filter_map(|name| table.find(name)));
    levels.iter().find_map(|rows| {
        let first = Vec::from_iter(columns.iter().map(|column| column.label(rows[0])));
        let differs = |&&row: &&usize| columns.iter().zip(&first).any(|(column, first)| column.label(row) != *first);
        Some([rows[0], *rows[1..].iter().find(differs)?])
    })
}

impl Hierarchy {
    /// Every one of `rows` has a label in each column of the effects.
    pub fn new(model: &Model, table: &Table, rows: &[usize]) -> Result<Hierarchy> {
        let levels = Vec::from_iter(model.effects.iter().map(|effect| split(table, &effect.per, rows)));
        for (effect, levels) in model.effects.iter().zip(&levels) {
            check_levels(model, effect, table, levels)?;
        }
        let order = (0..levels.len()).sorted_by_cached_key(|&k| levels[k].len()).collect_vec();
        let mut tiers = vec![Tier { effects: vec![order[0]], offset: 0 }];
        for (before, &[outer, inner]) in order.array_windows().enumerate() {
            let [above, effect] = [outer, inner].map(|k| &model.effects[k]);
            if let Some(pair) = varying(table, &above.per, &levels[inner]) {
                let [outer, inner] = [above, effect].map(|effect| effect.per.join(", "));
                let [first, second] =
                    pair.map(|row| format!("{} at {}", labelled(table, &above.per, row), table.place(row)));
                let level = labelled(table, &effect.per, pair[0]);
                let message =
                    format!("`{outer}` and `{inner}` are crossed: {level} occurs with {first}, and with {second}");
                let hint = format!(
                    "random effects must be nested: for one within the other write `per {outer}, {inner}`, or else make one a `param … per`"
                );
                return Err(model.fault(message, &effect.span).hint(hint).into());
            }
            match tiers.last_mut().filter(|_| levels[outer].len() == levels[inner].len()) {
                Some(tier) => tier.effects.push(inner),
                None => tiers.push(Tier { effects: vec![inner], offset: before + 1 }),
            }
        }
        let keys = Vec::from_iter(tiers.iter().map(|tier| &model.effects[tier.effects[0]].per[..]));
        let subject = |rows: &Vec<usize>| {
            let mut members = Vec::new();
            descend(table, &keys, 0, rows.clone(), &mut members);
            members
        };
        Ok(Hierarchy { subjects: levels[order[0]].iter().map(subject).collect(), tiers })
    }
}

fn descend(table: &Table, keys: &[&[String]], tier: usize, rows: Vec<usize>, members: &mut Vec<Member>) {
    let (own, within) = (members.len(), keys.get(tier + 1).map(|keys| split(table, keys, &rows)));
    members.push(Member { tier, rows, end: 0 });
    within.into_iter().flatten().for_each(|rows| descend(table, keys, tier + 1, rows, members));
    members[own].end = members.len();
}

/// There must be several, and each must have one distribution.
fn check_levels(model: &Model, effect: &Effect, table: &Table, levels: &[Vec<usize>]) -> Result<()> {
    let Effect { name, per, span, .. } = effect;
    if let [rows] = levels {
        let message =
            format!("`{name}` has only one level, {}, so it has no spread to estimate", labelled(table, per, rows[0]));
        let hint = format!("make `{name}` a `param`, or fit several levels together");
        return Err(model.fault(message, span).hint(hint).into());
    }
    for column in model.covariates(effect) {
        let column = [column.to_owned()];
        if let Some(pair) = varying(table, &column, levels) {
            let [first, second] = pair.map(|row| format!("{} at {}", labelled(table, &column, row), table.place(row)));
            let (level, column) = (labelled(table, per, pair[0]), &column[0]);
            let message = format!(
                "the distribution of `{name}` reads `{column}`, which changes within {level}: {first}, and {second}"
            );
            let hint =
                format!("give `{column}` one value in each level, or read it in a definition that uses `{name}`");
            return Err(model.fault(message, span).hint(hint).into());
        }
    }
    Ok(())
}
