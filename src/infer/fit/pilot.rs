//! Among thousands of groups, a random pilot shows whether more than one start each is needed.

use serde::{Deserialize, Serialize};

use crate::work::Seed;

/// With fewer groups a pilot saves too little.
const FEWEST_GROUPS: usize = 2000;
/// Sound first searches that must all have held. One in a hundred failing would then have shown, 19 times in 20.
const EVIDENCE: usize = 300;

/// What became of the search from the start values.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum First {
    /// It gave cause for doubt, or there was no such search among others.
    #[default]
    Doubted,
    /// It looked sound, and no other start did better.
    Held,
    /// It looked sound, yet another start did better.
    Beaten,
    /// It looked sound, and no other start was tried.
    Trusted,
}

/// Whether each group is in the pilot, which gets the full search. Few groups all are.
pub fn pilot(groups: usize, seed: Seed) -> Vec<bool> {
    let size = if groups < FEWEST_GROUPS { groups } else { (2 * EVIDENCE).max(groups / 100) };
    (0..groups).map(|group| seed.numbered(group).0 % (groups as u64) < size as u64).collect()
}

/// Whether the other groups may do with their first search, where that looks sound.
pub fn trusts_first(pilot: &[First]) -> bool {
    !pilot.contains(&First::Beaten) && pilot.iter().filter(|&&first| first == First::Held).count() >= EVIDENCE
}
