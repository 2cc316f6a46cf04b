//! Lattices over the [rugged](crate::infer::likelihood::Problem::rugged) parameters, such as change points, lags, the places
//! of peaks and frequencies. No gradient leads from one of their valleys to the next.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;

use super::constrained::ConstrainedFit;
use super::lattice::{Lattice, LatticeOptions, Plan};
use super::places::Places;
use crate::infer::fit::Fit;
use crate::infer::likelihood::{Quantity, declared_name};
use crate::work::{Cancel, Result, options, rule};

options! {
    /// Which lattices there are, and their sizes.
    SurveyOptions {
        /// Up to so many rugged parameters are surveyed for every quantity. Of more, those of a `per` level only for a
        /// quantity that reads the level.
        few: usize = 4,
        /// The most levels for one quantity.
        levels: usize = 16,
        /// The most axes of a lattice, and the most lattices that have several.
        joint: [usize; 2] = [3, 30],
        /// The most fits for one lattice, by the expense of the model. Those with several axes share three times as many.
        fits: [usize; 3] = [4000, 400, 100],
        /// The most rows times fits, and the fewest fits that this may leave.
        budget: [usize; 2] = [10_000_000, 300],
        /// A smooth parameter is probed at these multiples of the half-width of its Wald interval.
        probes: [f64; 2] = [1.6, 3.2],
        /// How far above the threshold the first must be. For a parabola at a level of 95% it is 6.
        clear: f64 = 3.0,
    }
}

const OPTIONS: SurveyOptions = SurveyOptions::DEFAULT;

/// The valleys of one fit under a deviance, for its profiles and bands to start from.
pub struct Survey<'a> {
    fit: &'a Fit,
    top: f64,
    kinks: Vec<usize>,
    /// Those that serve every quantity.
    common: Vec<Arc<Lattice>>,
    /// With the other rugged parameters.
    levels: Vec<Level>,
}

/// The free parameters of one `per` level.
struct Level {
    all: Vec<usize>,
    rugged: Vec<usize>,
}

impl<'a> Survey<'a> {
    pub fn new(fit: &'a Fit, top: f64, cancel: &Cancel) -> Result<Self> {
        let (problem, mut rugged, mut levels) = (&fit.problem, fit.problem.rugged(), Vec::new());
        if rugged.len() > OPTIONS.few {
            let level = |&i: &usize| problem.name(i).trim_start_matches(declared_name(problem.name(i)));
            let own =
                (0..problem.free.len()).filter(|i| !level(i).is_empty()).sorted_by_cached_key(level).collect_vec();
            let among = |all: &[usize]| all.iter().copied().filter(|i| rugged.binary_search(i).is_ok()).collect_vec();
            levels = own
                .chunk_by(|a, b| level(a) == level(b))
                .map(|all| Level { all: all.to_vec(), rugged: among(all) })
                .collect();
            rugged.retain(|i| level(i).is_empty());
        }
        let mut survey = Survey { fit, top, kinks: problem.kinks(), common: Vec::new(), levels };
        survey.common = survey.over(&rugged, cancel)?;
        Ok(survey)
    }

    /// For a quantity that `reads` some of the free parameters.
    pub fn lattices(&self, reads: impl Fn(usize) -> bool, cancel: &Cancel) -> Result<Vec<Arc<Lattice>>> {
        let mut lattices = self.common.clone();
        for level in self.levels.iter().filter(|level| level.all.iter().any(|&i| reads(i))).take(OPTIONS.levels) {
            lattices.extend(self.over(&level.rugged, cancel)?);
        }
        Ok(lattices)
    }

    /// A fine lattice along each of some parameters that is not regular, and coarser ones over their pairs and triples.
    fn over(&self, rugged: &[usize], cancel: &Cancel) -> Result<Vec<Arc<Lattice>>> {
        let (fit, top, [work, fewest]) = (self.fit, self.top, OPTIONS.budget);
        let most = OPTIONS.fits[fit.problem.expense() as usize].min(fewest.max(work / fit.problem.n.max(1)));
        let (mut axes, mut lattices, mut seeds) = (Vec::new(), Vec::new(), Vec::new());
        for &i in rugged.iter().filter(|_| rule("lattice")) {
            let mut constrained = self.holding(&[i], rugged, cancel)?;
            let half_width = top.sqrt() * constrained.information.reach_of(i);
            if self.kinks.contains(&i) || !is_regular(&mut constrained, i, half_width, top) {
                let places = Places::new(fit, &constrained.origin.at.x, i, half_width, cancel);
                let plan = Plan { axes: &[&places], seeds: &fit.positions_under(top), top, most };
                let lattice = Lattice::new(constrained, &plan, &self.kinks);
                let floors = lattice.valleys(lattice.nodes.iter().map(|node| node.deviance));
                seeds.extend(floors.iter().map(|node| node.x.clone()));
                lattices.push(Arc::new(lattice));
                axes.push(places);
            }
        }
        seeds.extend(fit.positions_under(top));
        // A jump that is in several comparisons has more places, and comes before those whose gaps it moves.
        axes.sort_by_cached_key(|axis| Reverse(axis.count()));
        let joint = (2..=OPTIONS.joint[0]).flat_map(|size| axes.iter().combinations(size)).take(OPTIONS.joint[1]);
        let joint = joint.filter(|_| rule("joint-lattice")).collect_vec();
        for axes in &joint {
            let constrained = self.holding(&axes.iter().map(|axis| axis.index).collect_vec(), rugged, cancel)?;
            let plan = Plan { axes, seeds: &seeds, top, most: most.min(3 * most / joint.len()) };
            lattices.push(Arc::new(Lattice::new(constrained, &plan, &self.kinks)));
        }
        cancel.check()?;
        Ok(lattices)
    }

    /// Holds some of the `rugged` parameters. Those of other levels hardly depend on them, so they stay as they are.
    fn holding(&self, held: &[usize], rugged: &[usize], cancel: &Cancel) -> Result<ConstrainedFit<'a>> {
        let quantities = Quantity::parameters(&self.fit.problem, held.to_vec());
        let mut constrained = ConstrainedFit::new(self.fit, &quantities.iter().collect_vec(), cancel)?;
        let others = self.levels.iter().flat_map(|level| &level.rugged).filter(|i| !rugged.contains(i));
        others.for_each(|&i| constrained.coordinates[i].moves = false);
        Ok(constrained)
    }
}

/// Whether the profile of the smooth parameter `i` rises on both sides, from well above the threshold `top` to a height
/// from which it does not come back.
fn is_regular(constrained: &mut ConstrainedFit, i: usize, half_width: f64, top: f64) -> bool {
    let (estimate, coordinate) = (constrained.origin.held[0], constrained.coordinates[i]);
    let (height, [near, far]) = (LatticeOptions::DEFAULT.height, OPTIONS.probes);
    let mut height_at = |share: f64| {
        let value = Some(estimate + share * half_width).filter(|&value| coordinate.clamp(value) == value);
        value
            .and_then(|value| constrained.scout(&[value], top + height))
            .map_or(f64::INFINITY, |point| point.deviance - top)
    };
    let rises = |side: f64| {
        let first = height_at(side * near);
        first > height || (first > OPTIONS.clear && height_at(side * far) > height)
    };
    half_width < coordinate.upper - coordinate.lower && [-1.0, 1.0].into_iter().all(rises)
}
