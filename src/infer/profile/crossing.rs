//! Where a path crosses a threshold.

use super::continuation::Continuation;
use super::path::{Sample, between};
use super::point::Point;
use crate::numeric::bisect;
use crate::work::rule;

/// Attempts within which the crossing of a smooth valley is found.
const SMOOTH: usize = 6;

/// The share of the way between two samples at which the Hermite cubic crosses a deviance that lies between theirs.
fn crossing(a: &Sample, b: &Sample, deviance: f64) -> f64 {
    let [near, far] = bisect(0.0, 1.0, 24, |share| (between(a, b, share) < deviance) == (a.deviance < deviance));
    near.midpoint(far)
}

impl Continuation<'_> {
    /// Adds the crossings between two points of a path, and then the second. False if one could not be found.
    pub fn fill_in(&mut self, from: &Point, to: &Point, samples: &mut Vec<Sample>) -> bool {
        let (thresholds, rises) = (self.thresholds, to.deviance > from.deviance);
        let (inside, outside) = if rises { (from, to) } else { (to, from) };
        for k in 0..thresholds.len() {
            let threshold = thresholds[if rises { k } else { thresholds.len() - 1 - k }];
            if (inside.deviance..outside.deviance).contains(&threshold) {
                let Some((sample, point)) = self.find_crossing(inside, outside, threshold) else { return false };
                samples.push(sample);
                self.met.ends.extend(rises.then_some(point));
            }
        }
        samples.push(to.into());
        true
    }

    /// Root finding on the Hermite cubic, safeguarded by bisection. Returns the crossing, and the optimum that other
    /// starts would have to beat to move it.
    fn find_crossing(&mut self, inside: &Point, outside: &Point, threshold: f64) -> Option<(Sample, Point)> {
        let (mut inside, mut outside) = (inside.clone(), outside.clone());
        for attempt in 0..100 {
            let (a, b) = (Sample::from(&inside), Sample::from(&outside));
            if (b.value - a.value).abs() <= self.resolution(a.value) {
                // The deviance jumps over the threshold, unless a sketch has misplaced a point.
                if self.met.is_sketched {
                    let [below, above] = [&inside, &outside].map(|point| self.step(point, point.held[0]));
                    (below?.deviance <= threshold && above?.deviance > threshold).then_some(())?;
                }
                return Some((Sample { deviance: threshold, ..a }, Point { deviance: threshold, ..outside }));
            }
            // A smooth crossing is found sooner. The two points may lie in different valleys, the outer in the higher.
            if attempt % SMOOTH == SMOOTH - 1 && rule("slip-at-a-crossing") {
                self.met.slips.extend(self.constrained.rival(&outside, &a.x).map(|lower| lower.at.x));
            }
            let share = if attempt > 2 && attempt % 2 == 1 { 0.5 } else { crossing(&a, &b, threshold) };
            let target = a.value + share * (b.value - a.value);
            inside.secant = Some(inside.secant_to(&outside));
            let next = self.step(&inside, target).or_else(|| self.step(&outside, target))?;
            let (miss, secant) = (threshold - next.deviance, (b.deviance - a.deviance) / (b.value - a.value));
            let is_smooth = (0.2..5.0).contains(&(next.slopes[0] / secant));
            if miss.abs() < if is_smooth { self.options.miss * threshold } else { 1e-5 } + 4.0 * next.at.noise {
                let value = next.held[0] + if is_smooth { miss / next.slopes[0] } else { 0.0 };
                let value = value.clamp(a.value.min(b.value), a.value.max(b.value));
                return Some((Sample { value, deviance: threshold, ..Sample::from(&next) }, next));
            }
            if miss > 0.0 { inside = next } else { outside = next }
        }
        None
    }
}
