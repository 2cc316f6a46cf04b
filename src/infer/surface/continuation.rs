//! Walks along the edge of a region that sections cannot outline: one with holes, or that lines meet twice both ways.
//!
//! Each point is found by bisection on a small circle around the last. That needs no derivative, so a bound or a corner
//! is followed like any other edge. Places are in units of the window's widths.

use std::f64::consts::{FRAC_PI_2, PI};

use nalgebra::Vector2;

use super::direction::Direction;
use super::polygon::{Contour, Edge};
use super::section::SectionSearch;
use crate::infer::profile::Point;
use crate::numeric::bisect;

type Place = Vector2<f64>;

const LONGEST_STEP: f64 = 0.03;
/// A step this short may turn by any angle, as at a corner. A thinner region cannot be followed.
const SHORTEST_STEP: f64 = 3e-5;
/// In radians. A polygon that turns by this much at each point has 99.7% of its circle's area.
const MOST_TURN: f64 = 0.13;
/// The angles that are tried lie this far apart, at first and at most.
const TURN_GAPS: [f64; 2] = [0.002, 0.032];
/// For one contour.
const MOST_STEPS: usize = 3000;
/// The error of a polygon: a witness that is nearer to one says nothing against it.
const SLACK: f64 = 0.02;

/// A point that is known to lie inside the region, or outside.
pub struct Witness {
    pub at: [f64; 2],
    pub is_inside: bool,
    /// All the free parameters there, if they are known.
    pub x: Option<Vec<f64>>,
}

impl Witness {
    /// Whether the contours put it clearly on the wrong side.
    pub fn contradicts(&self, contours: &[Contour], widths: Place) -> bool {
        let is_enclosed = contours.iter().map(|contour| contour.winding_number(self.at)).sum::<i32>() > 0;
        let place = Place::from(self.at).component_div(&widths);
        is_enclosed != self.is_inside && edges(contours, widths).all(|edge| edge.distance(place) > SLACK)
    }
}

fn edges(contours: &[Contour], widths: Place) -> impl Iterator<Item = Edge> {
    contours.iter().flat_map(move |contour| contour.edges(widths))
}

pub fn widths(directions: &[Direction; 2]) -> Place {
    directions.each_ref().map(|direction| direction.window[1] - direction.window[0]).into()
}

fn towards(angle: f64) -> Place {
    Place::new(angle.cos(), angle.sin())
}

/// The contours that put every witness on its side, holes last. `None` if one of them cannot be followed.
pub fn trace(
    search: &mut SectionSearch,
    directions: &[Direction; 2],
    threshold: f64,
    witnesses: &[Witness],
) -> Option<Vec<Contour>> {
    let (widths, limits) = (widths(directions), directions.each_ref().map(|direction| direction.limits));
    let mut contours = Vec::new();
    for witness in witnesses {
        if !witness.contradicts(&contours, widths) {
            continue;
        }
        let (place, start) =
            (Place::from(witness.at).component_div(&widths), search.point(witness.at, witness.x.as_deref())?);
        // Lines from the inside outwards. A piece's first edge may be that of a hole, so it gets four.
        let rays = if witness.is_inside {
            [Place::x(), -Place::x(), Place::y(), -Place::y()].map(|axis| [place, place + 4.0 * axis]).to_vec()
        } else {
            let corners = edges(&contours, widths).map(|edge| edge.from);
            vec![[corners.min_by(|a, b| (a - place).norm().total_cmp(&(b - place).norm()))?, place]]
        };
        for [from, to] in rays {
            let mut walk = Walk { search, near: start.clone(), threshold, widths, limits, is_cut: false };
            let Some(exit) = walk.exit(from, to) else { continue };
            let heading = (to.y - from.y).atan2(to.x - from.x) + FRAC_PI_2;
            // The two sides of a thin piece lie as close as one, but run opposite ways.
            let is_this = |edge: Edge| edge.step.dot(&towards(heading)) > 0.0 && passes(&edge, exit);
            if !edges(&contours, widths).any(is_this) {
                contours.push(walk.contour(exit, heading)?);
            }
        }
        if witness.is_inside && witness.contradicts(&contours, widths) {
            return None;
        }
    }
    contours.sort_by_cached_key(|contour| contour.is_hole);
    Some(contours)
}

/// Whether a place lies on the arc that an edge stands for.
fn passes(edge: &Edge, place: Place) -> bool {
    edge.distance(place) < MOST_TURN * edge.step.norm() + 2.0 * SHORTEST_STEP
}

struct Walk<'a, 'b> {
    search: &'a mut SectionSearch<'b>,
    /// The latest point inside, from which the other parameters are continued.
    near: Point,
    threshold: f64,
    widths: Place,
    limits: [[f64; 2]; 2],
    /// The latest place outside lay beyond a limit, or where the model is undefined.
    is_cut: bool,
}

impl Walk<'_, '_> {
    fn values(&self, place: Place) -> [f64; 2] {
        [0, 1].map(|k| (place[k] * self.widths[k]).clamp(self.limits[k][0], self.limits[k][1]))
    }

    fn is_inside(&mut self, place: Place) -> bool {
        let is_within =
            |k: usize| (self.limits[k][0] / self.widths[k]..=self.limits[k][1] / self.widths[k]).contains(&place[k]);
        let values = self.values(place);
        match (0..2).all(is_within).then(|| self.search.both.hold(&self.near, &values)).flatten() {
            Some(point) if point.deviance <= self.threshold => {
                self.near = point;
                true
            }
            outside => {
                self.is_cut = outside.is_none();
                false
            }
        }
    }

    /// Where the way from a place inside to another leaves the region, if it does.
    fn exit(&mut self, from: Place, to: Place) -> Option<Place> {
        let along = |share: f64| from + (to - from) * share;
        let outside = (-17..=0).map(|power| 2f64.powi(power)).find(|&share| !self.is_inside(along(share)))?;
        Some(along(bisect(0.0, outside, 24, |share| self.is_inside(along(share)))[0]))
    }

    /// The least turn from a heading after which a step ends on the edge, with the region on its left.
    fn turn(&mut self, here: Place, heading: f64, length: f64) -> Option<f64> {
        let mut ends_inside = |turn: f64| self.is_inside(here + length * towards(heading + turn));
        let (is_inside_ahead, most) = (ends_inside(0.0), if length > SHORTEST_STEP { MOST_TURN } else { PI });
        let (side, mut before) = (if is_inside_ahead { -1.0 } else { 1.0 }, 0.0_f64);
        loop {
            let after = before + side * before.abs().clamp(TURN_GAPS[0], TURN_GAPS[1]);
            if after.abs() > most {
                return None;
            } else if ends_inside(after) != is_inside_ahead {
                return Some(bisect(before.max(after), before.min(after), 9, ends_inside)[0]);
            }
            before = after;
        }
    }

    /// Once round, from a place on the edge.
    fn contour(&mut self, start: Place, mut heading: f64) -> Option<Contour> {
        let (mut places, mut here, mut length, mut closed) = (vec![start], start, SHORTEST_STEP, true);
        for _ in 0..MOST_STEPS {
            let Some(turn) = self.turn(here, heading, length) else {
                length = (length > SHORTEST_STEP).then_some(SHORTEST_STEP.max(0.5 * length))?;
                continue;
            };
            heading += turn;
            closed &= !self.is_cut;
            let edge = Edge { from: here, step: length * towards(heading) };
            // The first few steps are still within reach of the start.
            if places.len() > 8 && passes(&edge, start) && edge.step.dot(&(places[1] - start)) > 0.0 {
                places.push(start);
                let twice_the_area: f64 = places.array_windows().map(|[a, b]| (a - start).perp(&(b - start))).sum();
                let points = places.into_iter().map(|place| self.values(place)).collect();
                return Some(Contour { closed, is_hole: twice_the_area < 0.0, points });
            }
            here += edge.step;
            places.push(here);
            if turn.abs() < 0.5 * MOST_TURN {
                length = LONGEST_STEP.min(1.5 * length);
            }
        }
        None
    }
}
