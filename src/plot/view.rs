//! Which part of the plane a panel shows.

use super::axis::Axis;
use super::figure::{Figure, Layer, Mark, Panel, Shading};
use super::heat::edges;
use super::scale::{Extent, MARGIN, Scale};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct View {
    pub x: Scale,
    pub y: Scale,
}

/// How far a panel's marks go.
#[derive(Clone, Copy)]
struct Reach {
    across: Extent,
    up: Extent,
    margin: f64,
}

impl Reach {
    fn of(panel: &Panel, log_x: bool, log_y: bool) -> Reach {
        let (mut across, mut up) = (Extent::new(log_x), Extent::new(log_y));
        let mut margin = MARGIN;
        for layer in &panel.layers {
            let is_data = layer.mark.is_data();
            let floor = if log_y { floor_of(layer, panel) } else { f64::NEG_INFINITY };
            let mut point = |x: f64, y: f64| {
                if [(&across, x), (&up, y)].iter().all(|(extent, at)| extent.admits(*at) || (*at == 0.0 && is_data)) {
                    across.add_point(x);
                    up.add_point(y.max(floor));
                }
            };
            match &layer.mark {
                Mark::Points(all) | Mark::Hollow(all) | Mark::Line(all) | Mark::Region(all) => {
                    all.iter().for_each(|p| point(p[0], p[1]))
                }
                Mark::Slopes(slopes) => slopes.iter().for_each(|p| point(p[0], p[1])),
                Mark::Band(rows) | Mark::Ranges(rows) => {
                    let is_lying = panel.is_lying() && matches!(layer.mark, Mark::Ranges(_));
                    let (places, lengths) = if is_lying { (&mut up, &mut across) } else { (&mut across, &mut up) };
                    places.add_all(rows.iter().map(|row| row[0]));
                    lengths.add_all(rows.iter().flat_map(|row| [row[1], row[2]]));
                }
                Mark::Bars(bars) => {
                    let (places, lengths) =
                        if panel.is_lying() { (&mut up, &mut across) } else { (&mut across, &mut up) };
                    places.add_all(bars.iter().flat_map(|bar| [bar[0], bar[1]]));
                    // On a log scale bars rise from the edge, and the lowest needs some height.
                    lengths.add_all(bars.iter().flat_map(|bar| [0.0, bar[2], bar[2] / 3.0]));
                    lengths.has_bars = true;
                }
                Mark::Horizontal(y) => up.add(*y),
                Mark::Vertical(x) => across.add(*x),
                Mark::Diagonal => {}
                Mark::Heat { x, y, .. } => {
                    for (extent, centres, log) in [(&mut across, x, log_x), (&mut up, y, log_y)] {
                        let is_smooth = panel.shading != Shading::Cells && centres.len() > 1;
                        extent.add_all(if is_smooth { centres.clone() } else { edges(centres, log) });
                    }
                    margin = 0.0;
                }
            }
        }
        if log_x == log_y && panel.layers.iter().any(|layer| layer.mark == Mark::Diagonal) {
            across.merge(&up);
            up = across;
        }
        Reach { across, up, margin }
    }

    fn view(&self, panel: &Panel) -> View {
        View { x: self.across.scale(&panel.x, self.margin), y: self.up.scale(&panel.y, self.margin) }
    }
}

/// A curve that starts from nothing would stretch a log axis over decades without data, so it is followed to a third
/// of its lowest point.
fn floor_of(curve: &Layer, panel: &Panel) -> f64 {
    let is_its_data = |layer: &&Layer| {
        matches!(curve.mark, Mark::Line(_)) && (layer.series, &layer.group) == (curve.series, &curve.group)
    };
    let marks = panel.layers.iter().filter(is_its_data).map(|layer| &layer.mark);
    let points = marks.filter(|mark| mark.is_data() && mark.points().len() > 1).flat_map(Mark::points);
    points.map(|point| point[1] / 3.0).filter(|&y| y > 0.0).reduce(f64::min).unwrap_or(0.0)
}

impl Figure {
    /// One for each panel.
    pub fn views(&self) -> Vec<View> {
        if !self.parts.is_empty() {
            return self.sections().iter().flat_map(Figure::views).collect();
        }
        let reaches: Vec<Reach> = self.panels.iter().map(|panel| Reach::of(panel, panel.x.log, panel.y.log)).collect();
        let is_shared = |a: &Axis, b: &Axis| self.shares_axes && !a.is_bare && (&a.label, a.log) == (&b.label, b.log);
        let view = |(panel, mut reach): (&Panel, Reach)| {
            for (other, theirs) in self.panels.iter().zip(&reaches) {
                if is_shared(&panel.x, &other.x) {
                    reach.across.merge(&theirs.across);
                }
                if is_shared(&panel.y, &other.y) {
                    reach.up.merge(&theirs.up);
                }
            }
            reach.view(panel)
        };
        self.panels.iter().zip(reaches.iter().copied()).map(view).collect()
    }
}

impl Panel {
    /// How many of its points a logarithmic axis cannot show.
    pub fn lost_to_logs(&self) -> usize {
        let view = View::of(self);
        let lost = |[x, y]: &&[f64; 2]| view.x.share(*x).min(view.y.share(*y)) == f64::NEG_INFINITY;
        self.layers.iter().flat_map(|layer| layer.mark.points()).filter(lost).count()
    }
}

impl View {
    /// All of the panel's marks, or the ranges that its axes name.
    pub fn of(panel: &Panel) -> View {
        View::with_logs(panel, panel.x.log, panel.y.log)
    }

    pub fn with_logs(panel: &Panel, log_x: bool, log_y: bool) -> View {
        Reach::of(panel, log_x, log_y).view(panel)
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
