//! Refuses an effect that moves a jump of the model past the rows.
//!
//! The integrand is then a staircase. No rule converges on it, and the mean of the rows' gradients misses all that the
//! steps contribute. The graph cannot tell this from a corner, since `if(t > lag, …)` may be either.

use super::mode::Tree;
use crate::infer::likelihood::problem::Problem;
use crate::numeric::ordered;
use crate::optimise::Defined;
use crate::work::{Cancel, Result};

/// The subjects that are examined, evenly spaced.
const SUBJECTS: usize = 24;
/// The least jump that counts, as a share of the integrand's height.
const HEIGHT: f64 = 0.1;
/// The share of levels that must have one. A jump that few levels can reach hardly moves the estimates.
const SHARE: f64 = 0.2;
/// A change within this many of the population's standard deviations is a jump.
const SUDDEN: f64 = 1e-10;
/// The most bisections along one line.
const BISECTIONS: usize = 400;

impl Tree<'_> {
    /// Whether the integrand jumps as one of a unit's effects leaves its present value. This bisects wherever the
    /// integrand changes most, until it changes little everywhere or much in no distance.
    fn jumps(&mut self, unit: usize, effect: usize) -> Defined<bool> {
        let (scores, direction) = (self.scores(unit), self.direction(unit, effect));
        let mut points = Vec::new();
        for along in [-3.0, -1.0, 0.0, 1.0, 3.0] {
            points.push((along, self.cost_beside(unit, &scores, along * &direction)?));
        }
        let mut is_sudden = false;
        for _ in 0..BISECTIONS {
            let least = points.iter().fold(f64::INFINITY, |least, point| least.min(point.1));
            let change = |k: usize| ((least - points[k].1).exp() - (least - points[k - 1].1).exp()).abs();
            let steepest = (1..points.len()).max_by_key(|&k| ordered(change(k)));
            let Some(k) = steepest.filter(|&k| change(k) > HEIGHT) else { break };
            let (left, right) = (points[k - 1].0, points[k].0);
            is_sudden = right - left < SUDDEN;
            if is_sudden {
                break;
            }
            let middle = 0.5 * (left + right);
            points.insert(k, (middle, self.cost_beside(unit, &scores, middle * &direction)?));
        }
        self.restore(unit, &scores);
        Ok(is_sudden)
    }
}

impl Problem {
    /// Whether a random effect moves a corner or a jump of the model.
    pub(super) fn moves_kink(&self, effect: usize) -> bool {
        let conditional = self.study.random.as_ref().map(|random| &random.conditional);
        conditional.is_some_and(|study| study.kinks.contains(&(study.model.first_effect() + effect)))
    }

    /// An error if, at these values, the levels' likelihoods jump along one of their effects.
    pub fn check_continuity(&self, values: &[f64], cancel: &Cancel) -> Result<()> {
        let (Some(population), model) = (self.population.as_deref(), &self.study.model) else { return Ok(()) };
        for effect in (0..model.effects.len()).filter(|&effect| self.moves_kink(effect)) {
            let mut jumps = Vec::new();
            for subject in population.subjects.iter().step_by(population.subjects.len().div_ceil(SUBJECTS)) {
                let examine = |mut tree: Tree| {
                    tree.go_to_best_mode()?;
                    for (unit, own) in subject.units.iter().enumerate() {
                        tree.enter(unit);
                        if let Some(k) = population.tiers[own.member.tier].effects.iter().position(|&k| k == effect) {
                            jumps.push(f64::from(tree.jumps(unit, k)?));
                        }
                    }
                    Ok(())
                };
                // A subject without a likelihood is reported elsewhere.
                _ = Tree::new((self, population, subject), values, false, cancel).and_then(examine);
            }
            cancel.check()?;
            if crate::numeric::mean(&jumps) >= SHARE {
                let (name, span) = (&model.effects[effect].name, &model.effects[effect].span);
                let message =
                    format!("`{name}` moves a jump of the model past the rows, so it cannot be integrated out");
                let hint = format!(
                    "make the jump a steep rise, such as `expit((t - {name}) / width)` with a width of a third of the rows' spacing"
                );
                return Err(model.fault(message, span).hint(hint).into());
            }
        }
        Ok(())
    }
}
