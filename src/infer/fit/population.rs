//! The search for the maximum of a marginal likelihood, in stages that each cost more than the one before.
//!
//! A fit to the pooled rows, with all the care of a multistart search, proposes starts beside the user's. Laplace's
//! approximation is followed from each, at first on a few subjects, and the true likelihood from the best ends.

use super::conclusion::Found;
use super::local::{LocalSearch, Method};
use super::multistart::Search;
use super::optimum::Optimum;
use super::stopping::MultistartOptions;
use crate::infer::groups::unless_cancelled;
use crate::infer::likelihood::{Expense, Individuals, Integration, Problem};
use crate::model::Family;
use crate::numeric::{difference, sorted};
use crate::optimise::{Accuracy, Coordinate, Evaluation, Minimiser, Stop, TrustRegionOptions};
use crate::work::{Cancel, Result, Work, options};

options! {
    /// Costs are in log-likelihood.
    PopulationOptions {
        /// The subjects on which starts are tried: of a formula, and of a model that has to be solved.
        pilot: [usize; 2] = [200, 24],
        /// The optima of the pooled rows that serve as starts.
        pooled: usize = 3,
        /// Those whose costs are this close tie.
        tie: f64 = 1e-3,
        /// Ends of Laplace's approximation are taken for the same optimum if their costs are this close.
        same: f64 = 0.2,
        /// An end further above the best than this is not followed: on the pilot's subjects, and on all.
        relevant: [f64; 2] = [10.0, 5.0],
        /// The start of a spread on the scale of logarithms or log odds, where the model gives none.
        spread: f64 = 0.3,
        /// A spread that a step of its own size moves the cost by less than this has vanished.
        vanished: f64 = 1e-5,
    }
}

const OPTIONS: PopulationOptions = PopulationOptions::DEFAULT;
/// Long steps would throw a spread onto the plateau near zero.
const STEERING: TrustRegionOptions =
    TrustRegionOptions { tolerance: 0.02, iterations: 60, widest: 2.0, ..TrustRegionOptions::DEFAULT };
/// Quadrature is followed to a fiftieth of a standard error, and a closed form all the way.
const FINISHING: TrustRegionOptions =
    TrustRegionOptions { tolerance: 2e-4, iterations: 100, accuracy: Accuracy::Coarse, ..STEERING };
/// A sixteenth of a standard error, which is about what the lattice itself does to the estimates.
const ON_A_LATTICE: f64 = 2e-3;
const EXACT: TrustRegionOptions = TrustRegionOptions { widest: 2.0, iterations: 300, ..TrustRegionOptions::DEFAULT };

/// What a fit of a population yields beyond its optima.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Variation {
    pub individuals: Individuals,
    /// The parameters that are spreads, and whose best value is zero.
    pub vanished: Vec<usize>,
    /// The pooled rows have an equally good optimum, which was not followed since the user's values chose another.
    pub has_renaming: bool,
}

/// Where a search ended, and how many starts led there.
struct End {
    at: Evaluation,
    converged: bool,
    hits: usize,
}

/// One likelihood, and the searches on it.
struct Stage<'a> {
    problem: &'a Problem,
    integration: Integration,
    cancel: &'a Cancel,
    ends: Vec<End>,
    evaluations: usize,
}

impl<'a> Stage<'a> {
    fn new(problem: &'a Problem, integration: Integration, cancel: &'a Cancel) -> Self {
        Stage { problem, integration, cancel, ends: Vec::new(), evaluations: 0 }
    }

    /// Searches from a point that `hits` starts have led to, and keeps the ends distinct and sorted. Of two that are
    /// equally good the earlier stays first, since the user's start is the first.
    fn search(&mut self, start: &[f64], hits: usize) {
        let mut likelihood = self.problem.integrated(self.integration, self.cancel);
        let mut minimiser = Minimiser::default();
        let is_final = self.integration == Integration::Quadrature;
        minimiser.known = self.ends.first().map(|best| best.at.clone());
        // On a plain scale a spread of exactly 0 is a stationary point, which no search would leave.
        let floor = |(i, &c): (usize, &Coordinate)| match self.problem.is_spread(i) && c.lower == 0.0 && !c.log {
            true => Coordinate { lower: 1e-7 * start[i], ..c },
            false => c,
        };
        let coordinates = Vec::from_iter(self.problem.coordinates.iter().enumerate().map(floor));
        let options = match is_final {
            true if self.problem.takes_lattice() => TrustRegionOptions { tolerance: ON_A_LATTICE, ..FINISHING },
            true => FINISHING,
            false => STEERING,
        };
        let mut stop = minimiser.minimise(&mut *likelihood, &coordinates, start, options);
        if is_final && stop.is_ok_and(|stop| stop != Stop::Joined) && minimiser.here().noise < 1e-7 {
            let further = minimiser.here().x.clone();
            stop = minimiser.minimise(&mut *likelihood, &coordinates, &further, EXACT);
        }
        let (at, evaluations) = (minimiser.here().clone(), likelihood.statistics().evaluations);
        tracing::debug!(?self.integration, at.cost, ?stop, evaluations, effort = likelihood.statistics().effort, ?at.x, "stage");
        self.evaluations += evaluations;
        let is_same = |end: &End| {
            let gap = difference(&end.at.x, &at.x);
            (end.at.cost - at.cost).abs() < OPTIONS.same && end.at.curvature.quadratic(&gap) < 1.0
        };
        match (stop, self.ends.iter().position(is_same)) {
            (Err(_), _) => {}
            (Ok(Stop::Joined), _) => self.ends[0].hits += hits,
            (Ok(_), Some(same)) => self.ends[same].hits += hits,
            (Ok(stop), None) => {
                let margin = if is_final { 1e-3 } else { OPTIONS.same };
                let place = self.ends.iter().position(|end| at.cost < end.at.cost - margin).unwrap_or(self.ends.len());
                self.ends.insert(place, End { at, converged: stop == Stop::Converged, hits });
            }
        }
    }

    /// Goes on from the ends that are near the best.
    fn then(self, problem: &'a Problem, integration: Integration, relevant: f64) -> Stage<'a> {
        let mut next = Stage { evaluations: self.evaluations, ..Stage::new(problem, integration, self.cancel) };
        for end in &self.ends {
            if end.at.cost < self.ends[0].at.cost + relevant || next.ends.is_empty() {
                next.search(&end.at.x, end.hits);
            }
        }
        next
    }
}

impl Search {
    pub(super) fn in_stages(&self, problem: &Problem, work: &Work) -> Result<(Found, Variation)> {
        let (cancel, plain) = (&work.cancel, problem.plain_start());
        let mut has_renaming = false;
        let (ends, starts, evaluations) = if self.method == Method::None || problem.free.is_empty() {
            let at = Evaluation { x: plain.clone(), ..Evaluation::default() };
            (vec![End { at, converged: true, hits: 1 }], Vec::new(), 1)
        } else {
            let few = problem.with_fewer_subjects(OPTIONS.pilot[usize::from(problem.expense() > Expense::Formula)]);
            let pilot = few.as_ref().unwrap_or(problem);
            let (starts, mut stage);
            (starts, has_renaming) = self.population_starts(pilot, work)?;
            stage = Stage::new(pilot, Integration::Laplace, cancel);
            starts.iter().for_each(|start| stage.search(start, 1));
            if few.is_some() {
                stage = stage.then(problem, Integration::Laplace, OPTIONS.relevant[0]);
            }
            let mut stage = stage.then(problem, Integration::Quadrature, OPTIONS.relevant[1]);
            // The approximation may lead to where some subject's true likelihood is undefined, or be so itself.
            for start in &starts {
                if stage.ends.is_empty() {
                    stage.search(start, 1);
                }
            }
            (stage.ends, starts, stage.evaluations)
        };
        cancel.check()?;
        let Some(best) = ends.first() else { return Err(problem.explain(starts.first().unwrap_or(&plain), cancel)) };
        let values = problem.values(&best.at.x);
        problem.check_continuity(&values, cancel)?;
        let individuals = problem.individuals(&values, cancel)?;
        let cost = individuals.cost - problem.logprior(&values);
        // The last rungs change a rival's cost much as they do the best's.
        let optimum =
            |end: &End| Optimum::new(problem, &end.at.x, cost + (end.at.cost - best.at.cost).max(0.0), end.converged);
        let optima = Vec::from_iter(ends.iter().map(optimum));
        let mut costs = sorted(ends.iter().zip(&optima).flat_map(|(end, optimum)| vec![optimum.cost; end.hits]));
        costs.resize(costs.len().max(starts.len()), f64::INFINITY);
        let has_vanished = |&i: &usize| {
            let x = best.at.x[i];
            let influence = best.at.curvature.diagonal(i) * problem.coordinates[i].per_logarithm(x).powi(2);
            problem.is_spread(i)
                && problem.parameter(i).lower == 0.0
                && influence < OPTIONS.vanished
                && starts.iter().all(|start| start[i] != x)
        };
        let vanished = (0..best.at.gradient.len()).filter(has_vanished).map(|i| problem.free[i]).collect();
        let found = Found { optima, costs, hits: best.hits, settled: true, evaluations, alias: None };
        Ok((found, Variation { individuals, vanished, has_renaming }))
    }

    /// The user's values if they are enough, and then the optima of the pooled rows. Also says whether one of those was
    /// left out as a renaming.
    fn population_starts(&self, problem: &Problem, work: &Work) -> Result<(Vec<Vec<f64>>, bool)> {
        let (pooled, mut has_renaming) = (problem.pooled()?, false);
        let is_given = |i: usize| !problem.start[i].is_nan();
        let is_enough = pooled.free.iter().all(|&p| problem.free_index(p).is_none_or(is_given));
        let mut starts = Vec::from_iter(is_enough.then(|| problem.plain_start()));
        if !(is_enough && self.starts == Some(1)) {
            let options = if is_enough { MultistartOptions::SECOND_OPINION } else { MultistartOptions::DEFAULT };
            let found =
                self.multistart(&mut LocalSearch::new(&pooled, self.method, &work.cancel), options, &|| None, work);
            let optima = unless_cancelled(found)?.map(|found| found.optima).unwrap_or_default();
            // Optima that tie are one curve under other names, as when absorption and elimination change places. The
            // first is the nearest to the user's values, which say what the names mean.
            let is_renamed = |k: usize| {
                is_enough && optima[..k].iter().any(|other| (other.cost - optima[k].cost).abs() < OPTIONS.tie)
            };
            has_renaming = optima.len() > 1 && is_renamed(1);
            for k in (0..optima.len()).filter(|&k| !is_renamed(k)).take(self.starts.unwrap_or(OPTIONS.pooled)) {
                let (mut x, found) = (problem.plain_start(), problem.position(&optima[k].values));
                pooled.free.iter().filter_map(|&p| problem.free_index(p)).for_each(|i| x[i] = found[i]);
                starts.push(x);
            }
        }
        if starts.is_empty() {
            starts.push(problem.plain_start());
        }
        starts.iter_mut().for_each(|start| choose_spreads(problem, start, &work.cancel));
        Ok((starts, has_renaming))
    }
}

impl MultistartOptions {
    /// For the pooled rows, where the user has given every start.
    const SECOND_OPINION: Self =
        MultistartOptions { efforts: [4e7, 0.0, 4e7], budget: [32, 4], fewest: [8, 16], ..Self::ECONOMICAL };
}

/// Gives a start to each spread that has none, or has 0. One with units gets the largest power of ten that is not
/// clearly worse than any smaller, since a search recovers from too large a spread more easily.
fn choose_spreads(problem: &Problem, x: &mut [f64], cancel: &Cancel) {
    let mut with_units = Vec::new();
    for i in (0..x.len()).filter(|&i| problem.start[i].is_nan() || problem.own(i, problem.start[i]) == 0.0) {
        match problem.spread_of(i).map(|effect| effect.family) {
            Some(Family::Normal) => {
                x[i] = problem.coordinates[i].at(1e-30);
                with_units.push(i);
            }
            Some(_) => x[i] = problem.coordinates[i].at(OPTIONS.spread),
            None => {}
        }
    }
    let mut likelihood = problem.integrated(Integration::Laplace, cancel);
    for i in with_units {
        // The information about a small spread grows as its fourth power, and says where it begins to matter.
        let (coordinate, tiny) = (&problem.coordinates[i], problem.own(i, x[i]));
        let information = likelihood.fisher_information(x).map_or(0.0, |at| at.curvature.diagonal(i));
        let influence = information * coordinate.per_logarithm(tiny).powi(2);
        let first = Some(0.1 * tiny / influence.powf(0.25)).filter(|first| first.is_normal()).unwrap_or(1e-3);
        let (mut lowest, mut chosen) = (f64::INFINITY, first);
        for spread in (0..8).map(|power| first * 10f64.powi(power)) {
            x[i] = coordinate.at(spread);
            let cost = likelihood.cost(x, Accuracy::Coarse);
            if cost > lowest + 1.0 || cost.is_infinite() {
                break;
            }
            (lowest, chosen) = (lowest.min(cost), spread);
        }
        x[i] = coordinate.at(chosen);
    }
}
