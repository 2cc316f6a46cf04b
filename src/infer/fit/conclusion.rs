//! From the rough ends of all starts to the distinct optima, finished and in order.

use serde::{Deserialize, Serialize};

use super::local::{LocalOptimum, LocalSearch};
use super::optimum::Optimum;
use super::stopping::{MultistartOptions, Tally, is_level};
use super::ties::{Tie, are_aliases, preferred};
use crate::infer::likelihood::Problem;
use crate::numeric::{Arrow, difference, ordered, sorted};
use crate::optimise::Accuracy;
use crate::work::Cancel;

/// In squared standard errors: equally good optima that are closer than this are one.
const SAME_OPTIMUM: f64 = 0.25;
/// The operations of a search that can afford to finish every optimum, and to tell plateaus apart.
const CHEAP: f64 = 2e8;
/// Costs that are closer than the first are equal. A solver's noise may widen that up to the second.
const TIE: [f64; 2] = [1e-7, 1e-3];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Found {
    /// Distinct, the best first; never empty.
    pub optima: Vec<Optimum>,
    /// The cost at which each start ended, ascending; infinite where the model was undefined, or at a spike.
    pub costs: Vec<f64>,
    /// The starts that ended at the best cost.
    pub hits: usize,
    /// More starts are unlikely to find a better optimum.
    pub settled: bool,
    /// Of the likelihood, in all.
    pub evaluations: usize,
    pub alias: Option<Alias>,
}

/// An optimum whose curve meets that of the best at every row, and oscillates at another rate between them.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Alias {
    /// Its index among the optima.
    pub optimum: usize,
    pub is_slower: bool,
}

impl Found {
    pub(super) fn only(local: &LocalSearch, end: &LocalOptimum) -> Found {
        let (optima, evaluations) = (vec![local.optimum(end)], local.likelihood.statistics().evaluations);
        Found { optima, costs: vec![end.cost], hits: 1, settled: true, evaluations, alias: None }
    }
}

struct Conclusion<'a, 'p> {
    local: &'a mut LocalSearch<'p>,
    ends: Vec<LocalOptimum>,
    options: MultistartOptions,
    /// Of the rough ends.
    lowest: f64,
    is_cheap: bool,
    /// Whether the best optimum is a point; found when first needed.
    is_isolated: Option<bool>,
    /// The numbers of the starts whose ends are distinct optima, with the curvature of those that were finished.
    distinct: Vec<(usize, Option<Arrow>)>,
}

/// Finishes the distinct ends that could matter.
pub fn conclude(
    local: &mut LocalSearch,
    ends: Vec<LocalOptimum>,
    options: MultistartOptions,
    cancel: &Cancel,
) -> Found {
    let mut tally = Tally::of(&ends, local.problem, options);
    let (explored, before) = (ends.iter().map(|end| end.evaluations).sum::<usize>(), local.likelihood.statistics());
    let (is_cheap, distinct) = (tally.effort < CHEAP, Vec::new());
    let mut conclusion =
        Conclusion { local, ends, options, lowest: f64::INFINITY, is_cheap, is_isolated: None, distinct };
    conclusion.finish_levels(&tally);
    // A rough end may prove to have been on its way up a spike, and then the others have to be judged without it.
    while conclusion.forget_spikes() {
        tally = Tally::of(&conclusion.ends, conclusion.local.problem, options);
        conclusion.finish_levels(&tally);
    }
    let (order, alias) = conclusion.order(cancel);
    let Conclusion { local, ends, lowest, .. } = conclusion;
    let best = order.first().map(|&best| &ends[best]);
    let is_spike = best.is_some_and(|best| best.is_spike);
    Found {
        optima: order.iter().map(|&number| local.optimum(&ends[number])).collect(),
        costs: sorted(ends.iter().map(|end| if end.is_spike && !is_spike { f64::INFINITY } else { end.cost })),
        hits: ends.iter().filter(|end| best.is_some_and(|best| is_level(best, end))).count(),
        // The best rough optimum may have failed at the full tolerance.
        settled: tally.is_settled() && best.is_some_and(|best| best.cost < lowest + options.close),
        evaluations: explored + local.likelihood.statistics().evaluations - before.evaluations,
        alias,
    }
}

impl Conclusion<'_, '_> {
    fn is_isolated(&mut self, number: usize) -> bool {
        *self.is_isolated.get_or_insert_with(|| self.local.is_isolated(&self.ends[number].x))
    }

    fn ties(&self, numbers: &[usize], roughness: impl Fn(&[f64]) -> f64) -> Vec<Tie<'_>> {
        let tie = |&number: &usize| Tie {
            x: &self.ends[number].x,
            is_first: number == 0,
            roughness: roughness(&self.ends[number].x),
        };
        numbers.iter().map(tie).collect()
    }

    /// If there are spikes among the distinct optima, and ordinary ends too, keeps only the ordinary ones
    /// that have been finished.
    fn forget_spikes(&mut self) -> bool {
        let (ends, is_ordinary) = (&self.ends, |end: &LocalOptimum| end.converged && !end.is_spike);
        let has_both = self.distinct.iter().any(|&(number, _)| ends[number].is_spike) && ends.iter().any(is_ordinary);
        if has_both {
            self.distinct.retain(|(number, curvature)| curvature.is_some() && is_ordinary(&ends[*number]));
            self.is_isolated = None;
        }
        has_both
    }

    fn finish_levels(&mut self, tally: &Tally) {
        self.lowest = tally.levels.first().map_or(f64::INFINITY, |level| self.ends[level[0]].cost);
        tally.levels.iter().for_each(|level| self.finish_level(level.clone()));
    }

    /// `level` has the lowest end first.
    fn finish_level(&mut self, mut level: Vec<usize>) {
        let (lowest, options, problem) = (level[0], self.options, self.local.problem);
        if !self.distinct.is_empty() && self.ends[lowest].cost >= self.lowest + options.relevant {
            return;
        }
        for tried in 0..options.kept / 2 {
            level.retain(|&number| !self.is_known(number));
            if level.is_empty() || self.distinct.len() >= options.kept {
                return;
            }
            // The likeliest answer comes first. The lowest is second, unless it has turned out to be the same.
            let next = match level.len() == 1 || (tried == 1 && level[0] == lowest) {
                true => 0,
                // The plainest is also the slowest, which the order of isolated optima might pass over.
                false => {
                    let is_isolated = tried != 2 && self.is_isolated(lowest);
                    preferred(problem, &self.ties(&level, |_| 0.0), is_isolated)
                }
            };
            self.finish(level.remove(next));
        }
    }

    fn finish(&mut self, number: usize) {
        let (rough, local) = (&self.ends[number], &mut *self.local);
        if !self.is_cheap && !self.distinct.is_empty() && rough.cost > self.lowest + self.options.close {
            return self.distinct.push((number, None));
        }
        let unwound = local.problem.unwound(&rough.x);
        let is_same =
            |local: &mut LocalSearch| (local.likelihood.cost(&unwound, Accuracy::Coarse) - rough.cost).abs() < TIE[1];
        let start = if unwound != rough.x && is_same(local) { &unwound } else { &rough.x };
        let best = self.distinct.iter().map(|&(other, _)| self.ends[other].cost).reduce(f64::min);
        let mut end = match best {
            Some(best) => local.finish_in_race(start, best),
            None => local.finish(start),
        };
        if end.dropped_out && best.is_some_and(|best| end.cost < best - TIE[1]) {
            end = local.finish(&end.x);
        }
        let curvature = if end.dropped_out { None } else { local.curvature(&end.x) };
        let is_spike = rough.is_spike || local.is_spike(&end);
        self.ends[number] = LocalOptimum { is_spike, ..end };
        if self.ends[number].cost.is_finite() && !self.is_known(number) {
            self.distinct.push((number, curvature));
        }
    }

    fn is_known(&mut self, number: usize) -> bool {
        let end = &self.ends[number];
        self.distinct.iter().any(|(other, curvature)| {
            let other = &self.ends[*other];
            is_repeat(self.local.problem, other, end)
                || (is_same(other, curvature, end) && !(self.is_cheap && self.local.has_barrier(other, end)))
        })
    }

    /// The distinct ends by their cost, with the answer first, and its slowest alias.
    fn order(&mut self, cancel: &Cancel) -> (Vec<usize>, Option<Alias>) {
        let mut order = Vec::from_iter(self.distinct.iter().map(|&(number, _)| number));
        order.sort_by_cached_key(|&k| ordered(self.ends[k].cost));
        if order.len() < 2 || self.ends[order[1]].cost > self.ends[order[0]].cost + TIE[1] {
            return (order, None);
        }
        let (is_isolated, best, problem) = (self.is_isolated(order[0]), &self.ends[order[0]], self.local.problem);
        // A fast alias gathers far more of a solver's error than the noise allows for.
        let tie = TIE[0] + TIE[1].min(best.noise * if is_isolated { 1e3 } else { 1.0 });
        let mut tied = Vec::from_iter(order.iter().copied().filter(|&k| self.ends[k].cost <= best.cost + tie));
        if tied.iter().any(|&k| self.ends[k].converged) {
            tied.retain(|&k| self.ends[k].converged);
        }
        let ties = self.ties(&tied, |x| if is_isolated && tied.len() > 1 { problem.roughness(x, cancel) } else { 0.0 });
        let answer = preferred(problem, &ties, is_isolated);
        order.sort_by_cached_key(|&number| number != tied[answer]);
        let aliases = (0..ties.len()).filter(|&k| are_aliases(&ties[k], &ties[answer]));
        let alias = aliases.min_by(|&a, &b| ties[a].roughness.total_cmp(&ties[b].roughness)).and_then(|k| {
            let optimum = order.iter().position(|&number| number == tied[k])?;
            Some(Alias { optimum, is_slower: ties[k].roughness < ties[answer].roughness })
        });
        (order, alias)
    }
}

/// Without a curvature, all ends of one level count as the same.
fn is_same(finished: &LocalOptimum, curvature: &Option<Arrow>, other: &LocalOptimum) -> bool {
    let gap = || difference(&finished.x, &other.x);
    is_level(finished, other) && curvature.as_ref().is_none_or(|curvature| curvature.quadratic(&gap()) < SAME_OPTIMUM)
}

/// The same curve, with a phase that is some periods on, or half a period on and with signs changed to match.
fn is_repeat(problem: &Problem, first: &LocalOptimum, other: &LocalOptimum) -> bool {
    let is_alike = |i: usize| {
        let (c, a, b) = (&problem.coordinates[i], first.x[i], other.x[i]);
        (if c.log { a - b } else { a.abs() - b.abs() }).abs() < 0.01 * c.magnitude(a)
    };
    let all = || 0..first.x.len();
    is_level(first, other) && all().any(|i| problem.is_phase(i)) && all().all(|i| problem.is_phase(i) || is_alike(i))
}
