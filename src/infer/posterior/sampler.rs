//! Runs chains, segment after segment, until their draws can be trusted or the budget ends.

use rayon::prelude::*;

use super::chain::Chains;
use super::diagnostics::Diagnostics;
use super::draws::{CHAINS, Doubt, Posterior, Tally, Variable};
use super::kernel::State;
use super::modes::{Modes, find, sufficient_accuracy};
use super::propriety;
use super::target::Target;
use super::warm_up::{Caution, warm_up};
use crate::infer::fit::Fit;
use crate::infer::likelihood::Quantity;
use crate::numeric::ordered;
use crate::work::{Error, Result, Work, options, rule};

options! {
    /// When to stop.
    SamplerOptions {
        /// Every R-hat must be under this (Vehtari et al. 2021).
        rhat: f64 = 1.01,
        /// The effective size at which to stop, and the least that makes a given count of draws worth trusting.
        ess: [f64; 2] = [1000.0, 400.0],
        /// Draws of each chain before the first check.
        first: usize = 300,
        /// From one check to the next the chains grow by what the effective size lacks, within these factors.
        growth: [f64; 2] = [1.1, 2.0],
        /// The operations in one segment, about a third of a second's, and its fewest draws.
        segment: (f64, usize) = (5e8, 10),
        /// A segment adds at least this share to its chain, so that a long run has few, each worth a cluster's job.
        segment_share: f64 = 0.25,
        /// The budget ends when both are passed: evaluations of the likelihood, and operations, about a minute's.
        budget: (usize, f64) = (400_000, 4e10),
        /// Chains are thinned to keep under this many draws each, or under this many numbers in all.
        kept: (usize, usize) = (5000, 50_000_000),
        /// The share of transitions that may diverge once steps are split. Before that, one divergence is a restart.
        divergent: f64 = 1e-3,
        /// Transitions that are thrown away so that chains find their shares of several modes.
        settling: usize = 20,
        /// Some chain must visit a mode with this estimated weight.
        matters: f64 = 0.02,
    }
}
const OPTIONS: SamplerOptions = SamplerOptions::DEFAULT;

/// Divergences lead from each to the next.
const CAUTIONS: [Caution; 3] = [
    Caution { acceptance: 0.8, splits: false },
    Caution { acceptance: 0.8, splits: true },
    Caution { acceptance: 0.98, splits: true },
];

/// Whether this share of the budget has gone.
fn is_spent(tally: &Tally, share: f64) -> bool {
    tally.evaluations as f64 > share * OPTIONS.budget.0 as f64 && tally.effort > share * OPTIONS.budget.1
}

/// At least `n` draws if that is given, and else as many as it takes. `preview` sees them after each segment.
///
/// The fit gains any better optimum that the check of its flat priors finds.
pub fn sample(
    fit: &mut Fit,
    derived: &[Quantity],
    n: Option<usize>,
    work: &Work,
    preview: &dyn Fn(&Posterior),
) -> Result<Posterior> {
    propriety::check(fit, work)?;
    let mut target = Target::new(fit, &work.cancel)?;
    let empty = without_draws(&target, derived);
    if n.is_some_and(|n| n.saturating_mul(empty.variables.len()) > 2 * OPTIONS.kept.1) {
        let (columns, most) = (empty.variables.len(), 2 * OPTIONS.kept.1);
        return Err(Error::new(format!("`n` times the {columns} variables may be {most} at most")));
    }
    let Modes { mut modes, are_too_many } = find(fit, &target, work)?;
    target.accuracy = sufficient_accuracy(&target, &modes, work);
    let (mut spent, mut restarts) = (Tally::default(), 0);
    loop {
        let (caution, work) = (CAUTIONS[restarts], &work.part(restarts));
        let states = warm_up(&target, &mut modes, caution, (&mut spent, &|spent| is_spent(spent, 0.3)), work)?;
        let chains =
            Chains { target: &target, modes: &modes, splits: caution.splits, derived: (&fit.problem, derived) };
        let posterior = Posterior { modes: vec![0.0; modes.len()], ..empty.clone() };
        let mut run = Run { chains, states, posterior, spent, n, segments: 0 };
        let is_finished = run.until_done(restarts + 1 == CAUTIONS.len(), work, preview)?;
        (spent, restarts) = (run.spent, restarts + 1);
        if is_finished {
            run.posterior.doubts.extend(are_too_many.then_some(Doubt::TooManyModes));
            return Ok(run.finish());
        }
    }
}

fn without_draws(target: &Target, derived: &[Quantity]) -> Posterior {
    let free = |i: usize| Variable {
        parameter: (i < target.declared()).then_some(i),
        is_effect: i >= target.declared(),
        ..Variable::new(target.problem.name(i), target.problem.coordinates[i].log)
    };
    let derived = derived.iter().map(|quantity| Variable::new(&quantity.name, quantity.log));
    Posterior {
        variables: (0..target.coordinates.len()).map(free).chain(derived).collect(),
        loglik: Variable::new("loglik", false),
        logprior: Variable::new("logprior", false),
        thinning: 1,
        modes: Vec::new(),
        tally: Tally::default(),
        evaluations: 0,
        doubts: Vec::new(),
    }
}

/// The chains after one warm-up.
struct Run<'a> {
    chains: Chains<'a>,
    states: Vec<State>,
    /// Its `modes` are counts until it is finished.
    posterior: Posterior,
    spent: Tally,
    n: Option<usize>,
    segments: usize,
}

impl Run<'_> {
    /// False if divergences call for a restart, which they cannot if this run `is_last`.
    fn until_done(&mut self, is_last: bool, work: &Work, preview: &dyn Fn(&Posterior)) -> Result<bool> {
        if self.chains.modes.len() > 1 {
            let settle =
                |chain: usize, work: &Work| self.chains.segment(&self.states[chain], 1, OPTIONS.settling, work);
            self.states =
                work.round("chains settling", CHAINS, settle)?.into_iter().map(|segment| segment.end).collect();
        }
        let longest =
            OPTIONS.kept.0.min(OPTIONS.kept.1 / CHAINS / self.posterior.variables.len()).max(2 * OPTIONS.first);
        let mut goal = self.n.map_or(OPTIONS.first, |n| n.div_ceil(CHAINS));
        loop {
            let per_draw = self.spent.effort / self.spent.transitions as f64 * self.posterior.thinning as f64;
            let share = (OPTIONS.segment_share * self.posterior.length() as f64) as usize;
            let count = ((OPTIONS.segment.0 / per_draw) as usize).max(OPTIONS.segment.1).max(share);
            self.extend(count.min(goal - self.posterior.length()), work)?;
            let can_restart = !is_last && !is_spent(&self.spent, 0.7);
            if self.diverges(goal) && can_restart && rule("restart-after-divergences") {
                return Ok(false);
            }
            preview(&self.posterior);
            let is_over = self.n.is_none() && is_spent(&self.spent, 1.0);
            if self.posterior.length() < goal && !is_over {
                continue;
            }
            let lack = self.check();
            tracing::debug!(draws = self.posterior.length(), lack, self.spent.evaluations, doubts = ?self.posterior.doubts, "chains");
            let can_mend = self.posterior.doubts.iter().any(|doubt| *doubt != Doubt::Divergences);
            if !can_mend || is_over || self.n.is_some() {
                return Ok(true);
            }
            goal = (goal as f64 * (1.05 * lack).clamp(OPTIONS.growth[0], OPTIONS.growth[1])) as usize;
            if goal > longest {
                for chain in self.posterior.columns().flat_map(|column| &mut column.chains) {
                    *chain = chain.iter().copied().skip(1).step_by(2).collect();
                }
                (goal, self.posterior.thinning) = (goal.div_ceil(2), 2 * self.posterior.thinning);
            }
        }
    }

    /// Adds a segment to each chain.
    fn extend(&mut self, count: usize, work: &Work) -> Result<()> {
        let Run { chains, states, posterior, spent, segments, .. } = self;
        let thinning = posterior.thinning;
        let task = |chain: usize, work: &Work| chains.segment(&states[chain], count, thinning, work);
        for (chain, segment) in work.part(*segments).round("chains", CHAINS, task)?.into_iter().enumerate() {
            for row in &segment.rows {
                posterior.columns().zip(row).for_each(|(column, &value)| column.chains[chain].push(value));
            }
            segment.modes.iter().for_each(|&k| posterior.modes[k] += thinning as f64);
            posterior.tally += segment.tally;
            *spent += segment.tally;
            states[chain] = segment.end;
        }
        *segments += 1;
        Ok(())
    }

    /// Whether more have diverged than may in chains of that length.
    fn diverges(&self, length: usize) -> bool {
        let transitions = (CHAINS * length * self.posterior.thinning) as f64;
        let allowed = if self.chains.splits { OPTIONS.divergent * transitions } else { 0.0 };
        self.posterior.tally.divergences as f64 > allowed
    }

    /// Renews the diagnostics and the doubts. Returns the factor by which the chains seem too short.
    fn check(&mut self) -> f64 {
        let (diverges, posterior) = (self.diverges(self.posterior.length()), &mut self.posterior);
        posterior.variables.par_iter_mut().for_each(|own| own.diagnostics = Diagnostics::of(&own.chains));
        let wanted = OPTIONS.ess[usize::from(self.n.is_some())];
        let ((unmixed, rhat), (scarce, lack)) = (posterior.worst(|d| d.rhat), posterior.worst(|d| wanted / d.ess()));
        let weights = self.chains.modes.iter().map(|mode| mode.log_weight.exp()).zip(&posterior.modes);
        let missed = weights.filter(|(weight, visits)| *weight > OPTIONS.matters && **visits == 0.0).map(|pair| pair.0);
        let doubts = [
            diverges.then_some(Doubt::Divergences),
            (rhat >= OPTIONS.rhat && rhat.is_finite()).then_some(Doubt::Disagreement(unmixed)),
            missed.reduce(f64::max).map(Doubt::MissedMode),
            (lack > 1.0).then_some(Doubt::FewDraws(scarce, wanted)),
        ];
        posterior.doubts = doubts.into_iter().flatten().collect();
        lack.max((rhat - 1.0) / (OPTIONS.rhat - 1.0))
    }

    fn finish(self) -> Posterior {
        let Posterior { modes, tally, .. } = &self.posterior;
        let mut modes: Vec<f64> = modes.iter().map(|visits| visits / tally.transitions as f64).collect();
        modes.sort_by_cached_key(|mode| ordered(-mode));
        Posterior { modes, evaluations: self.spent.evaluations, ..self.posterior }
    }
}
