//! A panel's layers as paths.

use std::collections::BTreeMap;

use super::markup::{Svg, polyline, rectangle};
use crate::plot::legend::{Key, PATTERNS, Pen, Pens, Sort};
use crate::plot::shapes::{Area, Point};
use crate::plot::thin::thinned;
use crate::plot::{Mark, Panel, heat, heat_colour};

/// Okabe and Ito's colours, which colour-blind readers can tell apart, without the yellow.
const COLOURS: [&str; 8] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#999999"];
const DASHES: [&str; PATTERNS] = ["none", "7 4", "1 4", "9 4 1 4", "14 5", "4 4"];
const REFERENCE_DASHES: [&str; 3] = ["4 3", "1 3", "8 3"];
/// A heat map is sampled down to this many cells each way.
const MOST_TILES: usize = 256;
pub const SWATCH: f64 = 26.0;

pub fn paint(svg: &mut Svg, panel: &Panel, area: &Area, pens: &Pens) {
    let mut layers: Vec<_> = panel.layers.iter().map(|layer| (pens.pen(layer), &layer.mark)).collect();
    // Points go over curves, unless they are so many that they would hide them.
    let crowd = |mark: &Mark| matches!(mark, Mark::Points(points) if points.len() > 500);
    layers.sort_by_key(|(pen, mark)| std::cmp::Reverse(if crowd(mark) { Sort::Slopes } else { pen.sort }));
    let on_heat = heat::scale(panel).is_some();
    for (pen, mark) in layers {
        let thinned = thinned(mark, &area.view);
        let mark = thinned.as_ref().unwrap_or(mark);
        let outline: String = area.paths(mark).into_iter().map(polyline).collect();
        match mark {
            Mark::Heat { x, y, values } => tiles(svg, panel, area, [x, y], values),
            Mark::Points(points) => markers(svg, &area.dots(points).collect::<Vec<_>>(), pen),
            Mark::Bars(bars) => fill(svg, &area.boxes(bars).map(rectangle).collect::<String>(), pen),
            Mark::Band(rows) => fill(svg, &area.ribbons(rows).iter().map(|rows| ribbon(rows)).collect::<String>(), pen),
            _ if on_heat => {
                svg.path(&outline, r##"fill="none" stroke="#fff" stroke-width="3.6" stroke-linejoin="round""##)
            }
            _ => {}
        }
        stroke(svg, &outline, pen);
    }
}

/// A sample of a legend's entry, from a point rightwards.
pub fn swatch(svg: &mut Svg, key: &Key, [x, y]: Point) {
    for &pen in &key.pens {
        match pen.sort {
            Sort::Points => markers(svg, &[[x + SWATCH / 2.0, y]], pen),
            Sort::Band | Sort::Bars => fill(svg, &rectangle([x, x + SWATCH, y - 6.0, y + 6.0]), pen),
            Sort::Slopes => stroke(svg, &polyline([[x + 8.0, y + 5.0], [x + SWATCH - 8.0, y - 5.0]]), pen),
            _ => stroke(svg, &polyline([[x, y], [x + SWATCH, y]]), pen),
        }
    }
}

fn colour(pen: Pen) -> &'static str {
    COLOURS[pen.series % COLOURS.len()]
}

fn stroke(svg: &mut Svg, data: &str, pen: Pen) {
    let (width, dashes) = match pen.sort {
        Sort::Line => (1.8, DASHES[pen.pattern]),
        Sort::Reference => (1.0, REFERENCE_DASHES[pen.pattern % REFERENCE_DASHES.len()]),
        Sort::Band => (0.6, DASHES[pen.pattern]),
        _ => (1.1, DASHES[0]),
    };
    let shape = r#"fill="none" stroke-linejoin="round" stroke-linecap="round""#;
    svg.path(data, &format!(r#"{shape} stroke="{}" stroke-width="{width}" stroke-dasharray="{dashes}""#, colour(pen)));
}

fn fill(svg: &mut Svg, data: &str, pen: Pen) {
    let look = match pen.sort {
        Sort::Bars => r##"fill-opacity="0.55" stroke="#fff" stroke-width="0.5""##,
        _ if pen.pattern.is_multiple_of(2) => r#"fill-opacity="0.16""#,
        _ => r#"fill-opacity="0.28""#,
    };
    svg.path(data, &format!(r#"fill="{}" {look}"#, colour(pen)));
}

fn ribbon(rows: &[[f64; 3]]) -> String {
    if let [[x, lower, upper]] = *rows {
        return rectangle([x - 4.0, x + 4.0, upper, lower]);
    }
    polyline(rows.iter().map(|row| [row[0], row[1]]).chain(rows.iter().rev().map(|row| [row[0], row[2]]))) + "Z"
}

fn markers(svg: &mut Svg, points: &[Point], pen: Pen) {
    let (size, look) = match points.len() {
        ..=60 => (3.4, r##"stroke="#fff" stroke-width="0.6""##),
        61..=500 => (2.3, r#"fill-opacity="0.75""#),
        _ => (1.3, r#"fill-opacity="0.45""#),
    };
    let corners: &[Point] = match pen.pattern {
        0 => &[],
        1 => &[[0.0, -1.3], [1.2, 0.9], [-1.2, 0.9]],
        2 => &[[-0.9, -0.9], [0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]],
        3 => &[[0.0, -1.3], [1.3, 0.0], [0.0, 1.3], [-1.3, 0.0]],
        4 => &[[0.0, 1.3], [1.2, -0.9], [-1.2, -0.9]],
        _ => &[[-1.1, -1.1], [1.1, 1.1], [1.1, -1.1], [-1.1, 1.1]],
    };
    svg.line(&format!(r#"<g fill="{}" {look}>"#, colour(pen)));
    for [x, y] in points {
        svg.line(&match corners {
            [] => format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="{size}"/>"#),
            _ => format!(r#"<path d="{}Z"/>"#, polyline(corners.iter().map(|c| [x + size * c[0], y + size * c[1]]))),
        });
    }
    svg.line("</g>");
}

fn tiles(svg: &mut Svg, panel: &Panel, area: &Area, [x, y]: [&[f64]; 2], values: &[f64]) {
    let Some(scale) = heat::scale(panel) else { return };
    let spans = |edges: Vec<f64>, size: f64| -> Vec<(usize, [f64; 2])> {
        let cells = edges.len().saturating_sub(1);
        let step = cells.div_ceil(MOST_TILES).max(1);
        let span = |first: usize| [edges[first], edges[(first + step).min(cells)]].map(|edge| edge.clamp(0.0, size));
        (0..cells).step_by(step).map(|first| (first, span(first))).filter(|(_, [a, b])| (a - b).abs() > 0.0).collect()
    };
    let across = spans(heat::edges(x, area.view.x.log).into_iter().map(|edge| area.x(edge)).collect(), area.width);
    let down = spans(heat::edges(y, area.view.y.log).into_iter().map(|edge| area.y(edge)).collect(), area.height);
    let mut by_level = BTreeMap::<u8, String>::new();
    for (j, [top, bottom]) in down {
        let level = |i: usize| heat::level(&scale, *values.get(j * x.len() + i)?);
        for run in across.chunk_by(|a, b| level(a.0) == level(b.0)) {
            if let Some(level) = level(run[0].0) {
                *by_level.entry(level).or_default() += &rectangle([run[0].1[0], run[run.len() - 1].1[1], top, bottom]);
            }
        }
    }
    by_level.iter().for_each(|(&level, data)| shade(svg, data, level));
}

pub fn shade(svg: &mut Svg, data: &str, level: u8) {
    let [red, green, blue] = heat_colour(level);
    svg.path(data, &format!(r##"fill="#{red:02x}{green:02x}{blue:02x}" shape-rendering="crispEdges""##));
}
