//! Searches from many starts, in rounds, until the best optimum is settled.

use serde::{Deserialize, Serialize};

use super::local::{End, Searcher};
use super::tally::{AMPLE_EFFORT, Tally, is_level};
use super::{Estimates, First, Method, Optimum, Starts};
use crate::infer::likelihood::{Formulas, Problem};
use crate::infer::search::{Landscape, dot};
use crate::work::{Result, Work};

/// Optima whose cost is further above the best matter to no interval.
const RELEVANT: f64 = 15.0;
/// Optima further above the best than this cannot overtake it by being finished.
const CLOSE: f64 = 3.0;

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
    /// The cost at which each start ended, ascending; infinite where the model was undefined, or at a spike.
    pub costs: Vec<f64>,
    /// The starts that ended at the best cost.
    pub hits: usize,
    /// More starts are unlikely to find a better optimum.
    pub settled: bool,
    /// Of the likelihood, in all.
    pub evaluations: usize,
    pub first: First,
}

impl Found {
    fn only(searcher: &Searcher, end: &End, first: First) -> Found {
        let (optima, evaluations) = (vec![searcher.optimum(end)], searcher.objective.evaluations());
        Found { optima, costs: vec![end.cost], hits: 1, settled: true, evaluations, first }
    }
}

impl Search {
    pub fn run(&self, problem: &Problem, spread: Spread, work: &Work) -> Result<Found> {
        self.run_with(&mut Searcher::new(problem, &work.cancel), spread, false, work)
    }

    /// As `run`, with the estimates at the best optimum. If it `trusts_first`, a first search that looks sound is enough.
    pub fn estimate(
        &self,
        problem: &Problem,
        derived: &Formulas,
        spread: Spread,
        trusts_first: bool,
        work: &Work,
    ) -> Result<(Found, Estimates)> {
        let mut searcher = Searcher::new(problem, &work.cancel);
        let found = self.run_with(&mut searcher, spread, trusts_first, work)?;
        let estimates = Estimates::at(&mut searcher.objective, &found.optima[0], derived, self.method, &work.cancel)?;
        Ok((found, estimates))
    }

    fn run_with(&self, searcher: &mut Searcher, spread: Spread, trusts_first: bool, work: &Work) -> Result<Found> {
        let problem = searcher.problem;
        let is_single = self.starts == Some(1) || !searcher.coordinates.iter().any(|c| c.moves);
        let found = if self.method == Method::None {
            evaluate(searcher)
        } else if is_single && self.method != Method::ParticleSwarm {
            let starts = Starts::new(problem, &searcher.coordinates);
            let start = starts.first(&mut searcher.objective, &mut work.seed.random());
            let end = searcher.finish_alone(self.method, &start);
            Found::only(searcher, &end, First::Doubted)
        } else {
            self.in_rounds(searcher, spread, trusts_first, work)?
        };
        work.cancel.check()?;
        if found.optima.first().is_some_and(|best| best.cost.is_finite()) {
            Ok(found)
        } else {
            Err(problem.explain(&Starts::new(problem, &searcher.coordinates).plain(), &work.cancel))
        }
    }

    fn in_rounds(&self, searcher: &mut Searcher, spread: Spread, trusts_first: bool, work: &Work) -> Result<Found> {
        let (problem, seed) = (searcher.problem, work.seed);
        let mut ends: Vec<End> = Vec::new();
        if trusts_first {
            ends.push(searcher.explore(self.method, 0, None, spread, seed));
            if searcher.looks_sound(&ends[0]) {
                let end = searcher.finish(self.method, &ends[0].x);
                if searcher.looks_sound(&end) {
                    return Ok(Found::only(searcher, &end, First::Trusted));
                }
            }
        }
        loop {
            let tally = Tally::of(&ends, problem.study.has_kinks, spread);
            let more = match self.starts {
                Some(starts) => starts - ends.len(),
                None => tally.wanted(),
            };
            if more == 0 {
                return Ok(self.conclude(searcher, ends, tally, spread));
            }
            // Once the starts have disagreed, some of them hop from the best point so far.
            let (done, best) = (ends.len(), tally.levels.first().map(|level| ends[level[0]].x.clone()));
            let explore = |searcher: &mut Searcher, k: usize| {
                searcher.explore(self.method, done + k, best.as_deref(), spread, seed)
            };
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
    fn conclude(&self, searcher: &mut Searcher, mut ends: Vec<End>, tally: Tally, spread: Spread) -> Found {
        let (most, relevant) = if spread == Spread::Alone { (12, RELEVANT) } else { (4, 0.4 * RELEVANT) };
        let mut finished: Vec<(usize, Vec<f64>)> = Vec::new();
        let (explored, before) =
            (ends.iter().map(|end| end.evaluations).sum::<usize>(), searcher.objective.evaluations());
        let (is_free, settled) = (spread == Spread::Alone && tally.effort < AMPLE_EFFORT / 10.0, tally.is_settled());
        let first = match tally.levels.first() {
            Some(best) if searcher.looks_sound(&ends[0]) => {
                if best.contains(&0) {
                    First::Held
                } else {
                    First::Beaten
                }
            }
            _ => First::Doubted,
        };
        let lowest = tally.levels.first().map_or(f64::INFINITY, |level| ends[level[0]].cost);
        // Of equally good optima the answer is the one that the user's start leads to, or else the nearest to it.
        let starts = Starts::new(searcher.problem, &searcher.coordinates);
        let distances: Vec<f64> =
            (0..ends.len()).map(|k| if k == 0 { 0.0 } else { starts.distance(&ends[k].x) }).collect();
        let by_distance = |a: &usize, b: &usize| distances[*a].total_cmp(&distances[*b]);
        for mut level in tally.levels {
            // The lowest comes second, so that it is finished too unless it is the same optimum as the nearest.
            level[1..].sort_by(by_distance);
            if level.len() > 1 && by_distance(&level[1], &level[0]).is_lt() {
                level.swap(0, 1);
            }
            let mut tried = 0;
            for number in level {
                let known = |searcher: &mut Searcher, ends: &[End], end: &End| {
                    let mut alike = finished.iter().filter(|(other, curvature)| is_same(&ends[*other], curvature, end));
                    alike.any(|(other, _)| !is_free || !searcher.has_barrier(&ends[*other], end))
                };
                let is_wanted = finished.is_empty() || ends[number].cost < lowest + relevant;
                if !is_wanted || finished.len() >= most || 2 * tried >= most || known(searcher, &ends, &ends[number]) {
                    continue;
                }
                tried += 1;
                let rough = &ends[number];
                let is_enough = !is_free && rough.converged && rough.cost > lowest + CLOSE;
                let end = if is_enough { rough.clone() } else { searcher.finish(self.method, &rough.x) };
                let is_new = end.cost.is_finite() && !known(searcher, &ends, &end);
                ends[number] = End { is_spike: ends[number].is_spike, ..end };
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
        let ties = |k: &usize| ends[order[*k]].cost <= ends[order[0]].cost + 1e-7 + ends[order[0]].noise.min(1e-3);
        let preference = |a: &usize, b: &usize| {
            ends[order[*b]].converged.cmp(&ends[order[*a]].converged).then(by_distance(&order[*a], &order[*b]))
        };
        if let Some(nearest) = (0..order.len()).filter(ties).min_by(preference) {
            order[..=nearest].rotate_right(1);
        }
        let is_spike = order.first().is_some_and(|&best| ends[best].is_spike);
        let mut costs: Vec<f64> =
            ends.iter().map(|end| if end.is_spike && !is_spike { f64::INFINITY } else { end.cost }).collect();
        costs.sort_by(f64::total_cmp);
        let hits = order.first().map_or(0, |&best| ends.iter().filter(|end| is_level(&ends[best], end)).count());
        Found {
            optima: order.iter().map(|&number| searcher.optimum(&ends[number])).collect(),
            costs,
            hits,
            // Slow searches that stopped short of each other can agree once the best is finished.
            settled: settled || hits >= 8,
            first,
            evaluations: explored + searcher.objective.evaluations() - before,
        }
    }
}

fn evaluate(searcher: &mut Searcher) -> Found {
    let mut x = Starts::new(searcher.problem, &searcher.coordinates).plain();
    (0..x.len()).filter(|&i| !searcher.problem.start[i].is_nan()).for_each(|i| searcher.objective.release(i));
    let cost = searcher.objective.cost(&mut x);
    Found::only(searcher, &End { x, cost, converged: true, ..End::default() }, First::Doubted)
}

/// As good as each other, and less than a standard error apart.
fn is_same(finished: &End, curvature: &[f64], other: &End) -> bool {
    let gap: Vec<f64> = finished.x.iter().zip(&other.x).map(|(a, b)| a - b).collect();
    let distance: f64 = curvature.chunks_exact(gap.len()).zip(&gap).map(|(row, g)| g * dot(row, &gap)).sum();
    is_level(finished, other) && distance < 0.25
}
