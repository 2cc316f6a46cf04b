//! Scans along [rugged](crate::infer::likelihood::Problem::rugged) parameters, such as a change point, a lag, a peak's place or a frequency. No
//! gradient leads from one of their valleys to the next.

use itertools::Itertools;

use super::constrained::{ConstrainedFit, Corrector};
use super::path::SAME;
use super::point::Point;
use crate::infer::fit::{Fit, Information, scanned_range};
use crate::infer::likelihood::Role;
use crate::numeric::{min_max, ordered, replaced};
use crate::work::{Cancel, options};

options! {
    /// How far and how finely a scan goes.
    ScanOptions {
        /// A scan ends this far above the threshold. From a height `h`, the deviance of a change point comes back down with
        /// a chance of about `exp(-h / 2)`, as for any likelihood ratio.
        height: f64 = 14.0,
        /// The times that its length may double on the way there.
        doublings: usize = 30,
        /// Without kinks, a region that is narrower than this has a single valley. In standard errors.
        regular: f64 = 5.0,
        /// The step, in standard errors. A jump has none, and gets the most steps.
        step: f64 = 0.2,
        /// The most steps on one side of a profile.
        steps: usize = 200,
        /// A line goes no further past the rows than this share of their span: the region may run on for many magnitudes.
        margin: f64 = 0.1,
        /// Where the rows give no span, it goes no further from the estimate than so many standard errors.
        reach: f64 = 30.0,
        /// The most places across the region.
        places: usize = 150,
        /// Of those, the most that a free search starts from.
        starts: usize = 3,
    }
}

const OPTIONS: ScanOptions = ScanOptions::DEFAULT;

/// The standard error of parameter `i`; 0 for a jump.
fn error(information: &Information, i: usize) -> f64 {
    Some(information.reach_of(i)).filter(|error| error.is_finite()).unwrap_or(0.0)
}

/// The middles of equal steps from one value of a parameter to another.
fn grid([from, to]: [f64; 2], error: f64, most: usize) -> impl Iterator<Item = f64> {
    let steps = (((to - from).abs() / (OPTIONS.step * error)).ceil() as usize).min(most);
    (0..steps).map(move |k| from + (to - from) * (k as f64 + 0.5) / steps as f64)
}

/// The profile of the rugged parameter `i` at even steps past an `end`, at which it has reached the deviance `top`.
/// The outermost point comes first.
pub fn past_end(constrained: &mut ConstrainedFit, i: usize, end: f64, direction: f64, top: f64) -> Vec<Point> {
    let (fit, origin, ceiling) = (constrained.fit, constrained.origin.clone(), top + OPTIONS.height);
    let (corrector, estimate) = (Corrector { sketches: false, scouts: Some(ceiling) }, origin.held[0]);
    let range = match fit.problem.role(i) {
        // Beyond the frequencies that the rows can tell apart lie only aliases.
        Some(Role::Frequency) => scanned_range(fit, i, &constrained.cancel).unwrap_or([end; 2]),
        _ => [constrained.coordinates[i].lower, constrained.coordinates[i].upper],
    };
    let limit = range[usize::from(direction > 0.0)];
    let mut distance = (end - estimate).abs().max(1e-6 * origin.spans[0]);
    let (mut last, mut level, mut is_steady) = (end, top, fit.problem.kinks().is_empty());
    for _ in (0..OPTIONS.doublings).filter(|_| direction * (limit - end) > 0.0) {
        distance *= 2.0;
        let value = direction * (direction * estimate + distance).min(direction * limit);
        let deviance = constrained.step(&origin, &[value], corrector).map_or(f64::INFINITY, |point| point.deviance);
        is_steady &= deviance > level;
        // Past the last row nothing changes any more.
        if (deviance - level).abs() > SAME {
            (last, level) = (value, deviance);
        }
        if deviance > ceiling && is_steady {
            return Vec::new();
        } else if deviance > ceiling || value == limit {
            break;
        }
    }
    // No slope warns of a ridge in the profile of a jump, so the way to the end may have passed over one.
    let error = error(&constrained.information, i);
    let values = grid([last, if error == 0.0 { estimate } else { end }], error, OPTIONS.steps);
    let values = (last != end).then_some(last).into_iter().chain(values);
    values.filter_map(|value| constrained.step(&origin, &[value], corrector)).collect()
}

/// Points whose values of one parameter step across the region. Their other coordinates are those of a landmark.
pub struct Line {
    /// That parameter and all kinks. With these held, the cost is smooth and has one valley.
    pub held: Vec<usize>,
    pub points: Vec<Vec<f64>>,
}

/// Along those of the `rugged` parameters in which the `landmarks` leave room for several valleys.
pub fn lines(
    fit: &Fit,
    information: &Information,
    rugged: &[usize],
    landmarks: &[&[f64]],
    cancel: &Cancel,
) -> Vec<Line> {
    let (kinks, extent) = (fit.problem.kinks(), |i: usize| min_max(landmarks.iter().map(|x| x[i])));
    let is_irregular = |&i: &usize| {
        let ([least, most], error) = (extent(i), error(information, i));
        most - least > if kinks.contains(&i) { 0.0 } else { OPTIONS.regular * error }
    };
    let irregular = rugged.iter().copied().filter(is_irregular).collect_vec();
    let line = |&i: &usize| {
        let [lower, upper] = match scanned_range(fit, i, cancel) {
            Some([first, last]) => [first - OPTIONS.margin * (last - first), last + OPTIONS.margin * (last - first)],
            None => [-1.0, 1.0].map(|side| fit.position()[i] + side * OPTIONS.reach * information.reach_of(i)),
        };
        let ends = extent(i).map(|end| end.max(lower).min(upper));
        let values = grid(ends, error(information, i), OPTIONS.places.div_ceil(irregular.len()));
        let place =
            |value: f64| Some(replaced(landmarks.iter().min_by_key(|x| ordered((x[i] - value).abs()))?, i, value));
        Line { held: kinks.iter().copied().chain([i]).unique().collect(), points: values.filter_map(place).collect() }
    };
    irregular.iter().map(line).collect()
}

/// Of scored points along a line, the lowest few of those that are lower than their neighbours.
pub fn lowest_valleys<T>(line: Vec<(f64, T)>) -> impl Iterator<Item = T> {
    let score = |k: usize| line.get(k).map_or(f64::INFINITY, |each| each.0);
    let is_floor =
        (0..line.len()).map(|k| score(k) < score(k.wrapping_sub(1)) && score(k) <= score(k + 1)).collect_vec();
    let floors = line.into_iter().zip(is_floor).filter_map(|(each, is_floor)| is_floor.then_some(each));
    floors.sorted_by_cached_key(|each| ordered(each.0)).take(OPTIONS.starts).map(|each| each.1)
}
