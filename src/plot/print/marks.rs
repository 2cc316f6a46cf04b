//! A panel's layers as shapes.

use std::cmp::Reverse;

use super::font::SMALL;
use super::palette::{self, GREY, WHITE, mixed};
use super::scene::{Image, Item, Look, Room, Scene, Shape, Text};
use crate::plot::figure::{COLOURS, Mark, NEUTRAL, Panel, Shading};
use crate::plot::heat;
use crate::plot::legend::{Kind, Pen, Pens};
use crate::plot::shapes::{Area, Point};
use crate::plot::thin::{FEW, thinned};

const DASHES: [&[f64]; 4] = [&[], &[4.0, 2.0], &[1.2, 1.5], &[5.0, 1.6, 1.2, 1.6]];
/// Of lines that lie on others, so that each shows in turn.
const OVERLYING: [&[f64]; 3] = [&[9.0, 5.0], &[5.0, 9.0], &[2.5, 11.5]];
/// The pixels of a heat map in a point: 300 to the inch.
const PIXELS: f64 = 300.0 / 72.0;
const MOST_PIXELS: f64 = 2000.0;
/// Half the length of the line that ends an error bar.
const CAP: f64 = 1.8;
const THICKEST_BAR: f64 = 14.0;
/// More points than these, in a layer or in a panel, would hide the curves. They go behind them, small and translucent.
const CROWD: [usize; 2] = [60, 150];
const RADIUS_BEHIND: f64 = 1.2;

/// The layers in an area whose top left corner is the origin.
pub fn paint(panel: &Panel, area: &Area, pens: &Pens) -> Scene {
    let mut scene = Scene::default();
    scene.items.extend(heat_map(panel, area));
    let is_on_dark = !scene.items.is_empty() && panel.shading != Shading::Valley;
    let marks: Vec<_> = panel.layers.iter().map(|layer| thinned(&layer.mark, &area.view, FEW)).collect();
    let layers = panel.layers.iter().zip(&marks);
    let mut layers: Vec<_> =
        layers.map(|(layer, few)| (pens.pen(layer), few.as_ref().unwrap_or(&layer.mark))).collect();
    let count = |mark: &Mark| if let Mark::Points(all) | Mark::Hollow(all) = mark { all.len() } else { 0 };
    let points: usize = layers.iter().map(|layer| count(layer.1)).sum();
    let has_curves = layers.iter().any(|layer| layer.0.kind == Kind::Line);
    let is_behind = |mark: &Mark| has_curves && count(mark) > if points > CROWD[1] { 1 } else { CROWD[0] };
    layers.sort_by_cached_key(|(pen, mark)| Reverse(if is_behind(mark) { Kind::Slopes } else { pen.kind }));

    // Bands are opaque and the narrower lie on top, so that each shows the very colour of its legend.
    for (pen, rings) in area.bands(&layers) {
        fill(&mut scene, vec![rings.join(&[f64::NAN; 2])], pen);
    }

    let mut lines: Vec<Vec<Vec<Point>>> = Vec::new();
    for (pen, mark) in layers {
        match mark {
            Mark::Points(all) | Mark::Hollow(all) => {
                let radius = radius(if all.len() > 1 { points } else { 1 }, area);
                let radius = if is_behind(mark) { radius.min(RADIUS_BEHIND) } else { radius };
                markers(&mut scene, area.dots(all), pen, radius);
            }
            Mark::Bars(bars) => {
                let corners = |[left, right, top, bottom]: [f64; 4]| {
                    let inset = if area.is_lying { (bottom - top - THICKEST_BAR).max(0.0) / 2.0 } else { 0.0 };
                    Room { left, top: top + inset, right, bottom: bottom - inset }.corners()
                };
                fill(&mut scene, area.boxes(bars).map(corners).collect(), pen);
            }
            Mark::Ranges(rows) => whiskers(&mut scene, area.whiskers(rows), pen),
            _ => {
                let (paths, mut look) = (area.paths(mark), line_look(pen, matches!(mark, Mark::Region(_))));
                if pen.kind == Kind::Line && panel.layers.len() <= 8 * COLOURS {
                    let covered = lines.iter().filter(|earlier| coincide(earlier, &paths)).count();
                    if let Some(stroke) = look.stroke.as_mut().filter(|stroke| covered > 0 && stroke.dashes.is_empty())
                    {
                        stroke.dashes = OVERLYING[(covered - 1).min(OVERLYING.len() - 1)];
                    }
                    lines.push(paths.clone());
                }
                if is_on_dark {
                    scene.draw(paths.iter().cloned().map(Shape::Line), Look::stroked(WHITE, 2.2));
                }
                scene.draw(paths.into_iter().map(Shape::Line), look);
            }
        }
    }
    name_thresholds(&mut scene, panel, area);
    scene
}

/// Whether one line would hide the other nearly all the way.
fn coincide(one: &[Vec<Point>], other: &[Vec<Point>]) -> bool {
    let (one, other) = (one.concat(), other.concat());
    let near = one.iter().zip(&other).filter(|(a, b)| (a[0] - b[0]).hypot(a[1] - b[1]) < 0.6);
    let near = Vec::from_iter(near.map(|pair| pair.0[0]));
    let width = |xs: Vec<f64>| xs.first().zip(xs.last()).map_or(0.0, |(first, last)| (last - first).abs());
    2 * near.len() > one.len() && width(near) >= 0.9 * width(one.iter().map(|point| point[0]).collect())
}

fn heat_map(panel: &Panel, area: &Area) -> Option<Item> {
    let pixels = [area.width, area.height].map(|side| (side * PIXELS).clamp(1.0, MOST_PIXELS) as usize);
    let levels = heat::levels(panel, [&area.view.x, &area.view.y], pixels)?;
    let room = Room::at([0.0; 2], [area.width, area.height]);
    Some(Item::Image(Image { room, pixels, levels, palette: palette::of_levels(panel.shading) }))
}

/// A horizontal reference line has its label on it, wherever that hides least, and not in the legend.
fn name_thresholds(scene: &mut Scene, panel: &Panel, area: &Area) {
    for layer in panel.layers.iter().filter(|layer| !layer.label.is_empty()) {
        let Mark::Horizontal(height) = layer.mark else { continue };
        let (label, y) = (SMALL.fitted(&layer.label, area.width), area.y(height));
        let width = SMALL.width(&label);
        let lefts =
            [0.5, 1.0, 0.0, 0.75, 0.25, 0.62, 0.38, 0.88, 0.12].map(|share| 2.0 + share * (area.width - width - 4.0));
        let rooms = lefts.map(|left| Room::at([left - 1.0, y - 1.0 - SMALL.size], [width + 2.0, SMALL.size]));
        if let Some(room) = rooms.iter().min_by_key(|room| scene.crowding(room))
            && (0.0..=area.height).contains(&y)
        {
            scene.write(Text { colour: GREY, ..Text::new(label, SMALL, [room.left + 1.0, y - 1.8], 0.0) });
        }
    }
}

/// Without a stroke for a band that needs no edges.
fn line_look(pen: Pen, is_region: bool) -> Look {
    let colour = palette::series(pen.colour);
    match pen.kind {
        Kind::Line => {
            Look::dashed(colour, if pen.colour == NEUTRAL { 0.8 } else { 1.1 }, DASHES[pen.variant % DASHES.len()])
        }
        Kind::Reference => Look::dashed(GREY, 0.5, &[3.0, 2.0]),
        Kind::Band if pen.is_outline() => Look::dashed(colour, 0.6, DASHES[2]),
        // Edges show a band where another covers it.
        Kind::Band if pen.has_rivals || is_region => Look::stroked(colour, 0.35),
        Kind::Band => Look::default(),
        _ => Look::stroked(mixed(colour, WHITE, 0.4), 0.5),
    }
}

pub fn stroke(scene: &mut Scene, paths: Vec<Vec<Point>>, pen: Pen) {
    scene.draw(paths.into_iter().map(Shape::Line), line_look(pen, false));
}

pub fn fill(scene: &mut Scene, polygons: Vec<Vec<Point>>, pen: Pen) {
    let colour = palette::series(pen.colour);
    let look = match pen.kind {
        Kind::Bars => Look { fill: Some((mixed(WHITE, colour, 0.5), 1.0)), ..Look::stroked(colour, 0.3) },
        _ if pen.is_outline() => return,
        // The bands of groups cross each other.
        _ if pen.is_grouped => Look::filled(colour, 0.22),
        _ if pen.is_last => Look::filled(mixed(WHITE, colour, 0.42), 1.0),
        _ => Look::filled(mixed(WHITE, colour, 0.16 + 0.08 * pen.variant as f64), 1.0),
    };
    scene.draw(polygons.into_iter().map(Shape::Polygon), look);
}

/// An end that is out of view, or open, has an arrowhead in place of its cap.
pub fn whiskers(scene: &mut Scene, all: impl Iterator<Item = [(Point, bool); 2]>, pen: Pen) {
    let end = |([x, y], is_closed): (Point, bool), (from, _): (Point, bool)| {
        let (sin, cos) = (from[1] - y).atan2(from[0] - x).sin_cos();
        let back = if is_closed { 0.0 } else { 1.8 * CAP };
        let wing = |side: f64| [x + back * cos - side * sin, y + back * sin + side * cos];
        vec![wing(CAP), [x, y], wing(-CAP)]
    };
    let lines = all.filter(|[a, b]| a.0 != b.0).flat_map(|[a, b]| [vec![a.0, b.0], end(a, b), end(b, a)]);
    scene.draw(lines.map(Shape::Line), Look::stroked(palette::series(pen.colour), 0.6));
}

/// Markers shrink as they come to fill the area.
fn radius(points: usize, area: &Area) -> f64 {
    (0.125 * (area.width * area.height / points as f64).sqrt()).clamp(0.6, 2.0)
}

pub fn markers(scene: &mut Scene, points: impl Iterator<Item = Point>, pen: Pen, radius: f64) {
    let colour = palette::series(pen.colour);
    let look = match radius {
        _ if pen.kind == Kind::Hollow => Look { fill: Some((WHITE, 1.0)), ..Look::stroked(colour, 0.6) },
        1.7.. => Look::filled(colour, 1.0),
        _ => Look::filled(colour, (0.6 * radius + 0.05).min(0.75)),
    };
    // All have about the same area.
    let corners: &[Point] = match (pen.rank + pen.variant) % 5 {
        0 => &[],
        1 => &[[0.0, -1.35], [1.25, 0.85], [-1.25, 0.85]],
        2 => &[[-0.9, -0.9], [0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]],
        3 => &[[0.0, -1.3], [1.2, 0.0], [0.0, 1.3], [-1.2, 0.0]],
        _ => &[[0.0, 1.35], [1.25, -0.85], [-1.25, -0.85]],
    };
    let shape = |[x, y]: Point| match corners {
        [] => Shape::Circle([x, y], radius),
        _ => Shape::Polygon(corners.iter().map(|corner| [x + radius * corner[0], y + radius * corner[1]]).collect()),
    };
    scene.draw(points.map(shape), look);
}
