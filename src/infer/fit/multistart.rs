//! Searches from many starts, in rounds, until the best optimum is settled.

use serde::{Deserialize, Serialize};

use super::local::{End, Searcher};
use super::{Method, Optimum, Starts};
use crate::infer::likelihood::Problem;
use crate::infer::search::{Landscape, dot};
use crate::work::{Result, Work};

/// Optima whose cost is further above the best matter to no interval.
const RELEVANT: f64 = 15.0;
/// Optima further above the best than this cannot overtake it by being finished.
const CLOSE: f64 = 3.0;
/// Operations after which a fit counts as expensive, and makes do with fewer starts: a second or two.
const AMPLE_EFFORT: f64 = 2e9;
/// Operations that nobody notices.
const SLIGHT_EFFORT: f64 = 4e7;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Search {
    pub method: Method,
    /// By default as many as it takes.
    pub starts: Option<usize>,
}

/// Whether a fit has the threads to itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Spread {
    Alone,
    /// It is one task of many, so its starts run in turn, and in smaller rounds.
    AmongMany,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Found {
    /// Distinct, the best first; never empty.
    pub optima: Vec<Optimum>,
    /// The cost at which each start ended, ascending; infinite where the model was undefined.
    pub costs: Vec<f64>,
    /// The starts that ended at the best cost.
    pub hits: usize,
    /// More starts are unlikely to find a better optimum.
    pub settled: bool,
    /// Of the likelihood, in all.
    pub evaluations: usize,
}

impl Search {
    pub fn run(&self, problem: &Problem, spread: Spread, work: &Work) -> Result<Found> {
        let mut searcher = Searcher::new(problem, &work.cancel);
        let is_single = self.starts == Some(1) || !searcher.coordinates.iter().any(|c| c.moves);
        let found = if self.method == Method::None {
            evaluate(&mut searcher)
        } else if is_single && self.method != Method::ParticleSwarm {
            let starts = Starts::new(problem, &searcher.coordinates);
            let start = starts.first(&mut searcher.objective, &mut work.seed.random());
            let end = searcher.finish_alone(self.method, &start);
            Found {
                optima: vec![searcher.optimum(&end)],
                costs: vec![end.cost],
                hits: 1,
                settled: true,
                evaluations: searcher.objective.evaluations(),
            }
        } else {
            self.in_rounds(&mut searcher, spread, work)?
        };
        work.cancel.check()?;
        if found.optima.first().is_some_and(|best| best.cost.is_finite()) {
            Ok(found)
        } else {
            Err(problem.explain(&Starts::new(problem, &searcher.coordinates).plain(), &work.cancel))
        }
    }

    fn in_rounds(&self, searcher: &mut Searcher, spread: Spread, work: &Work) -> Result<Found> {
        let (problem, seed) = (searcher.problem, work.seed);
        let mut ends: Vec<End> = Vec::new();
        loop {
            let tally = Tally::of(&ends);
            let more = match self.starts {
                Some(starts) => starts - ends.len(),
                None => tally.wanted(spread),
            };
            if more == 0 {
                return Ok(self.conclude(searcher, ends, tally.is_settled(spread), spread));
            }
            // Once the starts have disagreed, some of them hop from the best point so far.
            let best = ends.iter().min_by(|a, b| a.cost.total_cmp(&b.cost)).filter(|end| end.cost.is_finite());
            let (done, best) = (ends.len(), best.map(|end| end.x.clone()));
            let explore =
                |searcher: &mut Searcher, k: usize| searcher.explore(self.method, done + k, best.as_deref(), seed);
            match spread {
                Spread::Alone => ends.extend(work.part(done).round("starts", more, |k, task| {
                    let end = explore(&mut Searcher::new(problem, &task.cancel), k);
                    task.cancel.check().map(|()| end)
                })?),
                Spread::AmongMany => ends.extend((0..more).map(|k| explore(searcher, k))),
            }
            work.cancel.check()?;
        }
    }

    /// Finishes the distinct ends that could matter.
    fn conclude(&self, searcher: &mut Searcher, mut ends: Vec<End>, settled: bool, spread: Spread) -> Found {
        let (most, relevant) = if spread == Spread::Alone { (12, RELEVANT) } else { (4, 0.4 * RELEVANT) };
        let mut finished: Vec<(usize, Vec<f64>)> = Vec::new();
        let (explored, before) =
            (ends.iter().map(|end| end.evaluations).sum::<usize>(), searcher.objective.evaluations());
        let is_free = spread == Spread::Alone && ends.iter().map(|end| end.effort).sum::<f64>() < AMPLE_EFFORT / 10.0;
        let levels = levels(&ends);
        let lowest = levels.first().map_or(f64::INFINITY, |level| ends[level[0]].cost);
        for level in &levels {
            let mut tried = 0;
            for &number in level {
                let known = |ends: &[End], end: &End| {
                    finished.iter().any(|(other, curvature)| is_same(&ends[*other], curvature, end))
                };
                let is_wanted = finished.is_empty() || ends[number].cost < lowest + relevant;
                if !is_wanted || finished.len() >= most || 2 * tried >= most || known(&ends, &ends[number]) {
                    continue;
                }
                tried += 1;
                let rough = &ends[number];
                let is_enough = !is_free && rough.converged && rough.cost > lowest + CLOSE;
                let end = if is_enough { rough.clone() } else { searcher.finish(self.method, &rough.x) };
                let is_new = end.cost.is_finite() && !known(&ends, &end);
                ends[number] = End { hopped: ends[number].hopped, ..end };
                if is_new {
                    // Without a curvature, all ends of its level count as the same.
                    let curvature =
                        if is_enough { Vec::new() } else { searcher.curvature(self.method, &ends[number].x) };
                    finished.push((number, curvature));
                }
            }
        }
        let mut order: Vec<usize> = finished.into_iter().map(|(number, _)| number).collect();
        order.sort_by(|&a, &b| ends[a].cost.total_cmp(&ends[b].cost));
        // Of equally good optima the answer is the earliest start's, which is the user's own if that is one.
        let ties = |k: &usize| ends[order[*k]].cost <= ends[order[0]].cost + 1e-7 + ends[order[0]].noise.min(1e-3);
        if let Some(earliest) = (0..order.len()).filter(ties).min_by_key(|&k| (!ends[order[k]].converged, order[k])) {
            order[..=earliest].rotate_right(1);
        }
        let mut costs: Vec<f64> = ends.iter().map(|end| end.cost).collect();
        costs.sort_by(f64::total_cmp);
        let hits = order.first().map_or(0, |&best| ends.iter().filter(|end| is_level(&ends[best], end)).count());
        Found {
            optima: order.iter().map(|&number| searcher.optimum(&ends[number])).collect(),
            costs,
            hits,
            settled,
            evaluations: explored + searcher.objective.evaluations() - before,
        }
    }
}

fn evaluate(searcher: &mut Searcher) -> Found {
    let mut x = Starts::new(searcher.problem, &searcher.coordinates).plain();
    (0..x.len()).filter(|&i| !searcher.problem.start[i].is_nan()).for_each(|i| searcher.objective.release(i));
    let cost = searcher.objective.cost(&mut x);
    let optimum = Optimum::new(searcher.problem, &x, cost, true);
    Found { optima: vec![optimum], costs: vec![cost], hits: 1, settled: true, evaluations: 1 }
}

fn is_level(a: &End, b: &End) -> bool {
    (a.cost - b.cost).abs() <= 0.005 + 5.0 * a.noise.max(b.noise).min(0.2 + a.noise.min(b.noise))
}

/// As good as each other, and less than a standard error apart.
fn is_same(finished: &End, curvature: &[f64], other: &End) -> bool {
    let gap: Vec<f64> = finished.x.iter().zip(&other.x).map(|(a, b)| a - b).collect();
    let distance: f64 = curvature.chunks_exact(gap.len()).zip(&gap).map(|(row, g)| g * dot(row, &gap)).sum();
    is_level(finished, other) && distance < 0.25
}

/// The numbers of the starts that ended at each distinct cost, the lowest cost first.
fn levels(ends: &[End]) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..ends.len()).filter(|&number| ends[number].cost.is_finite()).collect();
    order.sort_by(|&a, &b| ends[a].cost.total_cmp(&ends[b].cost));
    let mut levels: Vec<Vec<usize>> = Vec::new();
    for number in order {
        match levels.last_mut() {
            Some(level) if is_level(&ends[level[0]], &ends[number]) => level.push(number),
            _ => levels.push(vec![number]),
        }
    }
    // The lowest comes second, so that it is finished too unless it is the same optimum as the earliest.
    for level in &mut levels {
        let earliest = (0..level.len()).min_by_key(|&k| level[k]).unwrap_or(0);
        level[..=earliest].rotate_right(1);
    }
    levels
}

/// What the starts so far say about those to come.
struct Tally {
    starts: usize,
    /// Independent starts that reached the lowest cost.
    hits: usize,
    levels: usize,
    /// Costs that only one start reached. Their share estimates the chance that the next start finds a new one.
    singles: usize,
    effort: f64,
}

impl Tally {
    fn of(ends: &[End]) -> Tally {
        let levels = levels(ends);
        Tally {
            starts: ends.len(),
            hits: levels.first().map_or(0, |best| best.iter().filter(|&&number| !ends[number].hopped).count()),
            levels: levels.len(),
            singles: levels.iter().filter(|level| level.len() == 1).count(),
            effort: ends.iter().map(|end| end.effort).sum(),
        }
    }

    fn is_settled(&self, spread: Spread) -> bool {
        let is_mapped = 8 * self.singles <= self.starts;
        match spread {
            _ if self.hits < 3 => false,
            _ if self.levels == 1 => true,
            Spread::AmongMany => self.hits >= 5 || (is_mapped && self.starts >= 8),
            Spread::Alone if self.effort > AMPLE_EFFORT => self.starts >= 16,
            Spread::Alone => self.starts >= 16 && (is_mapped || self.hits >= 6),
        }
    }

    /// The size of the next round.
    fn wanted(&self, spread: Spread) -> usize {
        let (round, budget) = match spread {
            Spread::AmongMany => (4, 48),
            Spread::Alone if self.effort < AMPLE_EFFORT => (8, 1024),
            Spread::Alone => (8, 96),
        };
        let is_free = spread == Spread::Alone && self.effort < SLIGHT_EFFORT;
        let least = if !is_free {
            round
        } else if self.levels > 1 {
            128
        } else {
            16
        };
        let is_hopeless = self.levels == 0 && self.starts >= 6 * round;
        if self.starts >= budget || is_hopeless || (self.starts >= least && self.is_settled(spread)) {
            return 0;
        }
        (self.starts / (2 * round)).max(1).saturating_mul(round).min(budget - self.starts)
    }
}
