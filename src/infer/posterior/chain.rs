//! One segment of one chain, which is a task.

use rand::Rng;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use super::draws::Tally;
use super::kernel::{Kernel, Mode, State};
use super::nuts::NutsOptions;
use super::target::Target;
use crate::infer::likelihood::{Problem, Quantity};
use crate::optimise::Accuracy;
use crate::work::{Result, Work, options};

options! {
    /// One draw.
    ChainOptions {
        /// A trajectory doubles at most this often.
        depth: u64 = 10,
        /// Each step is scaled by a random factor in this range, so that trajectories do not fall into a period.
        jitter: [f64; 2] = [0.85, 1.15],
        /// Jumps tried after each trajectory, with one mode and with more. Each costs less than one gradient.
        jumps: [usize; 2] = [1, 3],
        /// The most hops of rugged effects after each trajectory.
        hops: usize = 16,
    }
}
const OPTIONS: ChainOptions = ChainOptions::DEFAULT;

/// All that the chains share.
#[derive(Clone, Copy)]
pub struct Chains<'a> {
    pub target: &'a Target,
    pub modes: &'a [Mode],
    pub splits: bool,
    /// The fit's problem, and its derived quantities.
    pub derived: (&'a Problem, &'a [Quantity]),
}

#[derive(Serialize, Deserialize)]
pub struct Segment {
    /// For each draw: the free parameters and any effects, the derived quantities, the log-likelihood and the log prior.
    pub rows: Vec<Vec<f64>>,
    /// The mode of each.
    pub modes: Vec<usize>,
    pub end: State,
    pub tally: Tally,
}

impl Chains<'_> {
    /// `count` draws, each after `thinning` transitions.
    pub fn segment(&self, from: &State, count: usize, thinning: usize, work: &Work) -> Result<Segment> {
        let (Chains { target, modes, splits, derived: (fitted, derived) }, cancel) = (*self, &work.cancel);
        let problem = &target.problem;
        let mut kernel = Kernel::new(target, modes, work);
        let mut joint = target.hierarchy.as_ref().map(|hierarchy| hierarchy.joint(problem, cancel));
        let mut likelihood = problem.data_likelihood(cancel);
        let mut readers: Vec<_> = derived.iter().map(|quantity| quantity.function(fitted, cancel)).collect();
        let (mut k, mut point) = (from.mode, kernel.begin(from.mode, Some(&from.u))?);
        let (mut rows, mut visited) = (Vec::new(), Vec::new());
        for transition in 1..=count * thinning {
            let step = modes[k].step * kernel.random.random_range(OPTIONS.jitter[0]..OPTIONS.jitter[1]);
            let options = NutsOptions { step, acceptance: None, depth: OPTIONS.depth, splits };
            point = kernel.nuts(k, &point, 1, options)?.draws.swap_remove(0).0;
            (0..OPTIONS.jumps[usize::from(modes.len() > 1)]).for_each(|_| kernel.jump(&mut k, &mut point));
            for &hop in target.hops.choose_multiple(&mut kernel.random, OPTIONS.hops) {
                kernel.hop(&mut k, &mut point, hop);
            }
            if transition % thinning != 0 {
                continue;
            }
            let x = target.position(&modes[k].metric.point(&point.z));
            let x = joint.as_mut().and_then(|joint| joint.effects(&x, false).ok()).map_or(x, |effects| effects.x);
            let mut row: Vec<f64> = x.iter().enumerate().map(|(i, &x)| problem.own(i, x)).collect();
            let read = readers.iter_mut().map(|reader| reader(&x[..target.declared()], None));
            row.extend(derived.iter().zip(read).map(|(quantity, value)| quantity.own(fitted, value)));
            row.extend([-likelihood.cost(&x, Accuracy::Full), problem.logprior(&problem.values(&x))]);
            rows.push(row);
            visited.push(k);
        }
        let end = State { mode: k, u: modes[k].metric.point(&point.z) };
        Ok(Segment { rows, modes: visited, end, tally: kernel.tally() })
    }
}
