//! The modes of one unit's integrand that no search from the centre reaches.
//!
//! The cost of a wrong period, or of a peak in the wrong place, does not grow with the error: it levels off, with many
//! valleys. So an effect along which the cost levels off on both sides of a mode is scanned across the population.

use nalgebra::DVector;

use super::laplace::Peak;
use super::mode::{Tree, unless_undefined};
use crate::numeric::ordered;
use crate::optimise::Defined;
use crate::work::{options, rule};

options! {
    /// Lengths are in the population's standard deviations, and costs in log-likelihood.
    ScanOptions {
        /// How far to either side of a mode its normal approximation is tested.
        probe: f64 = 2.0,
        /// The cost levels off if the rows add less than this share of what their information promises.
        level: f64 = 0.3,
        /// Rows with less information than this many times the population's make no valley that a rule would miss.
        least_information: f64 = 1.0,
        /// How far a scan goes to either side of the centre.
        reach: f64 = 6.0,
        /// The fewest and the most points on each side.
        points: [f64; 2] = [24.0, 200.0],
        /// Points across half the width of a valley.
        resolution: f64 = 4.0,
        /// The scans through the best mode so far. Each can put one more effect right.
        passes: usize = 3,
        /// The most valleys of a scan that are searched, and the most modes that are kept.
        most: usize = 10,
        /// A mode this many conditional standard deviations from the others needs nodes of its own.
        apart: f64 = 3.0,
        /// Unless it is worse than the best by this.
        negligible: f64 = 9.0,
        /// Of two modes that are this close in cost the earlier is preferred, so that the result does not flicker.
        tie: f64 = 0.1,
    }
}

const OPTIONS: ScanOptions = ScanOptions::DEFAULT;

/// Along which one effect is scanned.
struct Line {
    direction: DVector<f64>,
    /// On each side of the centre.
    points: i32,
}

/// Adds a mode to those that matter, which are distinct and have the best first.
pub fn keep(peaks: &mut Vec<Peak>, new: Peak) {
    let is_near =
        |old: &Peak| old.distance(&new.scores[0]).norm().max(new.distance(&old.scores[0]).norm()) < OPTIONS.apart;
    let is_worse = |old: &Peak| new.cost() < old.cost() - OPTIONS.tie;
    if peaks.iter().any(|old| is_near(old) && !is_worse(old)) {
        return;
    }
    peaks.retain(|old| !is_near(old));
    peaks.insert(peaks.iter().position(is_worse).unwrap_or(peaks.len()), new);
    let worst = peaks[0].cost() + OPTIONS.negligible;
    peaks.retain(|peak| peak.cost() <= worst);
    peaks.truncate(OPTIONS.most);
}

impl Tree<'_> {
    /// Adds to the `peaks` of a unit, of which there is at least one, those that scans find.
    pub fn scan(&mut self, unit: usize, peaks: &mut Vec<Peak>, width: usize) -> Defined {
        self.scan_within(unit, peaks, width)?;
        let mut lines = Vec::new();
        for effect in 0..self.states[unit].scores.len() {
            for peak in peaks.iter() {
                if let Some(line) = self.line_if_level(unit, peak, effect)? {
                    lines.push(line);
                    break;
                }
            }
        }
        if lines.is_empty() || !rule("scan-for-modes") {
            return Ok(());
        }
        self.states[unit].is_rugged = true;
        // At a wrong mode the other effects are wrong too, as an amplitude of zero is, so the first scan leaves them out.
        let mut through = Vec::from_iter(peaks[0].scores.iter().map(|scores| 0.0 * scores));
        let is_one_line = through.len() == 1 && through[0].len() == 1;
        for pass in 0..=OPTIONS.passes {
            let before = peaks[0].cost();
            for line in &lines {
                self.search_valleys(unit, &through, line, peaks, width)?;
            }
            if is_one_line || (pass > 0 && peaks[0].cost() > before - OPTIONS.tie) {
                break;
            }
            through.clone_from(&peaks[0].scores);
        }
        Ok(())
    }

    /// Searches again from the best peak, with each unit within it at its own best mode.
    fn scan_within(&mut self, unit: usize, peaks: &mut Vec<Peak>, width: usize) -> Defined {
        let (subject, mut has_moved) = (self.subject, false);
        self.restore(unit, &peaks[0].scores);
        self.enter(unit);
        for child in subject.children(unit) {
            let Some(first) = unless_undefined(self.peak(child, width))? else { return Ok(()) };
            let (before, mut own) = (first.cost(), vec![first]);
            self.scan(child, &mut own, width)?;
            self.restore(child, &own[0].scores);
            has_moved |= own[0].cost() < before;
        }
        if has_moved && let Some(peak) = unless_undefined(self.peak(unit, width))? {
            keep(peaks, peak);
        }
        Ok(())
    }

    /// The unit vector of scores that moves one of a unit's effects alone, or as nearly as their correlations allow.
    pub fn direction(&self, unit: usize, effect: usize) -> DVector<f64> {
        let loadings = &self.states[unit].law.at.loadings;
        let axis = DVector::from_fn(loadings.nrows(), |k, _| f64::from(k == effect));
        loadings
            .solve_lower_triangular(&axis)
            .filter(|alone| alone.norm().is_normal())
            .map_or(axis, |alone| alone.normalize())
    }

    /// [`Tree::joint_cost`] at some scores, with the unit's own moved by `step`. It is infinite where undefined.
    pub fn cost_beside(&mut self, unit: usize, scores: &[DVector<f64>], step: DVector<f64>) -> Defined<f64> {
        self.restore(unit, scores);
        self.states[unit].set_scores((step + &scores[0]).as_slice());
        Ok(unless_undefined(self.joint_cost(unit))?.unwrap_or(f64::INFINITY))
    }

    fn line_if_level(&mut self, unit: usize, peak: &Peak, effect: usize) -> Defined<Option<Line>> {
        let direction = self.direction(unit, effect);
        let information = peak.factor.tr_mul(&direction).norm_squared() - 1.0;
        if information < OPTIONS.least_information {
            return Ok(None);
        }
        let (of_scores, mut depth) = (0.5 * OPTIONS.probe.powi(2), f64::INFINITY);
        for side in [OPTIONS.probe, -OPTIONS.probe] {
            let of_rows = self.cost_beside(unit, &peak.scores, side * &direction)? - peak.expansion.cost - of_scores;
            if of_rows > OPTIONS.level * information * of_scores {
                return Ok(None);
            }
            depth = depth.min(of_rows);
        }
        // A valley is as wide as its parabola is at the level around it, if that is known. A wrong mode has no depth.
        let half_width = (2.0 * depth / information).sqrt();
        let step = (half_width / OPTIONS.resolution).max(1.5 / information.sqrt());
        Ok(Some(Line { direction, points: (OPTIONS.reach / step).clamp(OPTIONS.points[0], OPTIONS.points[1]) as i32 }))
    }

    /// Scans a line `through` some scores, and searches from the lowest points of its deepest valleys.
    fn search_valleys(
        &mut self,
        unit: usize,
        through: &[DVector<f64>],
        Line { direction, points }: &Line,
        peaks: &mut Vec<Peak>,
        width: usize,
    ) -> Defined {
        let mut scanned = Vec::new();
        for point in -points..=*points {
            let along = OPTIONS.reach * f64::from(point) / f64::from(*points) - direction.dot(&through[0]);
            scanned.push((self.cost_beside(unit, through, along * direction)?, along));
        }
        let is_valley = |[left, here, right]: &&[(f64, f64); 3]| here.0 < left.0 && here.0 <= right.0;
        let mut valleys = Vec::from_iter(scanned.array_windows().filter(is_valley).map(|three| three[1]));
        valleys.sort_by_cached_key(|valley| ordered(valley.0));
        for &(cost, along) in valleys.iter().take(OPTIONS.most) {
            // Twice the margin, since a search goes lower than the scan.
            if cost > valleys[0].0 + 2.0 * OPTIONS.negligible {
                break;
            }
            let start = &through[0] + along * direction;
            if peaks.iter().any(|peak| peak.distance(&start).norm() < 1.0) {
                continue;
            }
            self.restore(unit, through);
            self.states[unit].set_scores(start.as_slice());
            if let Some(peak) = unless_undefined(self.peak(unit, width))? {
                keep(peaks, peak);
            }
        }
        Ok(())
    }
}
