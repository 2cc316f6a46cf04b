//! Groups that differ in nothing but their observed values.

use std::hash::{BuildHasher, Hasher};
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::candidates::Candidates;
use crate::infer::likelihood::Study;
use crate::table::{Column, Group, Values};
use crate::work::Work;

/// Fewer groups are each searched just as they would be alone.
const FEWEST: usize = 32;
/// So many groups tell the magnitudes of the parameters.
const SAMPLES: usize = 7;

/// The groups of a study by their design: the same values, row by row, of all that the model reads.
pub struct Designs<'a> {
    study: &'a Arc<Study>,
    groups: &'a [Group],
    work: &'a Work,
    of_group: Vec<usize>,
    /// Each one's groups, and its candidates once one of them has asked.
    designs: Vec<(Vec<usize>, OnceLock<Option<Candidates>>)>,
}

impl<'a> Designs<'a> {
    pub fn new(study: &'a Arc<Study>, groups: &'a [Group], work: &'a Work) -> Self {
        let columns = |names: Vec<&str>| Vec::from_iter(names.into_iter().filter_map(|name| study.table.find(name)));
        // A group has its own part of any other table that has a column of `by`.
        let is_key = |name: &&str| study.tables.values().any(|table| table.find(name).is_some());
        let read = (0..study.model.observations.len()).flat_map(|observation| study.predictors(observation));
        let read = columns(read.chain(study.by.iter().map(String::as_str).filter(is_key)).collect());
        let observed = columns(study.model.observations.iter().flat_map(|o| &o.columns).map(String::as_str).collect());
        let mut designs = IndexMap::<u64, Vec<usize>, FxBuildHasher>::default();
        let mut of_group = Vec::new();
        for (index, Group { rows }) in groups.iter().enumerate().filter(|_| groups.len() >= FEWEST) {
            let mut hasher = FxBuildHasher.build_hasher();
            hasher.write_usize(rows.len());
            for column in &read {
                rows.iter().for_each(|&row| hasher.write_u64(bits(column, row)));
            }
            for (k, column) in observed.iter().enumerate() {
                let missing = (0..rows.len()).filter(|&place| column.is_missing(rows[place]));
                missing.for_each(|place| hasher.write_usize(k * rows.len() + place));
            }
            let entry = designs.entry(hasher.finish());
            of_group.push(entry.index());
            entry.or_default().push(index);
        }
        let designs = designs.into_values().map(|members| (members, OnceLock::new())).collect();
        Designs { study, groups, work, of_group, designs }
    }

    /// `None` unless enough groups share this one's design.
    pub fn candidates(&self, group: usize) -> Option<&Candidates> {
        let (members, candidates) = self.designs.get(*self.of_group.get(group)?).filter(|own| own.0.len() >= FEWEST)?;
        let make = || {
            let samples = members.iter().step_by(members.len().div_ceil(SAMPLES));
            let samples =
                Vec::from_iter(samples.filter_map(|&group| self.study.problem(&self.groups[group].rows).ok()));
            Candidates::new(&samples, members.len(), self.work)
        };
        candidates.get_or_init(make).as_ref()
    }
}

/// Mixed, since whole numbers differ only in their highest bits.
fn bits(column: &Column, row: usize) -> u64 {
    match &column.values {
        Values::Numbers(numbers) | Values::Flags(numbers) => numbers[row].to_bits() ^ (numbers[row].to_bits() >> 32),
        Values::Text { codes, .. } => codes[row].into(),
    }
}
