use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Column, Table, Values};
use crate::work::{Diagnostic, Result};

/// The rows that agree in some columns.
#[derive(Debug, Clone, PartialEq)]
pub struct Group {
    /// Ascending, and never empty.
    pub rows: Vec<usize>,
}

impl Table {
    /// The groups that a user asks for with `by`. Merged cells name only each group's first row, and the others must not
    /// be pooled as missing.
    pub fn groups_by(&self, by: &[String]) -> Result<Vec<Group>> {
        let Some(merged) = by.iter().filter_map(|name| self.find(name)).find(|column| column.looks_merged()) else {
            return self.groups(by);
        };
        let name = &merged.name;
        let fault =
            Diagnostic::new(format!("column `{name}` names only the first row of each group, as merged cells do"));
        let remedy = format!(
            "derive it anew as `fill_down({name})`, or if the gaps are a group, `if(missing({name}), 0, {name})`"
        );
        Err(fault.hint(remedy).into())
    }

    /// The groups of the named columns, in order of first appearance. Missing is a value of its own.
    pub fn groups(&self, by: &[String]) -> Result<Vec<Group>> {
        let columns = by.iter().map(|name| self.column(name)).collect::<Result<Vec<_>>>()?;
        columns.iter().try_for_each(|column| column.check_labels())?;
        let (numbers, count) = number_groups(&columns, self.rows());
        let mut sizes = vec![0; count];
        numbers.iter().for_each(|&group| sizes[group as usize] += 1);
        let mut groups: Vec<_> = sizes.into_iter().map(|size| Group { rows: Vec::with_capacity(size) }).collect();
        numbers.iter().enumerate().for_each(|(row, &group)| groups[group as usize].rows.push(row));
        Ok(groups)
    }
}

impl Column {
    /// Whether it starts with a value, and most values are followed by a gap, and then by another value.
    pub fn looks_merged(&self) -> bool {
        let present = || (0..self.len()).filter(|&row| !self.is_missing(row));
        let before_gaps = present().filter(|&row| row + 1 < self.len() && self.is_missing(row + 1)).count();
        before_gaps >= 2
            && !self.is_missing(0)
            && 2 * before_gaps > present().count()
            && present().tuple_windows().all(|(row, next)| self.label(row) != self.label(next))
    }
}

/// Each row's group, numbered in order of first appearance, and how many there are.
pub(super) fn number_groups(columns: &[&Column], rows: usize) -> (Vec<u32>, usize) {
    let mut groups = vec![0; rows];
    let mut count = rows.min(1);
    for column in columns {
        count = match &column.values {
            Values::Text { codes, levels } => split(&mut groups, |row| (levels.len() as u64).min(codes[row].into())),
            Values::Numbers(numbers) | Values::Flags(numbers) => split(&mut groups, |row| {
                let bits = if numbers[row].is_nan() { u64::MAX } else { (numbers[row] + 0.0).to_bits() };
                // Round numbers differ only in their high bits, which the hash mixes least.
                bits ^ (bits >> 32)
            }),
        };
    }
    (groups, count)
}

/// Splits groups by one more key.
fn split(groups: &mut [u32], key: impl Fn(usize) -> u64) -> usize {
    let mut seen = FxHashMap::default();
    let (mut last_key, mut last_group) = (None, 0);
    for (row, group) in groups.iter_mut().enumerate() {
        let key = (*group, key(row));
        if last_key != Some(key) {
            let next = seen.len() as u32;
            (last_key, last_group) = (Some(key), *seen.entry(key).or_insert(next));
        }
        *group = last_group;
    }
    seen.len()
}
