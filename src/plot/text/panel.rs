//! One panel with its axes.

use super::drawing::{Drawing, Frame, Ink, Room};
use super::marks::{is_shaded, paint};
use crate::plot::axis::Axis;
use crate::plot::figure::Panel;
use crate::plot::heat;
use crate::plot::label::width;
use crate::plot::legend::Pens;
use crate::plot::ticks::{Ruler, Tick};
use crate::plot::view::View;

/// Where a panel stands in its figure.
pub struct Slot<'a> {
    pub index: usize,
    pub view: View,
    pub room: Room,
    pub title: &'a str,
    /// Empty if the figure has one for all its panels.
    pub y_label: &'a str,
    /// Or else its neighbour has them.
    pub has_y_numbers: bool,
}

/// The columns left of a y axis. A least width lines up the panels of a column.
pub fn gutter<'a>(labels: impl Iterator<Item = &'a String>) -> usize {
    labels.map(|label| width(label)).fold(4, usize::max)
}

impl Drawing {
    /// What does not fit is left out: the colour scale first, then the labels, then the axes.
    pub(super) fn panel(&mut self, panel: &Panel, pens: &Pens, slot: Slot) {
        let Slot { index, view, mut room, title, y_label, has_y_numbers } = slot;
        if room.width == 0 || room.height == 0 {
            return;
        }
        let Room { left, top, width, height } = room;
        let mut frame = Frame { panel: index, left, top, width, height, view };
        if room.width >= 12 - 4 * usize::from(!has_y_numbers) && room.height >= 4 {
            if let Some(scale) = heat::scale(panel).filter(|_| room.height >= 8 && is_shaded(panel, &self.sheet)) {
                room.height -= 1;
                self.heat_key(panel, &scale, room);
            }
            let headed = room.height >= 5 && !(title.is_empty() && y_label.is_empty());
            if headed {
                self.heading(y_label, title, room);
            }
            let named = room.height >= 5 + usize::from(headed) && !panel.x.label.is_empty();
            frame.top += usize::from(headed);
            frame.height = room.height - 2 - usize::from(headed) - usize::from(named);
            self.y_axis(&panel.y, &mut frame, has_y_numbers);
            self.x_axis(&panel.x, &frame, room.left);
            if named {
                let label = self.short(&panel.x.label, frame.width);
                let column = frame.left + (frame.width - self::width(&label)) / 2;
                self.write(column, frame.top + frame.height + 2, &label, Ink::Label);
            }
        }
        paint(panel, &frame, pens, &self.sheet).print(self, frame.left, frame.top);
        self.frames.push(frame);
    }

    /// A label on the left of a row, and a title in the middle.
    pub(super) fn heading(&mut self, label: &str, title: &str, room: Room) {
        let title = self.short(title, room.width);
        let label = self.short(label, room.width.saturating_sub(width(&title) + 2 * title.len().min(1)));
        let after = self.write(room.left, room.top, &label, Ink::Label);
        let centred = room.left + (room.width - width(&title)) / 2;
        self.write(centred.max(after + 2 * label.len().min(1)), room.top, &title, Ink::Title);
    }

    /// Takes the columns that it needs from the left of the frame.
    fn y_axis(&mut self, axis: &Axis, frame: &mut Frame, has_numbers: bool) {
        let most = if axis.categories.is_empty() { (frame.height / 3 + 3).min(8) } else { frame.height };
        // Steps of one row and of two would make even ticks look uneven.
        let is_even = |ticks: &[Tick]| {
            let steps = || ticks.windows(2).map(|pair| frame.row(pair[0].share) - frame.row(pair[1].share));
            steps().all(|step| step >= 2) || steps().all(|step| step == 1 || (step > 0 && !axis.categories.is_empty()))
        };
        let mut ticks = Ruler { axis, scale: &frame.view.y, power: 0 }.ticks(most, is_even);
        ticks.retain(|_| !axis.is_bare);
        let gutter = if has_numbers { gutter(ticks.iter().map(|tick| &tick.label)).min(frame.width / 2) } else { 0 };
        let (line, charset) = (frame.left + gutter, self.sheet.glyphs.charset());
        (0..frame.height).for_each(|row| self.put(line, frame.top + row, charset.upright, Ink::Axis));
        for tick in &ticks {
            let (label, row) = (self.short(&tick.label, gutter), frame.row(tick.share));
            self.write(line - width(&label), row, &label, Ink::Label);
            self.put(line, row, charset.left_tick, Ink::Axis);
        }
        if let Some(share) = frame.view.y.break_at().filter(|share| (0.0..1.0).contains(share))
            && ticks.iter().all(|tick| frame.row(tick.share) != frame.row(share))
        {
            self.put(line, frame.row(share), '/', Ink::Axis);
        }
        frame.left += gutter + 1;
        frame.width -= gutter + 1;
    }

    fn x_axis(&mut self, axis: &Axis, frame: &Frame, leftmost: usize) {
        let (row, charset) = (frame.top + frame.height, self.sheet.glyphs.charset());
        self.put(frame.left - 1, row, charset.corner, Ink::Axis);
        (0..frame.width).for_each(|column| self.put(frame.left + column, row, charset.level, Ink::Axis));
        let (most, longest) = match axis.categories.len() {
            0 => ((frame.width / 10 + 3).min(11), frame.width),
            n => (n.min(frame.width), (frame.width / n).saturating_sub(1).max(3)),
        };
        let gap = if axis.categories.is_empty() { 2 } else { 1 };
        // Labels are centred on their ticks, but stay inside the panel.
        let span = |tick: &Tick| {
            let (width, end) = (width(&tick.label).min(longest), frame.left + frame.width);
            let start = frame.column(tick.share).saturating_sub(width / 2).min(end.saturating_sub(width)).max(leftmost);
            start..start + width
        };
        let spaced = |ticks: &[Tick]| ticks.windows(2).all(|pair| span(&pair[0]).end + gap <= span(&pair[1]).start);
        let mut free = leftmost;
        for tick in (Ruler { axis, scale: &frame.view.x, power: 0 }).ticks(most, spaced) {
            let (label, span) = (self.short(&tick.label, longest), span(&tick));
            self.put(frame.column(tick.share), row, charset.bottom_tick, Ink::Axis);
            if span.start >= free {
                free = self.write(span.start, row + 1, &label, Ink::Label) + 1;
            }
        }
        if let Some(share) = frame.view.x.break_at().filter(|share| (0.0..1.0).contains(share)) {
            self.put(frame.column(share), row, '/', Ink::Axis);
        }
    }
}
