//! Profile likelihood: how far a quantity can move before the fit, with all else re-optimised, gets worse.

mod held;
mod path;
mod rivals;
mod side;
mod summary;
mod walk;

pub use held::{Holder, Point};
pub use path::{Ending, Sample, between};
pub use summary::{Interval, Limit, Profile, Verdict};

use std::sync::OnceLock;

use super::fit::{Fit, Spread, include, polish};
use super::likelihood::Quantity;
use crate::work::{Error, Result, Work};
use side::{Side, follow};

/// Each better optimum starts the profiles again; this many in a row suggest that there is no best one.
const MOST_RESTARTS: usize = 25;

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
    preview: &(dyn Fn(&Fit, &[Profile]) + Sync),
) -> Result<Vec<Profile>> {
    for restart in 0..MOST_RESTARTS {
        let (part, current) = (work.part(restart), &*fit);
        let summarise = |sides: &[Side]| -> Vec<Profile> {
            requests
                .iter()
                .zip(sides.as_chunks::<2>().0)
                .map(|(request, pair)| Profile::of(current, request, pair))
                .collect()
        };
        let finished: Vec<OnceLock<Side>> = (0..2 * requests.len()).map(|_| OnceLock::new()).collect();
        let task = |k: usize, task: &Work| {
            // Only the first side that finds a better optimum counts, so those after it need not run.
            if finished[..k].iter().filter_map(OnceLock::get).any(|side| side.better.is_some()) {
                return Ok(None);
            }
            let side = follow(current, &requests[k / 2], k % 2 == 1, None, task)?;
            finished[k].get_or_init(|| side.clone());
            if spread == Spread::Alone && current.problem.is_dynamic() {
                let sound = finished.iter().map_while(|side| side.get().filter(|side| side.better.is_none()));
                let sound: Vec<Side> = sound.cloned().collect();
                if (k | 1) < sound.len() {
                    preview(current, &summarise(&sound));
                }
            }
            Ok(Some(side))
        };
        let sides: Vec<Option<Side>> = match spread {
            Spread::Alone => part.round("sides", finished.len(), task)?,
            Spread::AmongMany => (0..finished.len()).map(|k| task(k, &part.part(k))).collect::<Result<_>>()?,
        };
        let sides: Vec<Side> = sides.into_iter().flatten().collect();
        let Some(better) = sides.iter().find_map(|side| side.better.as_ref()) else { return Ok(summarise(&sides)) };
        include(&mut fit.optima, polish(&fit.problem, better, &work.cancel)?);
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
