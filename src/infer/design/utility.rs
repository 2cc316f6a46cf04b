//! The expected information gain of an experiment (Lindley 1956).
//!
//! It is the mean, over draws of the parameters and the measurements, of `log p(y | of) - log p(y)`. Both terms are
//! integrals over the prior: the first over the nuisance parameters, the second over all.

use serde::{Deserialize, Serialize};

use super::belief::{Belief, Draws};
use super::evidence::{OWN_WEIGHT, evidence};
use super::modes::log_multiplicity;
use super::trial::{NormalPrior, Runner, Trial};
use crate::numeric::{log_sum_exp, mean, standard_deviation};
use crate::solve::Experiment;
use crate::work::{Error, Result, Work};

/// The operations in a solve up to which each proposal gets its own.
const AFFORDABLE: usize = 100_000;
/// The solver's tolerance where solves cost more than that.
const COARSE: f64 = 1e-4;
/// The other draws against which each trial's measurements are weighed.
const POOL: usize = 1000;
/// The pool gives `p(y)` where about `exp` of this many of its draws should explain the measurements.
const POOL_MARGIN: f64 = 2.5;
/// For costly solves and for affordable ones: the draws that are searched for other modes, those that are if any has
/// one, and the starts in a row that must find no new one.
const MODE_SEARCH: [[usize; 3]; 2] = [[3, 20, 3], [16, 200, 6]];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Utility {
    /// In nats; `NaN` if the model is undefined at most draws.
    pub value: f64,
    pub stderr: f64,
    /// The draws at which the model is undefined, and why it is at the first.
    pub failed: usize,
    pub fault: Option<String>,
}

pub struct Design<'a> {
    belief: &'a Belief,
    /// Of the uncertain parameters, those to learn and the others, and the belief about the first alone.
    of: &'a [usize],
    nuisance: Vec<usize>,
    marginal: Belief,
    draws: Draws,
    prior: NormalPrior,
    /// Proposals are solved for, rather than taken from a quadratic.
    solves: bool,
}

/// One draw's part in the utility.
struct Gain {
    value: f64,
    /// A control variate: it has mean 0, and tends to undo what the noise did to the value.
    control: f64,
    /// Among the trials.
    index: usize,
    /// `p(y)` came from the pool, which covers every mode, and not from around the draw.
    is_pooled: bool,
}

impl<'a> Design<'a> {
    /// `of` is ascending. The `typical` candidate shows what a solve costs.
    pub fn new(belief: &'a Belief, of: &'a [usize], samples: usize, typical: &Experiment, work: &Work) -> Result<Self> {
        let model = typical.plan().model();
        if let Some(observation) = model.observations.iter().find(|observation| observation.serial.is_some()) {
            let fault = model.fault("`design` cannot take `serial` noise", &observation.span);
            return Err(fault.hint("drop `serial`, and keep the candidates' times a few memories apart").into());
        }
        let draws = belief.draws(samples, work)?;
        let prior = NormalPrior::of(&draws.positions).ok_or_else(|| {
            Error::new("the draws do not vary in every direction: take more `samples`, or `fix` a parameter that others determine")
        })?;
        let mut simulator = typical.simulator(&work.cancel);
        let is_solved =
            draws.positions.iter().take(20).any(|x| simulator.run(&belief.values(x), false, &mut |_| ()).is_ok());
        let (solves, marginal) = (is_solved && simulator.effort() <= AFFORDABLE, belief.marginal(of)?);
        let nuisance = (0..belief.uncertain.len()).filter(|i| !of.contains(i)).collect();
        Ok(Design { belief, of, nuisance, marginal, draws, prior, solves })
    }

    /// All candidates see the same draws and the same noise, so their differences are sharper than their values.
    pub fn utilities(
        &self,
        n: usize,
        candidate: &(dyn Fn(usize) -> Result<Experiment> + Sync),
        work: &Work,
    ) -> Result<Vec<Utility>> {
        work.round("candidates", n, |index, task| {
            self.utility(&candidate(index)?, &Work::new(work.seed, task.cancel.clone()))
        })
    }

    fn utility(&self, experiment: &Experiment, work: &Work) -> Result<Utility> {
        let observations = &experiment.plan().model().observations;
        let mut simulator = experiment.simulator(&work.cancel);
        if !self.solves {
            simulator.set_tolerance(COARSE);
        }
        let Design { belief, ref prior, solves, .. } = *self;
        let mut runner = Runner { belief, prior, solves, observations, simulator, order: Vec::new() };
        let (mut trials, mut fault) = (Vec::new(), None);
        for (draw, x) in self.draws.positions.iter().enumerate() {
            work.cancel.check()?;
            match runner.trial(x, &mut work.seed.named("noise").numbered(draw).random()) {
                Ok(trial) => trials.push((draw, trial)),
                Err(why) => fault = fault.or(Some(why)),
            }
        }
        let mut gains = Vec::new();
        for index in 0..trials.len() {
            work.cancel.check()?;
            gains.extend(self.gain(&mut runner, &trials, index, work));
        }
        let failed = self.draws.positions.len() - gains.len();
        let (value, stderr) = mean_and_error(with_control_variate(&gains));
        let (excess, error) = self.other_modes(&mut runner, &trials, &gains, work)?;
        let (value, stderr) = (value - excess, stderr.hypot(error));
        let (value, stderr) = if failed < gains.len() { (value.max(0.0), stderr) } else { (f64::NAN, f64::NAN) };
        Ok(Utility { value, stderr, failed, fault })
    }

    /// By how much the mean gain is too high for modes that the proposals around each draw miss, and the error of that.
    fn other_modes(
        &self,
        runner: &mut Runner,
        trials: &[(usize, Trial)],
        gains: &[Gain],
        work: &Work,
    ) -> Result<(f64, f64)> {
        let ([first, most, starts], mut excesses) = (MODE_SEARCH[usize::from(self.solves)], Vec::new());
        for gain in gains.iter().take(most) {
            work.cancel.check()?;
            let ((draw, trial), positions) = (&trials[gain.index], &self.draws.positions);
            let mut random = work.seed.named("modes").numbered(*draw).random();
            let mut multiplicity = |block: &[usize]| {
                let others = positions.iter().cycle().skip(draw * starts + 1);
                log_multiplicity(runner, trial, block, others, starts, &mut random)
            };
            let whole = if gain.is_pooled { 0.0 } else { multiplicity(&Vec::from_iter(0..trial.x.len())) };
            excesses.push(whole - if self.nuisance.is_empty() { 0.0 } else { multiplicity(&self.nuisance) });
            if excesses.len() == first && excesses.iter().all(|excess| excess.abs() < 0.01) {
                break;
            }
        }
        Ok(if excesses.len() < 2 { (0.0, 0.0) } else { mean_and_error(excesses) })
    }

    fn gain(&self, runner: &mut Runner, trials: &[(usize, Trial)], index: usize, work: &Work) -> Option<Gain> {
        let (draw, trial) = &trials[index];
        let (x, mut random) = (&trial.x, work.seed.named("proposals").numbered(*draw).random());
        let mut integrate = |block: &[usize]| evidence(runner, trial, block, &|_| true, &mut random);
        let whole = integrate(&Vec::from_iter(0..x.len()))?;
        let (mut given, mut control) = (0.0, whole.control);
        // Where the bounds cut the copula, both integrals lack the same factor.
        let mut cut = self.draws.inside.ln();
        if !self.nuisance.is_empty() {
            let (part, of) = (integrate(&self.nuisance)?, self.of.iter().map(|&i| x[i]).collect::<Vec<_>>());
            given = part.log - self.marginal.log_density(&of);
            control -= part.control;
            cut = 0.0;
        }
        let mut gain = Gain { value: given - (whole.log - cut), control, index, is_pooled: false };
        // Two quadratic approximations largely cancel, which one of them and the pool would not.
        let (size, local) = (POOL.min(trials.len() - 1), whole.log - self.draws.inside.ln());
        if (self.solves || self.nuisance.is_empty()) && local + (size as f64).ln() > POOL_MARGIN {
            let others = trials.iter().cycle().skip(index + 1).take(size);
            let sum = log_sum_exp(others.map(|(_, other)| runner.log_ratio(trial, &other.arguments)));
            gain.value += local - (log_sum_exp([sum, OWN_WEIGHT.ln()]) - (size as f64 + OWN_WEIGHT).ln());
            gain.is_pooled = true;
        }
        (gain.value + control).is_finite().then_some(gain)
    }
}

/// The gains with their control variate. Its weight is fitted, since it is a poor guide on a few counts.
fn with_control_variate(gains: &[Gain]) -> Vec<f64> {
    let sum = |term: fn(&Gain) -> f64| gains.iter().map(term).sum::<f64>();
    let (n, control) = (gains.len() as f64, sum(|gain| gain.control));
    let covariance = sum(|gain| gain.value * gain.control) - sum(|gain| gain.value) * control / n;
    let weight = -covariance / (sum(|gain| gain.control * gain.control) - control * control / n);
    let weight = if weight.is_nan() { 0.0 } else { weight.clamp(0.0, 1.0) };
    gains.iter().map(|gain| gain.value + weight * gain.control).collect()
}

fn mean_and_error(values: Vec<f64>) -> (f64, f64) {
    (mean(&values), standard_deviation(&values) / (values.len() as f64).sqrt())
}
