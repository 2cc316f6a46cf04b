//! The outline of a confidence region of two quantities.
//!
//! The first quantity's profile gives a region's extent and its spine, however that curves. Sections across the spine
//! then give its outline, and more of them are cut where that bends. Where they miss a part of the region,
//! its edge is followed instead. Values are on the scales of the search.

use super::continuation::{Witness, trace, widths};
use super::direction::Direction;
use super::grid::Grid;
use super::polygon::{Contour, extent};
use super::section::{Section, SectionSearch};
use crate::infer::fit::{Fit, Reference, Threshold, polish};
use crate::infer::likelihood::Quantity;
use crate::infer::profile::{Detail, Ending, ProfileRequest, profiles};
use crate::numeric::{distinct, ordered};
use crate::work::{Cancel, Result, Work};

/// Gaps between the first sections of an outline.
const GAPS: usize = 20;
const REFINEMENTS: usize = 5;
/// How far a point may lie from the chord between its neighbours, as a share of the outline's size.
const BEND: f64 = 0.008;
/// Sections in one task.
const BATCH: usize = 4;
/// The default grid reaches this share of the widest region beyond it.
const MARGIN: f64 = 0.2;
/// A deviance that differs from the threshold by this share of it is on its side beyond any error of the search.
const CLEARLY: f64 = 0.02;
/// A flat ridge puts a local minimum in every column of the grid, and each costs a search.
const MOST_VALLEYS: usize = 50;

/// The region at one level.
pub struct Outline {
    pub level: f64,
    pub threshold: f64,
    /// On the quantities' own scales.
    pub contours: Vec<Contour>,
    /// The contours enclose all of it.
    pub is_whole: bool,
    /// How far the whole region reaches in each quantity, by its profile and on its own scale.
    pub extents: [[f64; 2]; 2],
}

impl Outline {
    /// The outer contour of each.
    pub fn pieces(&self) -> impl Iterator<Item = &Contour> {
        self.contours.iter().filter(|contour| !contour.is_hole)
    }

    pub fn is_closed(&self) -> bool {
        !self.contours.is_empty() && self.contours.iter().all(|contour| contour.closed)
    }
}

/// The distribution of the deviance of some quantities together.
pub fn reference_of(fit: &Fit, rule: Threshold, quantities: &[Quantity], cancel: &Cancel) -> Result<Reference> {
    let gradients: Vec<Vec<f64>> =
        quantities.iter().map(|own| own.expand(&fit.problem, &fit.position(), cancel).1).collect();
    Ok(fit.uncertainty(cancel)?.reference(&fit.problem, rule, &Vec::from_iter(gradients.iter().map(Vec::as_slice))))
}

pub struct Surface {
    /// With any better optimum that the profiles found.
    pub fit: Fit,
    /// The log-likelihood gained over the fit's optimum.
    pub gained: f64,
    pub directions: [Direction; 2],
    /// Ascending.
    thresholds: Vec<f64>,
}

impl Surface {
    /// Each of `levels` comes with its threshold.
    pub fn new(mut fit: Fit, quantities: &[Quantity; 2], levels: &[(f64, f64)], work: &Work) -> Result<Surface> {
        let (before, thresholds) = (fit.best().cost, distinct(levels.iter().map(|level| level.1)));
        let request = |quantity| ProfileRequest { quantity, thresholds: &thresholds, grid: &[], detail: Detail::Curve };
        let found = profiles(&mut fit, &quantities.each_ref().map(request), work, &|_, _| ())?;
        let directions = [0, 1].map(|k| Direction::new(&fit, quantities[k].clone(), found[k].clone()));
        Ok(Surface { gained: before - fit.best().cost, fit, directions, thresholds })
    }

    /// For each quantity, a range on its search scale that shows the widest region.
    pub fn window(&self) -> [[f64; 2]; 2] {
        self.directions.each_ref().map(|direction| {
            let ([low, high], axis) = (direction.window, direction.quantity.axis(&self.fit.problem));
            [low - MARGIN * (high - low), high + MARGIN * (high - low)].map(|end| axis.clamp(end))
        })
    }

    /// At one of the levels that it was made for. The outline is checked against the `grid`.
    pub fn outline(&self, (level, threshold): (f64, f64), grid: &Grid, work: &Work) -> Result<Outline> {
        let index = self.thresholds.partition_point(|&other| other < threshold);
        let (mut contours, is_whole) = self.contours(index, grid, work)?;
        for point in contours.iter_mut().flat_map(|contour| &mut contour.points) {
            *point = [0, 1].map(|k| self.directions[k].quantity.own(&self.fit.problem, point[k]));
        }
        let extents =
            self.directions.each_ref().map(|own| own.profile.intervals[index].ends.each_ref().map(|end| end.value));
        Ok(Outline { level, threshold, contours, is_whole, extents })
    }

    /// The contours at one threshold, that around the estimate first, and whether they are all of the region.
    fn contours(&self, threshold: usize, grid: &Grid, work: &Work) -> Result<(Vec<Contour>, bool)> {
        let (deviance, widths) = (self.thresholds[threshold], widths(&self.directions));
        let witnesses = self.witnesses(deviance, Vec::new(), grid, &work.cancel);
        let is_whole = |across: usize, contours: &[Contour]| {
            self.spans(across, threshold, contours) && !witnesses.iter().any(|own| own.contradicts(contours, widths))
        };
        let mut contours = self.contours_along(0, threshold, &work.part(0))?;
        if is_whole(1, &contours) {
            return Ok((contours, true));
        }
        // A section met the region more than once, which one at right angles to it may not.
        let turned = self.contours_along(1, threshold, &work.part(1))?;
        if is_whole(0, &turned) {
            return Ok((turned, true));
        }
        let mut traced = work.part(2).round("outlines", 1, |_, work| {
            let mut search = SectionSearch::new(&self.fit, self.directions.each_ref(), &work.cancel)?;
            let floors = self.valley_floors(&mut search, deviance, grid, &work.cancel);
            let witnesses = self.witnesses(deviance, floors, grid, &work.cancel);
            let traced = trace(&mut search, &self.directions, deviance, &witnesses);
            work.cancel.check().map(|()| traced)
        })?;
        if let Some(traced) = traced.pop().flatten().filter(|own| (0..2).all(|k| self.spans(k, threshold, own))) {
            return Ok((traced, true));
        }
        contours.iter_mut().for_each(|contour| contour.closed = false);
        Ok((contours, false))
    }

    /// The optima under the threshold that the grid's valleys lead down to. A small piece lies between its points.
    fn valley_floors(&self, search: &mut SectionSearch, threshold: f64, grid: &Grid, cancel: &Cancel) -> Vec<Vec<f64>> {
        let problem = &self.fit.problem;
        let descend = |at| polish(problem, &search.point(at, None)?.at.x, cancel).ok();
        let floors = grid.minima().into_iter().take(MOST_VALLEYS).filter_map(descend);
        floors.filter(|own| self.fit.deviance(own.cost) < threshold).map(|own| problem.position(&own.values)).collect()
    }

    /// The points within the limits that are clearly on one side of the threshold: the fit's optima, `others` that are
    /// inside, and the points of the profiles and of the grid.
    fn witnesses(&self, threshold: f64, others: Vec<Vec<f64>>, grid: &Grid, cancel: &Cancel) -> Vec<Witness> {
        let is_clear = |deviance: f64| (deviance / threshold - 1.0).abs() > CLEARLY;
        let samples = self.directions.iter().flat_map(|direction| &direction.profile.samples);
        let samples = samples.filter(|sample| sample.deviance < threshold && is_clear(sample.deviance));
        let inside = [self.fit.positions_under(threshold), others, samples.map(|sample| sample.x.clone()).collect()];
        let mut functions = self.directions.each_ref().map(|own| own.quantity.function(&self.fit.problem, cancel));
        let of_position = |x: Vec<f64>| Witness {
            at: functions.each_mut().map(|function| function(&x, None)),
            is_inside: true,
            x: Some(x),
        };
        let of_node = |(at, deviance)| Witness { at, is_inside: deviance < threshold, x: None };
        let mut witnesses = Vec::from_iter(inside.into_iter().flatten().map(of_position));
        witnesses.extend(grid.nodes().filter(|node| is_clear(node.1)).map(of_node));
        let is_within = |(own, at): (&Direction, f64)| (own.limits[0]..=own.limits[1]).contains(&at);
        witnesses.retain(|witness| self.directions.iter().zip(witness.at).all(is_within));
        witnesses
    }

    /// Whether the contours reach as far in a direction as its own profile does, and keep to its pieces.
    fn spans(&self, k: usize, threshold: usize, contours: &[Contour]) -> bool {
        let (direction, other) = (&self.directions[k], &self.directions[1 - k]);
        let pieces = direction.pieces(&direction.profile.intervals[threshold]);
        let is_open = other.profile.intervals[threshold].ends.iter().any(|end| end.ending == Ending::Far);
        let ranges: Vec<[f64; 2]> = contours.iter().map(|contour| extent(&contour.points, k)).collect();
        let is_covered = |&([low, high], _): &([f64; 2], bool)| {
            let slack = 0.03 * (high - low);
            let within = || ranges.iter().filter(|range| range[0] >= low - slack && range[1] <= high + slack);
            within().any(|range| range[0] <= low + slack) && within().any(|range| range[1] >= high - slack)
        };
        !contours.is_empty() && (is_open || pieces.iter().all(is_covered))
    }

    /// By sections at values of the direction `k`.
    fn contours_along(&self, k: usize, threshold: usize, work: &Work) -> Result<Vec<Contour>> {
        let (along, mut contours) = (&self.directions[k], Vec::new());
        let mut pieces = along.pieces(&along.profile.intervals[threshold]);
        pieces.sort_by_cached_key(|([low, high], _)| !(*low..=*high).contains(&along.estimate()));
        for (piece, (range, has_ends)) in pieces.into_iter().enumerate() {
            let (sections, is_whole) = self.sections(k, threshold, range, &work.part(piece))?;
            let lower = sections.iter().map(|section| [section.at, section.ends[0]]);
            let upper = sections.iter().rev().map(|section| [section.at, section.ends[1]]);
            let mut points: Vec<[f64; 2]> = lower.clone().chain(upper).chain(lower.take(1)).collect();
            if k == 1 {
                points = points.iter().rev().map(|&[a, b]| [b, a]).collect();
            }
            let closed = has_ends && is_whole && !sections.iter().any(|section| section.is_cut);
            contours.extend((sections.len() > 1).then_some(Contour { closed, is_hole: false, points }));
        }
        Ok(contours)
    }

    /// The sections of one piece in order, and whether all that were tried met the region.
    fn sections(&self, k: usize, threshold: usize, [low, high]: [f64; 2], work: &Work) -> Result<(Vec<Section>, bool)> {
        let directions = [&self.directions[k], &self.directions[1 - k]];
        // These are evenly spaced around an ellipse.
        let share = |gap: usize| 0.5 - 0.5 * (std::f64::consts::PI * gap as f64 / GAPS as f64).cos();
        let mut wanted: Vec<f64> = (0..GAPS).map(|gap| low + share(gap) * (high - low)).chain([high]).collect();
        let extremes = directions[1].profile.intervals[threshold].ends.iter().filter(|end| end.is_reached());
        let mut function = directions[0].quantity.function(&self.fit.problem, &work.cancel);
        wanted.extend(extremes.map(|end| function(&end.x, None)).filter(|at| (low..high).contains(at)));
        let mut tried: Vec<(f64, Option<Section>)> = Vec::new();
        for refinement in 0..=REFINEMENTS {
            let cut = work.part(refinement).batches("batches of sections", (wanted.len(), BATCH), |batch, work| {
                let mut search = SectionSearch::new(&self.fit, directions, &work.cancel)?;
                Ok(wanted[batch].iter().map(|&at| (at, search.section(at, self.thresholds[threshold]))).collect())
            })?;
            tried.extend(cut);
            tried.sort_by_cached_key(|each| ordered(each.0));
            tried.dedup_by_key(|entry| entry.0);
            wanted = bends(&tried);
            if wanted.is_empty() {
                break;
            }
        }
        Ok((tried.iter().filter_map(|entry| entry.1).collect(), tried.iter().all(|entry| entry.1.is_some())))
    }

    pub fn grid(&self, values: &[Vec<f64>; 2], work: &Work) -> Result<Grid> {
        let deviances = work.batches("columns of the grid", (values[0].len(), 1), |column, work| {
            let mut search = SectionSearch::new(&self.fit, self.directions.each_ref(), &work.cancel)?;
            Ok(search.column(values[0][column.start], &values[1]))
        })?;
        Ok(Grid { values: values.clone(), deviances })
    }
}

/// The middles of the gaps beside which the outline bends, or in which it ends.
fn bends(tried: &[(f64, Option<Section>)]) -> Vec<f64> {
    let points: Vec<[f64; 2]> =
        tried.iter().flat_map(|entry| entry.1).flat_map(|s| s.ends.map(|end| [s.at, end])).collect();
    let size = [0, 1].map(|k| extent(&points, k)).map(|[low, high]| high - low);
    let bends_at = |middle: usize| {
        let Some([(_, Some(a)), (_, Some(b)), (_, Some(c))]) = tried.get(middle.wrapping_sub(1)..middle + 2) else {
            return false;
        };
        (0..2).any(|end| {
            let [to_b, to_c] = [b, c].map(|s| [(s.at - a.at) / size[0], (s.ends[end] - a.ends[end]) / size[1]]);
            (to_b[0] * to_c[1] - to_b[1] * to_c[0]).abs() > BEND * to_c[0].hypot(to_c[1])
        })
    };
    let is_coarse =
        |&gap: &usize| bends_at(gap) || bends_at(gap + 1) || tried[gap].1.is_some() != tried[gap + 1].1.is_some();
    (0..tried.len() - 1).filter(is_coarse).map(|gap| tried[gap].0.midpoint(tried[gap + 1].0)).collect()
}
