//! The parametric bootstrap.

use rand::Rng;
use rand_distr::{ChiSquared, StandardNormal};

use crate::infer::fit::{Fit, MultistartOptions, Optimum, Search, Uncertainty, polish};
use crate::infer::likelihood::{Adjustment, Derivatives, Problem};
use crate::model::{Family, Prior};
use crate::optimise::Order;
use crate::work::{Random, Result, Work};

/// Draws in one task.
const BATCH: usize = 25;
/// Of the fit's optima, how many each refit starts from.
const STARTS: usize = 3;
/// The further starts of a refit where no gradient leaves the estimate, as from the place of a step or a spread of zero.
const FRESH_STARTS: usize = 4;
/// No gradient leaves an estimate whose standard error is this many times its size, unless it is a coefficient's.
const STUCK: f64 = 100.0;
/// An optimum whose deviance is above this will hardly win on simulated data.
const CONTENDER: f64 = 15.0;

/// The estimates from `n` data sets simulated at the fit's own (Efron 1979), less those that could not be fitted.
///
/// Each data set has its own noise level, `σ sqrt(ν / χ²)` around the adjusted `σ`, so that the draws of a linear
/// model follow Student's distribution. A prior counts as one more measurement, which is simulated too
/// (Bardsley et al. 2014), so that with a normal prior and normal noise they follow the posterior.
pub fn bootstrap(fit: &Fit, uncertainty: &Uncertainty, n: usize, work: &Work) -> Result<Vec<Optimum>> {
    let (problem, x) = (&fit.problem, fit.position());
    let (starts, levels) = (fit.positions_under(CONTENDER), noise_levels(fit, uncertainty, work)?);
    // Censoring ties the refit of the noise to that of the means.
    let is_censored = problem.is_censored();
    let size = |i: usize| problem.coordinates[i].per_logarithm(x[i]).abs();
    let is_stuck = |i: usize| uncertainty.information.reach_of(i) > STUCK * size(i) && !problem.is_coefficient(i);
    let search = (0..x.len()).any(is_stuck).then_some(Search { starts: Some(FRESH_STARTS), ..Search::default() });
    let refits = work.batches("batches of refits", (n, BATCH), |batch, work| {
        let mut random = work.seed.random();
        let refit = |number: usize| {
            let (mut truth, mut factors) = (uncertainty.adjusted.clone(), Vec::new());
            for Level { members, degrees, power } in &levels {
                let variance = ChiSquared::new(*degrees).map_or(1.0, |chi_square| degrees / random.sample(chi_square));
                let factor = variance.powf(*power);
                members.iter().for_each(|&i| truth = problem.scaled(&truth, i, factor));
                factors.push(factor);
            }
            let truth = problem.values(&problem.position(&problem.values(&truth)));
            let mut simulated = problem.simulated(&truth, &mut random, &work.cancel)?;
            simulate_priors(&mut simulated, &truth, &mut random);
            let optima = starts.iter().take(STARTS).filter_map(|start| polish(&simulated, start, &work.cancel).ok());
            let searched = search
                .and_then(|search| search.run(&simulated, MultistartOptions::ECONOMICAL, &work.part(number)).ok());
            let optima = optima.chain(searched.and_then(|found| found.optima.into_iter().next()));
            // Where the data cannot choose between two optima, the refit stays with the estimate's.
            let mut found = optima.reduce(|kept, other| if other.cost < kept.cost - 1e-6 { other } else { kept });
            // The drawn level and its refit each have the noise's whole uncertainty, and only one of them may count.
            if let Some(Optimum { values, .. }) = &mut found {
                for (Level { members, .. }, factor) in levels.iter().zip(factors) {
                    for p in members.iter().map(|&i| problem.free[i]) {
                        values[p] = if members.len() == 1 && !is_censored { truth[p] } else { values[p] / factor };
                    }
                }
            }
            work.cancel.check().map(|()| found)
        };
        batch.map(refit).collect()
    })?;
    Ok(refits.into_iter().flatten().collect())
}

/// Noise parameters that together scale the noise of some rows.
struct Level {
    members: Vec<usize>,
    /// Of the variance.
    degrees: f64,
    /// They go as this power of the variance: 1/2 for a scale, and -1 for a shape or size.
    power: f64,
}

fn noise_levels(fit: &Fit, uncertainty: &Uncertainty, work: &Work) -> Result<Vec<Level>> {
    let information = fit.problem.fisher_information(&fit.position(), &work.cancel)?.curvature;
    let mut levels: Vec<Vec<usize>> = Vec::new();
    let is_dispersion = |each: &Adjustment| each.leverage < 0.0 && fit.problem.is_dispersion(each.index);
    for each in uncertainty.adjustments.iter().filter(|each| each.leverage > 0.0 || is_dispersion(each)) {
        match levels.iter_mut().find(|level| level.iter().any(|&other| information.get(each.index, other) != 0.0)) {
            Some(level) => level.push(each.index),
            None => levels.push(vec![each.index]),
        }
    }
    // The information about the logarithm of a variance is half its count of rows.
    let level = |members: Vec<usize>| {
        let own = || uncertainty.adjustments.iter().filter(|each| members.contains(&each.index));
        let (mut step, power) = (vec![0.0; information.size()], if own().all(is_dispersion) { -1.0 } else { 0.5 });
        for each in own() {
            step[each.index] = power * if fit.problem.coordinates[each.index].log { 1.0 } else { each.estimate };
        }
        let used = 2.0 * power * own().map(|each| each.leverage).sum::<f64>();
        let degrees = (2.0 * information.quadratic(&step) - used).max(1.0);
        Level { members, degrees, power }
    };
    Ok(levels.into_iter().map(level).collect())
}

/// Puts in each prior's place a normal one with the same information, around a draw from that at the truth.
fn simulate_priors(problem: &mut Problem, truth: &[f64], random: &mut Random) {
    for (&p, coordinate) in problem.free.iter().zip(&problem.coordinates) {
        let parameter = &mut problem.parameters[p];
        let Some(prior) = parameter.prior.take() else { continue };
        let information = prior.expand(truth[p], Order::Expected, &mut Derivatives::default())[2];
        let (centre, stretch) = if coordinate.log { (truth[p].ln(), truth[p]) } else { (truth[p], 1.0) };
        let sd = (information * stretch * stretch).sqrt().recip();
        let arguments = vec![centre + sd * random.sample::<f64, _>(StandardNormal), sd];
        let log_base = coordinate.log.then_some(std::f64::consts::E);
        parameter.prior =
            sd.is_finite().then_some(Prior { family: Family::Normal, arguments, log_base, truncated: None });
    }
}
