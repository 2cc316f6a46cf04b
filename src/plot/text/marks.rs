//! A panel's layers on a canvas.

use super::canvas::Canvas;
use super::{Frame, Glyphs};
use crate::plot::legend::{Key, Pen, Pens, Sort};
use crate::plot::shapes::Area;
use crate::plot::{Mark, Panel, heat};

/// In characters.
pub const SWATCH: usize = 4;

pub fn paint(panel: &Panel, frame: &Frame, pens: &Pens, glyphs: Glyphs) -> Canvas {
    let mut canvas = Canvas::new(frame.width, frame.height, glyphs);
    let area = Area { view: frame.view, width: canvas.width as f64, height: canvas.height as f64 };
    let mut layers: Vec<_> = panel.layers.iter().map(|layer| (pens.pen(layer), &layer.mark)).collect();
    layers.sort_by_key(|layer| std::cmp::Reverse(layer.0.sort));
    for (pen, mark) in layers {
        match mark {
            Mark::Heat { x, y, values } => shade(&mut canvas, panel, frame, [x, y], values),
            Mark::Bars(bars) => area.boxes(bars).for_each(|corners| bar(&mut canvas, corners, pen)),
            Mark::Band(rows) => area.ribbons(rows).iter().for_each(|rows| ribbon(&mut canvas, rows, pen)),
            Mark::Points(points) => {
                // So many markers would hide the curves and each other.
                let crowd = area.dots(points).nth(canvas.characters() / 5 + 8).is_some();
                let specks = crowd && pen.pattern == 0;
                area.dots(points).for_each(|dot| if specks { canvas.speck(dot, pen) } else { canvas.marker(dot, pen) });
            }
            _ => {}
        }
        if pen.sort != Sort::Band || glyphs == Glyphs::Braille {
            area.paths(mark).iter().for_each(|path| canvas.path(path, pen));
        }
    }
    canvas
}

fn shade(canvas: &mut Canvas, panel: &Panel, frame: &Frame, [x, y]: [&[f64]; 2], values: &[f64]) {
    let Some(scale) = heat::scale(panel) else { return };
    let (across, up) = (heat::edges(x, frame.view.x.log), heat::edges(y, frame.view.y.log));
    for (column, row) in (0..frame.height).flat_map(|row| (0..frame.width).map(move |column| (column, row))) {
        let point = frame.point_at(frame.left + column, frame.top + row);
        let cell = heat::cell(&across, point[0]).zip(heat::cell(&up, point[1]));
        if let Some(level) = cell.and_then(|(i, j)| heat::level(&scale, *values.get(j * x.len() + i)?)) {
            canvas.shade(column, row, level);
        }
    }
}

fn bar(canvas: &mut Canvas, [left, right, top, bottom]: [f64; 4], pen: Pen) {
    let first = (left.round() as usize).min(canvas.width - 1);
    (first..(right.round() as usize).max(first + 1)).for_each(|x| canvas.fill(x, top, bottom, pen));
}

fn ribbon(canvas: &mut Canvas, rows: &[[f64; 3]], pen: Pen) {
    for (a, b) in rows.iter().zip(rows.iter().skip(1).chain(rows.last())) {
        let (left, right) = (a[0].min(b[0]), a[0].max(b[0]));
        for x in left as usize..((right + 1.0) as usize).min(canvas.width) {
            let share = if left < right { ((x as f64 + 0.5 - a[0]) / (b[0] - a[0])).clamp(0.0, 1.0) } else { 0.0 };
            canvas.fill(x, a[1] + share * (b[1] - a[1]), a[2] + share * (b[2] - a[2]), pen);
        }
    }
}

/// A sample of a legend's entry.
pub fn swatch(key: &Key, glyphs: Glyphs) -> Canvas {
    let mut canvas = Canvas::new(SWATCH, 1, glyphs);
    let (width, height) = (canvas.width as f64, canvas.height as f64);
    for &pen in &key.pens {
        match pen.sort {
            Sort::Points => canvas.marker([width - 0.5, 0.0], pen),
            Sort::Band | Sort::Bars => bar(&mut canvas, [0.0, width, 0.0, height], pen),
            Sort::Slopes => canvas.path(&[[width / 2.0, height], [width, 0.0]], pen),
            _ => canvas.path(&[[0.0, height / 2.0], [width, height / 2.0]], pen),
        }
    }
    canvas
}
