//! A panel's layers on a canvas.

use std::f64::consts::FRAC_PI_4;

use super::canvas::Canvas;
use super::drawing::Frame;
use super::glyphs::Glyphs;
use super::sheet::Sheet;
use crate::plot::figure::{Mark, Panel, Shading};
use crate::plot::heat::{self, NO_LEVEL, TOP};
use crate::plot::legend::{Key, Kind, Pen, Pens};
use crate::plot::shapes::{Area, Point};

/// In characters.
pub const SWATCH: usize = 3;

/// Without colours, a contour among shades is only a gap in them, so a valley has its contours alone.
pub fn is_shaded(panel: &Panel, sheet: &Sheet) -> bool {
    let has_contours = panel.layers.iter().any(|layer| matches!(&layer.mark, Mark::Line(line) if !line.is_empty()));
    sheet.has_colours || panel.shading != Shading::Valley || !has_contours
}

/// The level at which to shade. A valley keeps to the dark half of the colours, on which its contours stand out.
pub fn shown_level(panel: &Panel, sheet: &Sheet, level: u8) -> u8 {
    if panel.shading == Shading::Valley && sheet.has_colours { level / 2 } else { level }
}

pub fn paint(panel: &Panel, frame: &Frame, pens: &Pens, sheet: &Sheet) -> Canvas {
    let mut canvas = Canvas::new(Sheet { width: frame.width, height: frame.height, ..*sheet });
    let (width, height) = (canvas.width as f64, canvas.height as f64);
    let area = Area { view: frame.view, width, height, is_lying: panel.is_lying() };
    if is_shaded(panel, sheet) {
        let levels = heat::levels(panel, [&frame.view.x, &frame.view.y], [frame.width, 2 * frame.height]);
        let is_blank = |level: u8| level == NO_LEVEL || (level == TOP && panel.shading == Shading::Valley);
        let shown = |level: u8| (!is_blank(level)).then(|| shown_level(panel, sheet, level));
        canvas.shade(levels.into_iter().flatten().map(shown));
    }
    let mut layers: Vec<_> = panel.layers.iter().map(|layer| (pens.pen(layer), &layer.mark)).collect();
    layers.sort_by_cached_key(|layer| std::cmp::Reverse(layer.0.kind));
    let shown = |mark: &Mark| if let Mark::Points(points) = mark { area.dots(points).count() } else { 0 };
    // So many markers would hide the curves and each other.
    let (points, has_curves) =
        (layers.iter().map(|layer| shown(layer.1)), layers.iter().any(|l| l.0.kind == Kind::Line));
    let is_crowded = points.clone().sum::<usize>() > frame.width * frame.height / 5 + 8
        || (has_curves && points.max().is_some_and(|most| 2 * most > 3 * frame.width));
    for (pen, rings) in area.bands(&layers) {
        if canvas.is_solid(pen) {
            canvas.fill(&rings, pen);
        }
    }
    for (pen, mark) in layers {
        match mark {
            Mark::Bars(bars) => area.boxes(bars).for_each(|sides| canvas.fill(&[bar(sides, &area, sheet.glyphs)], pen)),
            Mark::Points(points) if is_crowded && points.len() > 1 && (sheet.has_colours || pen.rank == 0) => {
                area.dots(points).for_each(|dot| canvas.speck(dot, pen));
            }
            Mark::Points(points) | Mark::Hollow(points) => area.dots(points).for_each(|dot| canvas.marker(dot, pen)),
            Mark::Ranges(rows) if area.is_lying => {
                for ends in area.whiskers(rows) {
                    canvas.path(&ends.map(|end| end.0), pen);
                    let open = ends.into_iter().zip(['<', '>']).filter(|((_, is_closed), _)| !is_closed);
                    open.for_each(|((end, _), arrowhead)| canvas.symbol(end, arrowhead, pen));
                }
            }
            Mark::Slopes(slopes) => slope_field(&mut canvas, slopes, &area, pen, sheet.glyphs),
            _ => area.paths(mark).iter().for_each(|path| canvas.path(path, pen)),
        }
    }
    canvas
}

/// A character for each slope, with room between them, so that curves of dots stand out against the field.
fn slope_field(canvas: &mut Canvas, slopes: &[[f64; 3]], area: &Area, pen: Pen, glyphs: Glyphs) {
    let (across, down) = (glyphs.dots().0 as f64, glyphs.dots().1 as f64);
    let mut taken: Vec<Point> = Vec::new();
    for &[x, y, slope] in slopes.iter().filter(|slope| !slope[2].is_nan()) {
        let Some(at) = area.dots(&[[x, y]]).next() else { continue };
        let character = [(at[0] / across).floor(), (at[1] / down).floor()];
        if taken.iter().all(|other| (other[0] - character[0]).abs() >= 4.0 || (other[1] - character[1]).abs() >= 2.0) {
            // A character is twice as high as wide.
            let seen = (area.angle(slope).tan() * 2.0 * across / down).atan();
            canvas.backdrop(at, ['-', '/', '|', '\\'][(seen / FRAC_PI_4).round().rem_euclid(4.0) as usize % 4], pen);
            taken.push(character);
        }
    }
}

/// It is at least a character wide. Bars on their side keep a gap, even with one row for each.
fn bar([left, right, top, bottom]: [f64; 4], area: &Area, glyphs: Glyphs) -> Vec<Point> {
    let inset = if area.is_lying { 0.5 * (bottom - top) } else { 0.0 };
    rectangle([left, right.max(left + glyphs.dots().0 as f64), top + inset, bottom])
}

fn rectangle([left, right, top, bottom]: [f64; 4]) -> Vec<Point> {
    vec![[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]
}

/// A sample of a legend's entry.
pub fn swatch(key: &Key, sheet: &Sheet) -> Canvas {
    let mut canvas = Canvas::new(Sheet { width: SWATCH, height: 1, ..*sheet });
    let (width, height) = (canvas.width as f64, canvas.height as f64);
    let level = |y: f64| [[0.0, y], [width, y]];
    let patch = [rectangle([0.0, width, 0.0, height])];
    for &pen in &key.pens {
        match pen.kind {
            Kind::Points | Kind::Hollow => canvas.marker([width - 0.5, 0.0], pen),
            Kind::Band if key.pens.len() > 1 && !sheet.has_colours => {}
            Kind::Band if !canvas.is_solid(pen) => [0.0, height].into_iter().for_each(|y| canvas.path(&level(y), pen)),
            Kind::Band | Kind::Bars => canvas.fill(&patch, pen),
            Kind::Ranges => canvas.path(&[[width, 0.0], [width, height]], pen),
            Kind::Slopes => canvas.backdrop([width, 0.0], '/', pen),
            Kind::Line | Kind::Reference | Kind::Heat => canvas.path(&level(height / 2.0), pen),
        }
    }
    canvas
}
