//! Dots within characters.

use super::{Drawing, Glyphs, Ink};
use crate::plot::legend::{PATTERNS, Pen, Sort};
use crate::plot::shapes::Point;

/// Dots on and off along a line, the lowest bit first, and how many they are.
const DASHES: [(u16, usize); PATTERNS] =
    [(1, 1), (0b001111, 6), (0b0011, 4), (0b00_1001_1111, 10), (0b0000_1111_1111, 12), (0b000101, 6)];
const DOTTED: [(u16, usize); 3] = [(0b01, 2), (0b0001, 4), (0b0000_0101, 8)];
/// Without braille, dashes are too coarse to tell apart, so further series get a character each.
const LETTERS: [char; PATTERNS - 1] = ['~', '=', '^', '#', '"'];

/// A character's contents. Each hides the ones before it, so points stay visible over curves and curves over bands.
#[derive(Clone, Copy, Default)]
struct Cell {
    shade: Option<(char, Ink)>,
    fill: (u8, Ink),
    stroke: (u8, Ink),
    symbol: Option<(char, Ink)>,
}

pub struct Canvas {
    glyphs: Glyphs,
    columns: usize,
    cells: Vec<Cell>,
    /// In dots.
    pub width: usize,
    pub height: usize,
}

impl Canvas {
    /// Neither size may be 0.
    pub fn new(columns: usize, rows: usize, glyphs: Glyphs) -> Canvas {
        let (across, down) = glyphs.dots();
        Canvas {
            glyphs,
            columns,
            cells: vec![Cell::default(); columns * rows],
            width: columns * across,
            height: rows * down,
        }
    }

    pub fn characters(&self) -> usize {
        self.cells.len()
    }

    /// The far edges belong to the last dots.
    fn dot(&self, point: Point) -> Option<(usize, usize)> {
        let inside =
            |at: f64, size: usize| (-0.01..=size as f64 + 0.01).contains(&at).then(|| (at as usize).min(size - 1));
        inside(point[0], self.width).zip(inside(point[1], self.height))
    }

    fn cell(&mut self, (x, y): (usize, usize)) -> (&mut Cell, u8) {
        let (across, down) = self.glyphs.dots();
        (&mut self.cells[y / down * self.columns + x / across], self.glyphs.bit(x % across, y % down))
    }

    pub fn shade(&mut self, column: usize, row: usize, level: u8) {
        self.cells[row * self.columns + column].shade = Some((self.glyphs.shade(level), Ink::Heat(level)));
    }

    pub fn marker(&mut self, point: Point, pen: Pen) {
        let symbol = self.glyphs.furniture().markers[pen.pattern];
        if let Some(dot) = self.dot(point) {
            self.cell(dot).0.symbol = Some((symbol, Ink::Series(pen.series)));
        }
    }

    /// One of a cloud of points, which curves show through.
    pub fn speck(&mut self, point: Point, pen: Pen) {
        if let Some(dot) = self.dot(point) {
            let (cell, bit) = self.cell(dot);
            cell.fill = (cell.fill.0 | bit, Ink::Series(pen.series));
        }
    }

    /// Fills a column of dots between two heights.
    pub fn fill(&mut self, x: usize, from: f64, to: f64, pen: Pen) {
        let (glyphs, ink) = (self.glyphs, Ink::Fill(pen.series));
        let solid = pen.sort == Sort::Bars && pen.pattern == 0;
        for y in from.min(to) as usize..(from.max(to).ceil() as usize).min(self.height) {
            let (cell, bit) = self.cell((x, y));
            let hatched = match pen.pattern % 3 {
                0 => x.is_multiple_of(2) && (y + x).is_multiple_of(4),
                1 => (x + y).is_multiple_of(2),
                _ => x.is_multiple_of(2),
            };
            match glyphs {
                Glyphs::Ascii if solid => cell.shade = Some(('#', ink)),
                Glyphs::Ascii | Glyphs::Blocks if !solid => {
                    cell.shade = Some((glyphs.furniture().fills[pen.pattern % 3], ink));
                }
                _ if solid || hatched => cell.fill = (cell.fill.0 | bit, ink),
                _ => {}
            }
        }
    }

    pub fn path(&mut self, points: &[Point], pen: Pen) {
        let lettered = self.glyphs != Glyphs::Braille && pen.sort == Sort::Line && pen.pattern > 0;
        let (dashes, period) = match pen.sort {
            Sort::Line if !lettered => DASHES[pen.pattern],
            Sort::Reference => DOTTED[pen.pattern % DOTTED.len()],
            Sort::Band => DOTTED[0],
            _ => DASHES[0],
        };
        let ink = if pen.sort == Sort::Band { Ink::Fill(pen.series) } else { Ink::Series(pen.series) };
        let (mut last, mut visited) = (None, 0);
        for pair in points.windows(2) {
            let (right, down) = (pair[1][0] - pair[0][0], pair[1][1] - pair[0][1]);
            let steps = right.abs().max(down.abs()).ceil().max(1.0);
            for step in (0..=steps as usize).map(|step| step as f64) {
                // Dividing last keeps whole steps whole, so that no dot is skipped.
                let point = [pair[0][0] + step * right / steps, pair[0][1] + step * down / steps];
                let Some(dot) = self.dot(point) else { continue };
                let (x, y) = last.replace(dot).unwrap_or(dot);
                // Dashes count dots along the way, so they do not depend on how finely a curve is sampled.
                visited += usize::from(if right.abs() >= down.abs() { x != dot.0 } else { y != dot.1 });
                let (cell, bit) = self.cell(dot);
                if lettered {
                    cell.symbol = Some((LETTERS[pen.pattern - 1], ink));
                } else if dashes >> (visited % period) & 1 == 1 {
                    cell.stroke = (cell.stroke.0 | bit, ink);
                }
            }
        }
    }

    pub fn print(&self, drawing: &mut Drawing, left: usize, top: usize) {
        for (index, cell) in self.cells.iter().enumerate() {
            let dots = [cell.stroke, cell.fill].into_iter().find(|dots| dots.0 != 0);
            let dots = dots.map(|(bits, ink)| (self.glyphs.symbol(bits), ink));
            if let Some((symbol, ink)) = cell.symbol.or(dots).or(cell.shade) {
                drawing.put(left + index % self.columns, top + index / self.columns, symbol, ink);
            }
        }
    }
}
