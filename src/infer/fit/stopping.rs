//! When a multistart search may stop.

use itertools::Itertools;

use super::local::LocalOptimum;
use crate::infer::likelihood::Problem;
use crate::numeric::ordered;
use crate::work::options;

options! {
    /// How hard to search.
    MultistartOptions {
        /// Starts up to the end of the second round; the first is the user's start alone. Later rounds grow with the total.
        round: usize = 8,
        /// Operations that nobody notices, those that a doubt is worth (some seconds), and the most.
        efforts: [f64; 3] = [4e7, 1e10, 6e10],
        /// The most starts, and those that are made whatever they cost.
        budget: [usize; 2] = [1024, 16],
        /// The fewest starts while nobody notices them: without a cause for doubt, and with one.
        fewest: [usize; 2] = [16, 64],
        /// The fewest for each nonlinear parameter, where a doubt meets starts that disagree.
        per_parameter: usize = 4,
        /// Independent starts that must reach the best optimum, and so many that no other evidence is needed.
        hits: [usize; 2] = [3, 6],
        /// The fewest starts that can settle a fit in which they disagree. Any other doubt takes more.
        fewest_to_settle: usize = 16,
        /// Optima whose cost is further above the best matter to no interval.
        relevant: f64 = 15.0,
        /// Optima further above the best than this cannot overtake it by being finished.
        close: f64 = 3.0,
        /// The most optima that are finished and kept.
        kept: usize = 12,
    }
}

impl MultistartOptions {
    /// For one of many fits that only serve another result, as those to simulated data do.
    pub const ECONOMICAL: Self = MultistartOptions {
        round: 4,
        efforts: [4e7, 0.0, 4e9],
        budget: [128, 12],
        fewest: [16, 32],
        hits: [3, 5],
        fewest_to_settle: 8,
        relevant: 6.0,
        kept: 4,
        ..Self::DEFAULT
    };
}

/// The most leaders, and the least gap between their costs.
const LEADERS: (usize, f64) = (6, 0.3);

/// Whether two searches ended at the same cost, within their tolerance and noise.
pub fn is_level(a: &LocalOptimum, b: &LocalOptimum) -> bool {
    (a.cost - b.cost).abs() <= 0.005 + 5.0 * a.noise.max(b.noise).min(0.2 + a.noise.min(b.noise))
}

/// What the starts so far say about those to come.
pub struct Tally {
    /// The numbers of the starts that ended at each distinct cost, the lowest cost first.
    pub levels: Vec<Vec<usize>>,
    pub effort: f64,
    options: MultistartOptions,
    starts: usize,
    /// Parameters of the mean that are not solved for.
    nonlinear: usize,
    /// Independent starts that reached the lowest cost.
    hits: usize,
    /// Optima that only one start reached.
    singles: usize,
    /// The number of the first start that reached the lowest cost.
    first_hit: usize,
    /// Something other than the starts' disagreement hints at a better optimum: a kink, a trend in the residuals, a
    /// parameter that has lost its influence or a start that failed.
    is_doubtful: bool,
    /// Only spikes were found, which no number of starts will make agree.
    has_only_spikes: bool,
}

impl Tally {
    pub fn of(ends: &[LocalOptimum], problem: &Problem, options: MultistartOptions) -> Tally {
        // A spike of the likelihood is no estimate, so those count only where there is nothing else.
        let has_regular = ends.iter().any(|end| end.converged && !end.is_spike);
        let counts = |&number: &usize| ends[number].cost.is_finite() && !(has_regular && ends[number].is_spike);
        let mut levels: Vec<Vec<usize>> = Vec::new();
        for number in (0..ends.len()).filter(counts).sorted_by_cached_key(|&k| ordered(ends[k].cost)) {
            match levels.last_mut() {
                Some(level) if is_level(&ends[level[0]], &ends[number]) => level.push(number),
                _ => levels.push(vec![number]),
            }
        }
        let best = || levels.iter().take(1).flatten().map(|&number| &ends[number]);
        Tally {
            starts: ends.len(),
            nonlinear: problem.of_means().filter(|&i| !problem.is_linear(i)).count(),
            hits: best().filter(|end| !end.hopped).count(),
            singles: levels.iter().filter(|level| level.len() == 1).count(),
            first_hit: levels.iter().take(1).flatten().copied().min().unwrap_or(0),
            is_doubtful: problem.has_kinks()
                || best().any(|end| end.is_doubtful)
                || ends.iter().any(|end| end.cost.is_infinite()),
            has_only_spikes: best().any(|end| end.is_spike),
            effort: ends.iter().map(|end| end.effort).sum(),
            levels,
            options,
        }
    }

    /// The ends from which starts hop, the best first. Each lies twice as far above that as the one before, or they would
    /// all be in one valley.
    pub fn leaders<'e>(&self, ends: &'e [LocalOptimum]) -> Vec<&'e LocalOptimum> {
        let mut leaders: Vec<&LocalOptimum> = Vec::new();
        for end in self.levels.iter().map(|level| &ends[level[0]]) {
            if leaders.last().is_none_or(|last| end.cost - last.cost > LEADERS.1.max(last.cost - leaders[0].cost)) {
                leaders.push(end);
            }
        }
        leaders.truncate(LEADERS.0);
        leaders
    }

    pub fn is_settled(&self) -> bool {
        let MultistartOptions { hits: [least, ample], fewest_to_settle, round, .. } = self.options;
        if self.has_only_spikes {
            // A spike draws in most starts, and an ordinary optimum may still lie beside it.
            return self.starts >= 16 * round;
        }
        let fewest = match self.levels.len() {
            _ if self.is_doubtful => fewest_to_settle + 1,
            0 | 1 => 0,
            _ => fewest_to_settle,
        };
        // The share of costs that only one start reached estimates the chance that the next finds a new one (Good 1953).
        let is_mapped = 8 * self.singles <= self.starts;
        // An optimum that was found late may be followed by another.
        self.starts >= fewest.max(2 * self.first_hit) && self.hits >= if is_mapped { least } else { ample }
    }

    /// The size of the next round, of so many starts in all or else of as many as it takes.
    pub fn wanted(&self, given: Option<usize>) -> usize {
        let MultistartOptions { round, efforts: [unnoticed, worth_a_doubt, most], budget, per_parameter, .. } =
            self.options;
        let has_doubt = self.is_doubtful || self.levels.len() > 1;
        let fewest = if self.effort < unnoticed { self.options.fewest[usize::from(has_doubt)] } else { round };
        let is_hard = self.is_doubtful && self.levels.len() > 1 && self.effort < worth_a_doubt;
        let fewest = fewest.max(if is_hard { per_parameter * self.nonlinear } else { 0 });
        let total = given.unwrap_or(budget[usize::from(self.effort > most)]);
        let is_hopeless = self.levels.is_empty() && self.starts >= 6 * round;
        let size = match self.starts {
            0 => 1,
            starts if given.is_none() && (is_hopeless || (starts >= fewest && self.is_settled())) => 0,
            // Few rounds keep a cluster busy, and many let the hops build on each other.
            starts => (given.unwrap_or(0).max(starts) / (6 * round)).max(1) * round - starts % round,
        };
        size.min(total.saturating_sub(self.starts))
    }
}
