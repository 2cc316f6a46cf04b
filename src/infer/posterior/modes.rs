//! The modes of the posterior, each with Laplace's approximation.

use itertools::Itertools;
use rand::Rng;
use rand::distr::Open01;

use super::kernel::{Mode, normalise};
use super::metric::Metric;
use super::propriety::{CLOSED, open_ends};
use super::target::{Density, Target};
use crate::infer::fit::Fit;
use crate::infer::likelihood::{Expense, Problem};
use crate::numeric::{dot, normal_draws, ordered, replaced};
use crate::optimise::{Accuracy, Minimiser, Objective, Order, TrustRegionOptions};
use crate::work::{Cancel, Random, Result, Work, options, rule};

options! {
    /// How hard to look for modes.
    ModeOptions {
        /// Random starts in a round, for a formula and for a model that takes a solver.
        starts: [usize; 2] = [64, 12],
        /// Rounds go on while they find modes that matter, up to this many.
        rounds: usize = 6,
        /// The steps after which a search gives up unless it is within `relevant`, and the most steps.
        iterations: [u64; 2] = [40, 500],
        /// No width makes up for a log density that is lower by this, and by one more for each dimension.
        relevant: f64 = 25.0,
        /// NUTS crosses a dip in the log density that is shallower than this, so it does not part two modes.
        dip: f64 = 1.0,
        /// The most modes, since each needs its own warm-up.
        most: usize = 32,
        /// A mode is dropped under this weight, which allows for Laplace's approximation being far out.
        negligible: f64 = 1e-7,
        /// A mode matters from this weight on.
        matters: f64 = 0.01,
        /// One standard deviation along an axis lowers a normal log density by a half. Outside these, the axis is rescaled.
        falls: [f64; 2] = [0.05, 3.0],
        /// The greatest error in the log density for which the solver's coarse tolerance will do.
        coarse_error: f64 = 0.01,
    }
}
const OPTIONS: ModeOptions = ModeOptions::DEFAULT;

pub struct Modes {
    /// The heaviest first; never empty.
    pub modes: Vec<Mode>,
    /// More of them matter than were found or kept.
    pub are_too_many: bool,
}

/// Climbs from the fit's optima and, since the fit sought only the highest, from random starts too.
pub fn find(fit: &Fit, target: &Target, work: &Work) -> Result<Modes> {
    let (problem, cancel) = (&fit.problem, &work.cancel);
    // A parameter without a prior may have infinite mass on a plateau beyond the deviance that was checked.
    let is_open = (0..problem.free.len()).any(|i| open_ends(problem, i).contains(&true));
    let relevant = if is_open { 0.5 * CLOSED } else { OPTIONS.relevant + problem.free.len() as f64 };
    let starts = fit.positions_under(2.0 * relevant);
    let climb = |start: &[f64], highest: f64, work: &Work| Ok(climb(target, start, highest, &work.cancel));
    let mut ends = work.round("optima", starts.len(), |k, work| climb(&starts[k], f64::INFINITY, work))?;
    let (mut density, mut peaks) = (target.density(cancel), Vec::<Peak>::new());
    let (mut lowest, mut has_grown) = (f64::INFINITY, false);
    for round in 0..=OPTIONS.rounds {
        let found = ends.into_iter().flatten().sorted_by_cached_key(|each| ordered(each.0)).collect_vec();
        lowest = found.first().map_or(lowest, |best| best.0.min(lowest));
        let mut greatest_new = f64::NEG_INFINITY;
        for (_, x) in found.iter().filter(|(cost, _)| *cost < lowest + relevant) {
            let u = target.point(x).0;
            let height = density.value(&u);
            if !peaks.iter().any(|peak| peak.includes(&u, height, &mut density))
                && let Some(new) = Peak::at(x, height, &mut density)
            {
                // An earlier search may have stalled on its flank.
                peaks.retain(|old| !new.includes(&old.mode.metric.centre, old.height, &mut density));
                greatest_new = greatest_new.max(new.mode.log_weight);
                peaks.push(new);
            }
            cancel.check()?;
        }
        let heaviest = peaks.iter().map(|peak| peak.mode.log_weight).fold(f64::NEG_INFINITY, f64::max);
        has_grown = round > 0 && greatest_new > heaviest + OPTIONS.matters.ln();
        let goes_on = if round == 0 { target.hierarchy.is_none() && rule("more-modes") } else { has_grown };
        if !goes_on || round == OPTIONS.rounds {
            break;
        }
        let count = OPTIONS.starts[usize::from(problem.expense() > Expense::Formula)];
        let task = |k: usize, work: &Work| {
            climb(&random_start(problem, k.is_multiple_of(2), &mut work.seed.random()), lowest + relevant, work)
        };
        ends = work.part(round).round("starts", count, task)?;
    }
    let mut modes: Vec<Mode> = peaks.into_iter().map(|peak| peak.mode).collect();
    if modes.is_empty() {
        return Err(problem.explain(&fit.position(), cancel));
    }
    normalise(&mut modes, OPTIONS.negligible);
    let dropped: f64 = modes.drain(modes.len().min(OPTIONS.most)..).map(|mode| mode.log_weight.exp()).sum();
    normalise(&mut modes, 0.0);
    tracing::debug!(weights = ?Vec::from_iter(modes.iter().map(|mode| mode.log_weight.exp())), "modes");
    Ok(Modes { modes, are_too_many: has_grown || dropped > OPTIONS.matters })
}

/// Where the density has a local maximum, with minus its logarithm. The search is cut short above the cost `highest`.
fn climb(target: &Target, start: &[f64], highest: f64, cancel: &Cancel) -> Option<(f64, Vec<f64>)> {
    let (mut density, mut minimiser, mut x) =
        (target.density(cancel), Minimiser::default(), target.start(start, cancel).ok()?);
    for (iterations, accuracy) in OPTIONS.iterations.into_iter().zip([Accuracy::Coarse, Accuracy::Full]) {
        let options = TrustRegionOptions { tolerance: 1e-3, iterations, accuracy, ..TrustRegionOptions::DEFAULT };
        minimiser.minimise(&mut density, &target.coordinates, &x, options).ok()?;
        x.clone_from(&minimiser.here().x);
        if minimiser.here().cost > highest {
            return None;
        }
    }
    Some((minimiser.here().cost, x))
}

/// Anywhere that the fit might start, or from the priors where there are any.
fn random_start(problem: &Problem, follows_priors: bool, random: &mut Random) -> Vec<f64> {
    let entry = |i: usize| {
        let (c, share) = (&problem.coordinates[i], random.sample(Open01));
        let prior = problem.parameter(i).prior.as_ref().filter(|_| follows_priors);
        let drawn =
            prior.map(|prior| prior.own(prior.noise().quantile(0, share))).map(|v| if c.log { v.ln() } else { v });
        drawn.filter(|&x| c.lower < x && x < c.upper).unwrap_or_else(|| problem.anywhere(i, random.random(), random))
    };
    (0..problem.free.len()).map(entry).collect()
}

struct Peak {
    mode: Mode,
    /// The log density at its centre.
    height: f64,
}

impl Peak {
    /// The Fisher information gives the axes. It misses what only second derivatives of the model tell, as at the
    /// zero of a square, so each axis is checked against the density itself.
    fn at(x: &[f64], height: f64, density: &mut Density) -> Option<Peak> {
        let target = density.target;
        let mut information = Objective::at(density, x, Order::Expected, Accuracy::Full).ok()?.curvature;
        for (i, coordinate) in target.coordinates.iter().enumerate() {
            if !information.diagonal(i).is_normal() {
                information.add_to_diagonal(i, coordinate.magnitude(x[i]).powi(-2));
            }
        }
        let (centre, jacobians) = target.point(x);
        let mut metric = Metric::from_information(centre, &information, &jacobians)?;
        for axis in (0..x.len()).filter(|&axis| metric.order[axis] < target.declared()).collect_vec() {
            let mut fall = |length: f64| {
                let z = |length: f64| replaced(&vec![0.0; x.len()], axis, length);
                height - density.value(&metric.point(&z(length))).max(density.value(&metric.point(&z(-length))))
            };
            let ([least, most], first) = (OPTIONS.falls, fall(1.0));
            if (least..most).contains(&first) || !rule("measure-axis") {
                continue;
            }
            let mut lengths = (1..200).map(|k| 2_f64.powi(if first < least { k } else { -k }));
            let length = lengths.find(|&length| if first < least { fall(length) > least } else { fall(length) < most });
            metric.stretch(axis, length.unwrap_or(1.0));
        }
        let log_weight = height + metric.log_determinant;
        log_weight.is_finite().then_some(Peak { mode: Mode { metric, log_weight, step: 0.5 }, height })
    }

    /// Whether a point is at this peak, or lower and joined to it by a line without a dip.
    fn includes(&self, u: &[f64], height: f64, density: &mut Density) -> bool {
        const SHARES: [f64; 7] = [0.47, 0.29, 0.71, 0.11, 0.89, 0.03, 0.97];
        let (metric, floor) = (&self.mode.metric, height.min(self.height) - OPTIONS.dip);
        let z = metric.whitened(u);
        let between = |share: &f64| metric.point(&Vec::from_iter(z.iter().map(|z| share * z)));
        let is_lower = height < self.height + OPTIONS.dip;
        is_lower && (dot(&z, &z) < 0.1 || SHARES.iter().all(|share| density.value(&between(share)) > floor))
    }
}

/// The coarse tolerance, if it gives the same density as the fit's at points around each mode.
pub fn sufficient_accuracy(target: &Target, modes: &[Mode], work: &Work) -> Accuracy {
    const POINTS: usize = 6;
    let (mut density, mut random) = (target.density(&work.cancel), work.seed.named("accuracy").random());
    let mut agrees = |metric: &Metric| {
        let x = target.position(&metric.point(&normal_draws(metric.order.len(), &mut random)));
        let Ok(full) = density.likelihood.value(&x) else { return true };
        let mut coarse =
            [Order::Value, Order::Gradient].into_iter().map(|order| density.likelihood.at(&x, order, Accuracy::Coarse));
        coarse.all(|coarse| coarse.is_ok_and(|coarse| (coarse.cost - full.cost).abs() < OPTIONS.coarse_error))
    };
    let is_enough = modes.iter().all(|mode| (0..POINTS).all(|_| agrees(&mode.metric)));
    if is_enough && rule("coarse-sampling") { Accuracy::Coarse } else { Accuracy::Full }
}
