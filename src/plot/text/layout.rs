//! Panels on a sheet.

use itertools::Itertools;

use super::drawing::{Drawing, Ink, Room};
use super::legend::{legend_lines, legend_width};
use super::panel::{Slot, gutter};
use super::sheet::Sheet;
use crate::plot::figure::{Figure, LegendPlace, Panel, joined, letter};
use crate::plot::heat;
use crate::plot::label::width;
use crate::plot::legend::{Key, Pens};
use crate::plot::view::View;

/// The least columns and rows in which a panel is worth reading.
const LEAST: (usize, usize) = (24, 8);
/// A scatter matrix is read for its shapes, which need less. So does a panel without numbers of its own.
const LEAST_IN_MATRIX: (usize, usize) = (18, 7);
/// The parts of a page bring their own legends.
const LEAST_WIDTH_OF_PART: usize = 36;
/// Between panels side by side.
const GUTTER: usize = 2;

impl Figure {
    pub fn draw(&self, sheet: &Sheet) -> Drawing {
        let (mut drawing, mut room) = blank(sheet);
        let (pens, views) = (Pens::of(&self.panels), self.views());
        let (keys, is_shared) = (self.keys(&pens, &self.panels), self.has_one_y_axis(&views));
        let is_paged = |room: Room| {
            let (slots, columns, rows) = self.grid(room, is_shared);
            slots.len() > columns * rows
        };
        let header = Room { height: usize::from(room.height >= 6 && (self.has_header() || is_paged(room))), ..room };
        (room.top, room.height) = (header.height, room.height - header.height);
        let has_keys = header.height > 0 && !is_paged(room) && self.header_holds(&keys, room.width);
        drawing.legend(if has_keys { &[] } else { &keys }, &mut room);

        let (slots, columns, rows) = self.grid(room, is_shared);
        let pages: Vec<_> = slots.chunks(columns * rows).collect();
        let page = sheet.page % pages.len().max(1);
        drawing.pages = pages.len().max(1);
        if header.height > 0 {
            let turned = if pages.len() > 1 { format!("page {} of {}", page + 1, pages.len()) } else { String::new() };
            self.header(&mut drawing, header, if has_keys { &keys } else { &[] }, &turned);
        }
        // Where the first column has the numbers for all, it gets the room for them.
        let lead = if is_shared { gutter(self.panels[0].y.categories.iter()).min(room.width / 4) } else { 0 };
        let (width, height) = ((room.width + GUTTER - lead) / columns, room.height / rows);
        for (place, &index) in pages.get(page).copied().unwrap_or_default().iter().enumerate() {
            let (column, top, panel) = (place % columns, room.top + place / columns * height, &self.panels[index]);
            let (left, own) = if column == 0 { (0, lead) } else { (lead + column * width, 0) };
            let room = Room { left, top, width: (width + own).saturating_sub(GUTTER), height };
            if !self.parts.is_empty() {
                self.draw_with_legend(&mut drawing, index, &views[index], room);
            } else if !panel.is_blank() {
                let y_label = if self.common_y_label().is_some() { "" } else { y_label(panel) };
                let (title, has_y_numbers) = (&panel.heading(), column == 0 || !is_shared);
                drawing.panel(panel, &pens, Slot { index, view: views[index], room, title, y_label, has_y_numbers });
            }
        }
        drawing
    }

    /// One panel on the whole sheet, through any view.
    pub fn draw_panel(&self, index: usize, view: &View, sheet: &Sheet) -> Drawing {
        let (mut drawing, room) = blank(sheet);
        if index < self.panels.len() {
            self.draw_with_legend(&mut drawing, index, view, room);
        }
        drawing
    }

    fn draw_with_legend(&self, drawing: &mut Drawing, index: usize, view: &View, mut room: Room) {
        let (mut part, mut first, mut title) = (&self.panels[..], 0, String::new());
        for (place, (count, figure)) in self.parts.iter().enumerate() {
            if (first..first + count).contains(&index) {
                (part, title) = (&self.panels[first..first + count], format!("{} {}", letter(place), figure.heading));
            }
            first += count;
        }
        let (pens, mut panel) = (Pens::of(part), self.panels[index].clone());
        drawing.legend(&self.keys(&pens, &self.panels[index..=index]), &mut room);
        panel.set_logs([view.x.log, view.y.log]);
        let (title, y_label) = (&joined(title.trim(), &panel.heading()), y_label(&panel));
        drawing.panel(&panel, &pens, Slot { index, view: *view, room, title, y_label, has_y_numbers: true });
    }

    /// The height at which all the panels look well.
    pub fn rows_wanted(&self, width: usize) -> usize {
        let (slots, columns) = self.matrix(width).unwrap_or_else(|| {
            let slots = self.filled();
            let rows = slots.len().div_ceil((width / 34).max(1));
            let columns = slots.len().div_ceil(rows.max(1)).max(1);
            (slots, columns)
        });
        let usual = (width / columns / 8 + 5).min(13);
        let wish = |panel: &Panel| match panel.is_lying() && heat::scale(panel).is_none() {
            true => panel.y.categories.len().min(30),
            false => usual,
        };
        let each = self.panels.iter().map(wish).max().unwrap_or(usual) + self.frame_rows();
        let keys = self.keys(&Pens::of(&self.panels), &self.panels);
        let legend =
            if self.has_header() && self.header_holds(&keys, width) { 0 } else { legend_lines(&keys, width).len() };
        slots.len().div_ceil(columns) * each + legend.min(4) + usize::from(self.has_header())
    }

    /// The top row: the label of all y axes, the caption, and on the right the page or the legend.
    fn header(&self, drawing: &mut Drawing, row: Room, keys: &[Key], turned: &str) {
        let label = self.common_y_label().unwrap_or_default();
        let start = row.width.saturating_sub(legend_width(keys).max(width(turned)));
        let room = Room { width: if start < row.width { start.saturating_sub(GUTTER) } else { start }, ..row };
        let is_crowded = !self.has_own_caption() && width(label) + GUTTER + width(&self.caption()) > room.width;
        drawing.heading(label, &if is_crowded && !label.is_empty() { String::new() } else { self.caption() }, room);
        drawing.keys(keys, start, 0, row.width);
        drawing.write(start, 0, turned, Ink::Label);
    }

    fn has_header(&self) -> bool {
        !(self.caption().is_empty() && self.common_y_label().unwrap_or_default().is_empty())
    }

    /// It says more than the kind of figure, so it gives way to nothing.
    fn has_own_caption(&self) -> bool {
        !(self.heading.is_empty() && self.note.is_empty())
    }

    fn header_holds(&self, keys: &[Key], columns: usize) -> bool {
        let caption = if self.has_own_caption() { width(&self.caption()) + GUTTER } else { 0 };
        width(self.common_y_label().unwrap_or_default()) + caption + 2 * GUTTER + legend_width(keys) <= columns
    }

    fn common_y_label(&self) -> Option<&str> {
        let mut labels = self.panels.iter().filter(|panel| !panel.is_blank()).map(y_label);
        labels.all_equal_value().ok().filter(|_| self.parts.is_empty())
    }

    fn has_one_y_axis(&self, views: &[View]) -> bool {
        let is_same = |(panel, view): (&Panel, &View)| panel.y == self.panels[0].y && view.y == views[0].y;
        self.parts.is_empty() && self.panels.len() > 1 && self.panels.iter().zip(views).all(is_same)
    }

    /// The rows of a panel that are not for its marks: the x axis with its numbers and label, a heading and a key.
    fn frame_rows(&self) -> usize {
        let is_headed = self.common_y_label().is_none() || self.panels.iter().any(|panel| !panel.heading().is_empty());
        let has_key = !self.parts.is_empty() || self.panels.iter().any(|panel| heat::scale(panel).is_some());
        3 + usize::from(is_headed) + usize::from(has_key)
    }

    /// None for all the panels of a page, whose parts each have their own.
    fn keys<'a>(&self, pens: &Pens<'a>, panels: &'a [Panel]) -> Vec<Key<'a>> {
        let is_hidden = self.legend == LegendPlace::Hidden || (!self.parts.is_empty() && panels.len() > 1);
        if is_hidden { Vec::new() } else { pens.keys(panels) }
    }

    fn filled(&self) -> Vec<usize> {
        self.panels.iter().positions(|panel| !panel.is_blank()).collect()
    }

    /// The panels and their fixed columns, if the figure has any and they fit.
    fn matrix(&self, width: usize) -> Option<(Vec<usize>, usize)> {
        let fits =
            |columns: &usize| self.parts.is_empty() && (1..=(width + GUTTER) / LEAST_IN_MATRIX.0).contains(columns);
        self.columns.filter(fits).map(|columns| ((0..self.panels.len()).collect(), columns))
    }

    /// The panels in order, and the columns and rows of a page.
    fn grid(&self, room: Room, has_one_y_axis: bool) -> (Vec<usize>, usize, usize) {
        // The first rows of a triangle alone would leave most of the sheet empty.
        if let Some((slots, columns)) = self.matrix(room.width)
            && let rows = slots.len().div_ceil(columns).max(1)
            && rows <= room.height / LEAST_IN_MATRIX.1
        {
            return (slots, columns, rows);
        }
        let mut slots = self.filled();
        // Of a scatter matrix that does not fit, the pairs say more than the histograms.
        slots.sort_by_cached_key(|&index| self.panels[index].y.is_bare);
        let (frame, fitting) = (self.frame_rows(), |least: usize| ((room.width + GUTTER) / least).max(1));
        let least =
            |panel: &Panel| if panel.is_lying() { panel.y.categories.len() + frame } else { LEAST.1.max(frame + 4) };
        let most_rows = (room.height / self.panels.iter().map(least).max().unwrap_or(1).min(2 * LEAST.1)).max(1);
        // Narrower panels are better than a second page.
        let (needed, narrow) = (slots.len().div_ceil(most_rows), fitting(LEAST_IN_MATRIX.0));
        let most_columns = match fitting(LEAST.0) {
            _ if !self.parts.is_empty() => fitting(LEAST_WIDTH_OF_PART),
            _ if has_one_y_axis => narrow,
            usual if needed <= narrow => usual.max(needed),
            usual => usual,
        };
        let rows = |columns: usize| slots.len().div_ceil(columns).max(1);
        // A character is about twice as high as wide, and a panel looks best a little wider than high.
        let size =
            |&columns: &usize| (room.width / columns).min(5 * (room.height / rows(columns)).saturating_sub(frame));
        let best = (1..=most_columns).rev().filter(|&columns| rows(columns) <= most_rows).max_by_key(size);
        let (columns, rows) = best.map_or((most_columns, most_rows), |columns| (columns, rows(columns)));
        (slots, columns, rows)
    }
}

fn y_label(panel: &Panel) -> &str {
    if panel.y.is_bare { "" } else { &panel.y.label }
}

fn blank(sheet: &Sheet) -> (Drawing, Room) {
    let &Sheet { width, height, .. } = sheet;
    (Drawing::blank(*sheet), Room { left: 0, top: 0, width, height })
}
