//! Far-apart parameters that explain the same measurements, as two rates that can swap do.

use nalgebra::DVector;

use super::evidence::evidence;
use super::trial::{Runner, Trial};
use crate::numeric::{Arrow, difference, log_sum_exp};
use crate::optimise::{
    Accuracy, Coordinate, Defined, Evaluation, Minimiser, Objective, Order, Stop, TrustRegionOptions, Undefined,
};
use crate::work::Random;

/// In squared standard deviations: a mode that is closer than this lies among the proposals around the first.
const APART: f64 = 30.0;
/// The most searches for one draw, as a multiple of those in a row that must find nothing new.
const MOST_STARTS: usize = 16;
const SEARCH: TrustRegionOptions =
    TrustRegionOptions { tolerance: 1e-2, iterations: 40, ..TrustRegionOptions::DEFAULT };

/// Minus the log-posterior of a trial's measurements, with a normal approximation to the prior.
struct Posterior<'a, 'b> {
    runner: &'a mut Runner<'b>,
    trial: &'a Trial,
}

impl Objective for Posterior<'_, '_> {
    fn evaluate(&mut self, x: &[f64], order: Order, _: Accuracy, into: &mut Evaluation) -> Defined {
        let at = self.runner.retry(x, self.trial).map_err(|_| Undefined::Solution)?;
        let offset = DVector::from_column_slice(x) - &self.runner.prior.mean;
        let pull = &self.runner.prior.precision * &offset;
        *into = Evaluation {
            x: x.to_vec(),
            cost: 0.5 * offset.dot(&pull) - at.loglik(),
            gradient: (pull - at.score).as_slice().to_vec(),
            curvature: Arrow::from_dense(&(at.information + &self.runner.prior.precision)),
            ..Evaluation::default()
        };
        into.checked(order)
    }
}

/// The logarithm of the factor by which other modes raise the evidence around the trial's draw, over the parameters in
/// `block`. They are searched for from `starts`, until `patience` of them in a row, and two more for each other
/// mode, have found nothing new.
pub fn log_multiplicity<'a>(
    runner: &mut Runner,
    trial: &Trial,
    block: &[usize],
    starts: impl Iterator<Item = &'a Vec<f64>>,
    patience: usize,
    random: &mut Random,
) -> f64 {
    let x = &trial.x;
    let coordinates =
        Vec::from_iter((0..x.len()).map(|i| Coordinate { moves: block.contains(&i), ..runner.belief.coordinate(i) }));
    let (mut minimiser, mut modes) = (Minimiser::default(), Vec::<Evaluation>::new());
    let starts =
        starts.map(|start| Vec::from_iter((0..x.len()).map(|i| if coordinates[i].moves { start[i] } else { x[i] })));
    let mut fruitless = 0;
    for start in [x.to_vec()].into_iter().chain(starts.take(MOST_STARTS * patience)) {
        let stop = minimiser.minimise(&mut Posterior { runner, trial }, &coordinates, &start, SEARCH);
        let found = minimiser.here();
        let gap = |known: &Evaluation| difference(&found.x, &known.x);
        let is_apart = |known: &Evaluation| [known, found].iter().all(|at| at.curvature.quadratic(&gap(known)) > APART);
        if stop == Ok(Stop::Converged) && modes.iter().all(is_apart) {
            modes.push(found.clone());
            fruitless = 0;
            continue;
        }
        fruitless += 1;
        if modes.is_empty() || fruitless >= patience + 2 * (modes.len() - 1) {
            break;
        }
    }
    if modes.len() < 2 {
        return 0.0;
    }
    let mut log_evidence = |mode: &Evaluation, within: &dyn Fn(&[f64]) -> bool| {
        let at = runner.retry(&mode.x, trial).ok()?;
        Some(at.loglik() + evidence(runner, &at, block, within, random)?.log)
    };
    let Some(own) = log_evidence(&modes[0], &|_| true) else { return 0.0 };
    // A wide proposal may hit any mode, so each keeps to the positions that are nearest to it.
    let distance = |mode: &Evaluation, x: &[f64]| mode.curvature.quadratic(&difference(x, &mode.x));
    let is_nearest = |mode: &Evaluation, x: &[f64]| modes.iter().all(|other| distance(mode, x) <= distance(other, x));
    let all =
        log_sum_exp(modes.iter().filter_map(|mode| log_evidence(mode, &|x| is_nearest(mode, x))).collect::<Vec<_>>());
    if all.is_finite() { all - own } else { 0.0 }
}
