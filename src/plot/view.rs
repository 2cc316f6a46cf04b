//! Which part of the plane a panel shows.

use super::heat::edges;
use super::{Axis, Layer, Mark, Panel};

/// Positions stay within this, so that their differences are finite.
const FARTHEST: f64 = 1e300;
/// The share of the marks' range that is left free at each end.
const MARGIN: f64 = 0.03;
/// The share of the marks' range that sets zero apart on a log scale.
const ZERO_GAP: f64 = 0.15;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct View {
    pub x: Scale,
    pub y: Scale,
}

/// A stretch of one axis. It is never empty.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scale {
    pub log: bool,
    /// Both are powers of ten on a log scale.
    from: f64,
    to: f64,
    /// Where a log scale shows zero, such as the controls of a dilution series; also a power of ten.
    zero: Option<f64>,
}

impl Scale {
    fn between(from: f64, to: f64, log: bool) -> Scale {
        let limit = if log { FARTHEST.log10() } else { FARTHEST };
        let (from, to) = (from.min(to).clamp(-limit, limit), from.max(to).clamp(-limit, limit));
        let size = from.abs().max(to.abs()).max(if log { 1.0 } else { 0.0 });
        if to - from > 1e-12 * size + 1.0 / FARTHEST {
            return Scale { log, from, to, zero: None };
        }
        let half = match size {
            _ if log => 0.3,
            ..1e-290 => 1.0,
            _ => 0.1 * size,
        };
        Scale { log, from: from - half, to: to + half, zero: None }
    }

    /// How far along a value lies: 0 and 1 at the ends. On a log scale, what has no place lies infinitely low.
    pub fn share(&self, value: f64) -> f64 {
        let position = match value {
            0.0 if self.log => self.zero.unwrap_or(f64::NEG_INFINITY),
            ..0.0 if self.log => f64::NEG_INFINITY,
            _ if self.log => value.log10(),
            _ => value,
        };
        (position - self.from) / self.span()
    }

    pub fn value(&self, share: f64) -> f64 {
        let position = self.from + share * self.span();
        if self.log { 10f64.powf(position) } else { position }
    }

    /// Whether a tick at this value would stand too near the place of zero to be told from it.
    pub(super) fn crowds_zero(&self, value: f64) -> bool {
        self.zero.is_some() && self.share(value) < self.share(0.0) + 0.5 * ZERO_GAP
    }

    /// In decades on a log scale.
    pub(super) fn span(&self) -> f64 {
        self.to - self.from
    }

    /// The part between two shares, unless it is too narrow or too wide to show.
    fn part(self, from: f64, to: f64) -> Scale {
        let (from, to) = (self.from + from * self.span(), self.from + to * self.span());
        let part = Scale { zero: self.zero, ..Scale::between(from, to, self.log) };
        if part.from == from && part.to == to { part } else { self }
    }

    fn with_zero(self) -> Scale {
        Scale { zero: Some(self.from - ZERO_GAP * self.span()), ..self }.part(-ZERO_GAP - MARGIN, 1.0)
    }

    fn zoomed(self, factor: f64, about: f64) -> Scale {
        let fixed = self.share(about);
        self.part(fixed - fixed / factor, fixed + (1.0 - fixed) / factor)
    }
}

/// The least and greatest of the values that an axis can show.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    log: bool,
    least: f64,
    greatest: f64,
}

impl Extent {
    pub fn new(log: bool) -> Extent {
        Extent { log, least: f64::INFINITY, greatest: f64::NEG_INFINITY }
    }

    pub fn admits(&self, value: f64) -> bool {
        value.is_finite() && (value > 0.0 || !self.log)
    }

    pub fn add(&mut self, value: f64) {
        if self.admits(value) {
            self.least = self.least.min(value);
            self.greatest = self.greatest.max(value);
        }
    }

    fn add_all(&mut self, values: impl IntoIterator<Item = f64>) {
        values.into_iter().for_each(|value| self.add(value));
    }

    /// The axis's own range where it has a usable one.
    pub fn scale(mut self, axis: &Axis, margin: f64) -> Scale {
        let (log, position) = (self.log, |value: f64| if self.log { value.log10() } else { value });
        if let Some([from, to]) = axis.range.filter(|range| range.iter().all(|&end| self.admits(end))) {
            return Scale::between(position(from), position(to), log);
        }
        if !axis.categories.is_empty() && !log {
            return Scale::between(-0.5, axis.categories.len() as f64 - 0.5, log);
        }
        if self.least > self.greatest {
            return Scale::between(0.0, 1.0, log);
        }
        (self.least, self.greatest) = (position(self.least), position(self.greatest));
        Scale::between(self.least, self.greatest, log).part(-margin, 1.0 + margin)
    }
}

impl View {
    /// All of the panel's marks, or the ranges that its axes name.
    pub fn of(panel: &Panel) -> View {
        View::with_logs(panel, panel.x.log, panel.y.log)
    }

    pub fn with_logs(panel: &Panel, log_x: bool, log_y: bool) -> View {
        let (mut across, mut up) = (Extent::new(log_x), Extent::new(log_y));
        let mut margin = MARGIN;
        for layer in &panel.layers {
            let mut point = |x: f64, y: f64| {
                if (across.admits(x) || (x == 0.0 && matches!(layer.mark, Mark::Points(_)))) && up.admits(y) {
                    across.add(x);
                    up.add(y);
                }
            };
            match &layer.mark {
                Mark::Points(points) | Mark::Line(points) => points.iter().for_each(|p| point(p[0], p[1])),
                Mark::Slopes(slopes) => slopes.iter().for_each(|p| point(p[0], p[1])),
                Mark::Band(rows) => {
                    across.add_all(rows.iter().map(|row| row[0]));
                    up.add_all(rows.iter().flat_map(|row| [row[1], row[2]]));
                }
                Mark::Bars(bars) => {
                    across.add_all(bars.iter().flat_map(|bar| [bar[0], bar[1]]));
                    up.add_all(bars.iter().flat_map(|bar| [0.0, bar[2]]));
                    // On a log scale bars rise from the edge, and the lowest needs some height.
                    up.add_all(bars.iter().filter(|_| log_y).map(|bar| bar[2] / 3.0));
                }
                Mark::Horizontal(y) => up.add(*y),
                Mark::Vertical(x) => across.add(*x),
                Mark::Heat { x, y, .. } => {
                    across.add_all(edges(x, log_x));
                    up.add_all(edges(y, log_y));
                    margin = 0.0;
                }
            }
        }
        let x = across.scale(&panel.x, margin);
        let at_zero = |layer: &Layer| matches!(&layer.mark, Mark::Points(points) if points.iter().any(|p| p[0] == 0.0));
        let shows_zero = log_x && panel.x.range.is_none() && panel.layers.iter().any(at_zero);
        View { x: if shows_zero { x.with_zero() } else { x }, y: up.scale(&panel.y, margin) }
    }

    pub fn centre(&self) -> [f64; 2] {
        [self.x.value(0.5), self.y.value(0.5)]
    }

    /// A factor of 2 halves both spans, and `about` stays where it is.
    pub fn zoomed(&self, factor: f64, about: [f64; 2]) -> View {
        View { x: self.x.zoomed(factor, about[0]), y: self.y.zoomed(factor, about[1]) }
    }

    /// Moves right and up, by shares of the spans.
    pub fn panned(&self, right: f64, up: f64) -> View {
        View { x: self.x.part(right, 1.0 + right), y: self.y.part(up, 1.0 + up) }
    }
}
