//! What the starts so far say about those to come.

use super::Spread;
use super::local::End;

/// Operations after which a fit counts as expensive, and makes do with fewer starts: a second or two.
pub const AMPLE_EFFORT: f64 = 2e9;
/// Operations that nobody notices.
pub const SLIGHT_EFFORT: f64 = 4e7;

pub fn is_level(a: &End, b: &End) -> bool {
    (a.cost - b.cost).abs() <= 0.005 + 5.0 * a.noise.max(b.noise).min(0.2 + a.noise.min(b.noise))
}

/// The numbers of the starts that ended at each distinct cost, the lowest cost first. A spike of the
/// likelihood is no estimate, so those count only where there is nothing else.
pub fn levels(ends: &[End]) -> Vec<Vec<usize>> {
    let has_regular = ends.iter().any(|end| end.converged && !end.is_spike);
    let counts = |&number: &usize| ends[number].cost.is_finite() && !(has_regular && ends[number].is_spike);
    let mut order: Vec<usize> = (0..ends.len()).filter(counts).collect();
    order.sort_by(|&a, &b| ends[a].cost.total_cmp(&ends[b].cost));
    let mut levels: Vec<Vec<usize>> = Vec::new();
    for number in order {
        match levels.last_mut() {
            Some(level) if is_level(&ends[level[0]], &ends[number]) => level.push(number),
            _ => levels.push(vec![number]),
        }
    }
    levels
}

pub struct Tally {
    pub levels: Vec<Vec<usize>>,
    pub effort: f64,
    spread: Spread,
    starts: usize,
    /// Independent starts that reached the lowest cost.
    hits: usize,
    /// Something other than the starts' disagreement hints at a better optimum.
    is_doubtful: bool,
    has_kinks: bool,
    /// Only spikes were found, and no number of starts will make them agree.
    is_unbounded: bool,
}

impl Tally {
    pub fn of(ends: &[End], has_kinks: bool, spread: Spread) -> Tally {
        let levels = levels(ends);
        let best = || levels.iter().take(1).flatten().map(|&number| &ends[number]);
        Tally {
            starts: ends.len(),
            hits: best().filter(|end| !end.hopped).count(),
            is_doubtful: has_kinks || best().any(|end| end.is_doubtful),
            is_unbounded: best().any(|end| end.is_spike),
            effort: ends.iter().map(|end| end.effort).sum(),
            levels,
            spread,
            has_kinks,
        }
    }

    pub fn is_settled(&self) -> bool {
        // The share of costs that only one start reached estimates the chance that the next finds a new one.
        let is_mapped = 8 * self.levels.iter().filter(|level| level.len() == 1).count() <= self.starts;
        match self.spread {
            _ if self.is_unbounded => self.starts >= 16,
            _ if self.hits < 3 => false,
            _ if self.levels.len() == 1 => true,
            Spread::AmongMany => self.hits >= 5 || (is_mapped && self.starts >= 8),
            Spread::Alone if self.effort > AMPLE_EFFORT => self.starts >= 16,
            Spread::Alone => self.starts >= 16 && (is_mapped || self.hits >= 6),
        }
    }

    /// The size of the next round.
    pub fn wanted(&self) -> usize {
        let is_free = self.effort < SLIGHT_EFFORT;
        let (round, least, budget) = match self.spread {
            Spread::AmongMany if !is_free => (4, 4, 48),
            Spread::AmongMany => (4, if self.has_kinks || self.levels.len() > 1 { 32 } else { 16 }, 128),
            Spread::Alone if is_free => (8, if self.is_doubtful || self.levels.len() > 1 { 128 } else { 16 }, 1024),
            Spread::Alone => (8, 8, if self.effort < AMPLE_EFFORT { 1024 } else { 96 }),
        };
        // A single start says nothing of the others, so its round is filled first.
        if (1..round).contains(&self.starts) {
            return round - self.starts;
        }
        let is_hopeless = self.levels.is_empty() && self.starts >= 6 * round;
        if self.starts >= budget || is_hopeless || (self.starts >= least && self.is_settled()) {
            return 0;
        }
        ((self.starts / (2 * round)).max(1) * round).min(budget - self.starts)
    }
}
