//! Profile likelihood: how far a quantity can move before the fit, with all else re-optimised, gets worse.

mod held;
mod path;
mod side;
mod summary;
mod walk;

pub use held::{Holder, Point};
pub use path::{Ending, Sample, between};
pub use summary::{Interval, Limit, Profile, Verdict};

use super::fit::{Fit, Spread, include, polish};
use super::likelihood::Quantity;
use crate::work::{Error, Result, Work};
use side::{Side, follow};

/// Each better optimum starts the profiles again; this many in a row suggest that there is no best one.
const MOST_RESTARTS: usize = 25;
/// Quantities in one round, after which a preview is due.
const BATCH: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Enough points to draw.
    Curve,
    /// As few as it takes to find the ends.
    Ends,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub quantity: &'a Quantity,
    /// Deviances, ascending.
    pub thresholds: &'a [f64],
    /// More values to visit, on the quantity's search scale.
    pub grid: &'a [f64],
    pub detail: Detail,
}

/// The profiles of several quantities. One that finds a better optimum makes it the fit's best, and all begin again.
/// `preview` sees those that are finished.
pub fn profiles(
    fit: &mut Fit,
    requests: &[Request],
    spread: Spread,
    work: &Work,
    preview: &dyn Fn(&Fit, &[Profile]),
) -> Result<Vec<Profile>> {
    'again: for restart in 0..MOST_RESTARTS {
        let mut done: Vec<Profile> = Vec::new();
        // The first rounds are small, so that a preview comes soon, where rounds take long enough to matter.
        while done.len() < requests.len() {
            let size = if fit.problem.is_dynamic() { done.len().clamp(2, BATCH) } else { BATCH };
            let batch = &requests[done.len()..requests.len().min(done.len() + size)];
            let (part, current) = (work.part(restart).part(done.len()), &*fit);
            let task = |k: usize, task: &Work| follow(current, &batch[k / 2], k % 2 == 1, None, task);
            let sides: Vec<Side> = match spread {
                Spread::Alone => part.round("sides", 2 * batch.len(), task)?,
                Spread::AmongMany => (0..2 * batch.len()).map(|k| task(k, &part.part(k))).collect::<Result<_>>()?,
            };
            if sides.iter().any(|side| side.better.is_some()) {
                let found = sides.iter().filter_map(|side| side.better.as_ref());
                let optima = found.map(|x| polish(&fit.problem, x, &work.cancel)).collect::<Result<Vec<_>>>()?;
                optima.into_iter().for_each(|optimum| include(&mut fit.optima, optimum));
                continue 'again;
            }
            let pairs = batch.iter().zip(sides.as_chunks::<2>().0);
            done.extend(pairs.map(|(request, sides)| Profile::of(fit, request, sides)));
            if done.len() < requests.len() {
                preview(fit, &done);
            }
        }
        return Ok(done);
    }
    Err(Error::new(
        "the profiles keep finding better optima, so the likelihood may have no maximum: bound the parameters",
    ))
}

/// The profile interval of one quantity for one threshold, with no more points than its ends need. The search
/// for each end starts from that of `neighbour`, such as the same prediction at the time before.
///
/// A better optimum met on the way is an error that says so: the interval would be measured from the wrong place.
pub fn interval(
    fit: &Fit,
    quantity: &Quantity,
    threshold: f64,
    neighbour: Option<&Interval>,
    work: &Work,
) -> Result<Interval> {
    let request = Request { quantity, thresholds: &[threshold], grid: &[], detail: Detail::Ends };
    let side = |k: usize| {
        let warm = neighbour.map(|neighbour| &neighbour.ends[k]).filter(|end| end.is_reached());
        follow(fit, &request, k == 1, warm.map(|end| end.x.as_slice()), &work.part(k))
    };
    let sides = [side(0)?, side(1)?];
    if sides.iter().any(|side| side.better.is_some()) {
        return Err(Error::new(format!(
            "the interval of `{}` leads to a better optimum than the fit's: give the fit more `starts`, or profile it first",
            quantity.name
        )));
    }
    Ok(Profile::of(fit, &request, &sides).intervals.swap_remove(0))
}
