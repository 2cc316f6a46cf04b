//! Scans along [rugged](crate::infer::likelihood::Problem::rugged) parameters, such as a change point, a lag, a peak's place or a frequency. No
//! gradient leads from one of their valleys to the next.

use itertools::Itertools;

use super::constrained::{ConstrainedFit, Corrector};
use super::path::SAME;
use super::point::Point;
use crate::infer::fit::{Fit, Information, scanned_range};
use crate::numeric::{min_max, ordered, replaced};
use crate::work::{Cancel, options};

options! {
    /// How far and how finely a scan goes.
    ScanOptions {
        /// A scan ends this far above the threshold. From a height `h`, the deviance of a change point comes back down with
        /// a chance of about `exp(-h / 2)` (Hinkley 1970).
        height: f64 = 14.0,
        /// The times that its length may double on the way there.
        doublings: usize = 30,
        /// Without kinks, a profile that gets there within so many has a single valley.
        steady: usize = 2,
        /// So has a region that is narrower than this, in standard errors.
        regular: f64 = 5.0,
        /// Its step, in standard errors. A jump has none, and gets the most steps.
        step: f64 = 0.2,
        /// The most steps beyond an end.
        beyond: usize = 200,
        /// A line goes no further past the rows than this share of their span: the region may run on for many magnitudes.
        margin: f64 = 0.1,
        /// Where the rows give no span, it goes no further from the estimate than so many standard errors.
        reach: f64 = 30.0,
        /// The most places across the region.
        across: usize = 150,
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

/// Points under the deviance `top`, between the `end` of the profile of parameter `i` and a `limit`; the outermost first.
pub fn beyond(constrained: &mut ConstrainedFit, i: usize, [end, limit]: [f64; 2], top: f64) -> Vec<Point> {
    let (origin, ceiling) = (constrained.origin.clone(), top + OPTIONS.height);
    let (corrector, direction) = (Corrector { sketches: false, scouts: Some(ceiling) }, (limit - end).signum());
    let mut distance = (end - origin.held[0]).abs().max(1e-6 * origin.spans[0]);
    let (mut last, mut level) = (end, top);
    for doubling in 0..OPTIONS.doublings {
        distance *= 2.0;
        let value = direction * (direction * origin.held[0] + distance).min(direction * limit);
        let deviance = constrained.step(&origin, &[value], corrector).map_or(f64::INFINITY, |point| point.deviance);
        // Past the last row nothing changes any more.
        if (deviance - level).abs() > SAME {
            (last, level) = (value, deviance);
        }
        if deviance > ceiling && doubling < OPTIONS.steady && !constrained.fit.problem.has_kinks() {
            return Vec::new();
        } else if deviance > ceiling || value == limit {
            break;
        }
    }
    let values = grid([last, end], error(&constrained.information, i), OPTIONS.beyond);
    let points = std::iter::once(last).chain(values).filter_map(|value| constrained.step(&origin, &[value], corrector));
    points.filter(|point| point.deviance < top).collect()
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
        let values = grid(ends, error(information, i), OPTIONS.across.div_ceil(irregular.len()));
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
