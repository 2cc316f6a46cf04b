//! The profiles of several quantities, each side a task.

use std::sync::OnceLock;

use itertools::Itertools;

use super::path::Sample;
use super::request::{Detail, ProfileRequest};
use super::side::{Side, follow};
use super::summary::Profile;
use super::survey::Survey;
use crate::infer::fit::{Fit, Information, include, polish};
use crate::infer::likelihood::{Expense, Quantity};
use crate::numeric::ordered;
use crate::work::{Error, Result, Work, rule};

/// Each better optimum starts the profiles again; this many in a row suggest that there is no best one.
const MOST_RESTARTS: usize = 25;
/// Of the parameters that belong to one block of rows, those that outline a region.
const MOST_OWN: usize = 40;

/// A profile that finds a better optimum makes it the fit's best, and all begin again. `preview` sees those that
/// are finished.
pub fn profiles(
    fit: &mut Fit,
    requests: &[ProfileRequest],
    work: &Work,
    preview: &(dyn Fn(&Fit, &[Profile]) + Sync),
) -> Result<Vec<Profile>> {
    if requests.is_empty() {
        return Ok(Vec::new());
    }
    let top = requests.iter().flat_map(|request| request.thresholds).copied().fold(0.0, f64::max);
    for restart in 0..MOST_RESTARTS {
        let landmarks = landmarks(fit, requests, top, &work.part(restart).part(0))?;
        let (current, survey) = (&*fit, Survey::new(fit, top, &work.cancel)?);
        let summarise = |sides: &[Side]| -> Vec<Profile> {
            let pairs = requests.iter().zip(sides.as_chunks::<2>().0);
            pairs.map(|(request, pair)| Profile::of(current, request, pair)).collect()
        };
        let finished: Vec<OnceLock<Side>> = (0..2 * requests.len()).map(|_| OnceLock::new()).collect();
        let is_watched = !work.is_task() && current.problem.expense() > Expense::Formula;
        let sides = work.part(restart).round("sides", finished.len(), |k, task| {
            // Only the first side that finds a better optimum counts, so those after it need not run.
            if finished[..k].iter().filter_map(OnceLock::get).any(|side| side.better.is_some()) {
                return Ok(None);
            }
            let side = follow(current, &requests[k / 2], k % 2 == 1, &landmarks, &survey, task)?;
            finished[k].get_or_init(|| side.clone());
            let sound = finished.iter().map_while(|side| side.get().filter(|side| is_watched && side.better.is_none()));
            if sound.clone().count() > (k | 1) {
                preview(current, &summarise(&Vec::from_iter(sound.cloned())));
            }
            Ok(Some(side))
        })?;
        let sides: Vec<Side> = sides.into_iter().flatten().collect();
        let Some(better) = sides.iter().find_map(|side| side.better.as_ref()) else { return Ok(summarise(&sides)) };
        let better = polish(&fit.problem, better, &work.cancel)?;
        tracing::debug!(gain = fit.best().cost - better.cost, "a profile found a better optimum");
        include(&mut fit.optima, better);
    }
    Err(Error::new(
        "the profiles keep finding better optima, so the likelihood may have no maximum: bound the parameters",
    ))
}

/// Where the data hardly pin down a parameter, a computed quantity can take values that no path from the estimate
/// leads to. The points along the parameters' own profiles show them. For a formula they are cheap enough to
/// find always. The highest come first.
fn landmarks(fit: &mut Fit, requests: &[ProfileRequest], top: f64, work: &Work) -> Result<Vec<Sample>> {
    if requests.iter().all(|request| request.quantity.coordinate().is_some()) {
        return Ok(Vec::new());
    }
    let information = fit.information(&work.cancel)?;
    let is_worthwhile = fit.problem.expense() == Expense::Formula || fit.loose(&information).next().is_some();
    let samples = if is_worthwhile && rule("cover-parameter-profiles") {
        outline(fit, &information, &[top], work)?
    } else {
        Vec::new()
    };
    Ok(samples.into_iter().sorted_by_cached_key(|each| ordered(-each.deviance)).collect())
}

/// The points under the last threshold along the parameters' profiles, which show the region where it is no ellipsoid.
/// Of many levels, only those count that the data pin down least.
pub fn outline(fit: &mut Fit, information: &Information, thresholds: &[f64], work: &Work) -> Result<Vec<Sample>> {
    let (x, problem) = (fit.position(), &fit.problem);
    let (mut own, shared): (Vec<usize>, Vec<usize>) =
        problem.of_means().partition(|&i| information.axes.is_in_block(i));
    let tightness = |&i: &usize| problem.coordinates[i].magnitude(x[i]) / information.reach_of(i);
    own.sort_by_cached_key(|each| ordered(tightness(each)));
    own.truncate(MOST_OWN);
    let samples =
        profiles_of(fit, [shared, own].concat(), thresholds, &[], work)?.into_iter().flat_map(|each| each.1.samples);
    Ok(samples.filter(|sample| thresholds.last().is_some_and(|&top| sample.deviance <= top)).collect())
}

/// Of every parameter but those of the noise, each with its index, and at the values of `grids` too if there are any.
pub fn parameter_profiles(
    fit: &mut Fit,
    thresholds: &[f64],
    grids: &[Vec<f64>],
    work: &Work,
) -> Result<Vec<(usize, Profile)>> {
    let all = fit.problem.of_means().collect();
    profiles_of(fit, all, thresholds, grids, work)
}

fn profiles_of(
    fit: &mut Fit,
    moving: Vec<usize>,
    thresholds: &[f64],
    grids: &[Vec<f64>],
    work: &Work,
) -> Result<Vec<(usize, Profile)>> {
    let quantities = Quantity::parameters(&fit.problem, moving.clone());
    let grid = |k: usize| grids.get(k).map_or(&[][..], Vec::as_slice);
    let request = |(k, quantity)| ProfileRequest { quantity, thresholds, grid: grid(k), detail: Detail::Ends };
    let requests: Vec<ProfileRequest> = quantities.iter().enumerate().map(request).collect();
    Ok(moving.into_iter().zip(profiles(fit, &requests, work, &|_, _| ())?).collect())
}
