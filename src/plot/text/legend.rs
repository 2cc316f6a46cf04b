//! Legends and colour scales.

use super::canvas::Canvas;
use super::drawing::{Drawing, Ink, Room};
use super::marks::{SWATCH, shown_level, swatch};
use super::sheet::Sheet;
use crate::plot::figure::Panel;
use crate::plot::label::width;
use crate::plot::legend::Key;
use crate::plot::scale::Scale;

/// Between a legend's entries.
const GAP: usize = 2;

impl Drawing {
    /// On the row below the room.
    pub(super) fn heat_key(&mut self, panel: &Panel, scale: &Scale, room: Room) {
        const STEPS: usize = 10;
        let end = |share: f64| {
            let rounded: f64 = format!("{:.2e}", scale.value(share)).parse().unwrap_or(0.0);
            let is_plain = rounded == 0.0 || (1e-3..1e6).contains(&rounded.abs());
            if is_plain { format!("{rounded}") } else { format!("{rounded:e}") }
        };
        let (low, high) = (end(0.0) + " ", format!(" {}{}", end(1.0), if scale.log { " log" } else { "" }));
        let Some(spare) = room.width.checked_sub(low.len() + STEPS + high.len()) else { return };
        let (name, row) = (self.short(panel.heat_label(), spare.saturating_sub(1)), room.top + room.height);
        let column = self.write(room.left, row, &name, Ink::Label) + name.len().min(1);
        let column = self.write(column, row, &low, Ink::Label);
        let mut bar = Canvas::new(Sheet { width: STEPS, height: 1, ..self.sheet });
        let level = |half: usize| shown_level(panel, &self.sheet, (half % STEPS * 255 / (STEPS - 1)) as u8);
        bar.shade((0..2 * STEPS).map(level).map(Some));
        bar.print(self, column, row);
        self.write(column + STEPS, row, &high, Ink::Label);
    }

    /// Takes the rows that it needs from the bottom of the room, and counts the entries that do not fit.
    pub(super) fn legend(&mut self, keys: &[Key], room: &mut Room) {
        const MORE: usize = " +999".len();
        let mut lines = legend_lines(keys, room.width);
        let allowed = if room.width < 20 { 0 } else { room.height.saturating_sub(4) / 4 };
        if lines.len() > allowed {
            lines = legend_lines(keys, room.width.saturating_sub(MORE));
            lines.truncate(allowed);
        }
        room.height -= lines.len();
        let mut after = None;
        for (row, line) in (room.top + room.height..).zip(&lines) {
            after = Some((self.keys(line, room.left, row, room.width - SWATCH - 1 - MORE), row));
        }
        let hidden = keys.len() - lines.iter().map(|line| line.len()).sum::<usize>();
        if let Some((column, row)) = after.filter(|_| hidden > 0) {
            self.write(column + 1, row, &format!("+{}", hidden.min(999)), Ink::Label);
        }
    }

    /// Writes entries in one line, with labels of at most `longest` columns. Returns the column after them.
    pub(super) fn keys(&mut self, keys: &[Key], mut column: usize, row: usize, longest: usize) -> usize {
        for key in keys {
            swatch(key, &self.sheet).print(self, column, row);
            let label = self.short(key.label, longest);
            column = self.write(column + indent(key), row, &label, Ink::Label) + GAP;
        }
        column.saturating_sub(GAP)
    }
}

/// A heading has no swatch.
fn indent(key: &Key) -> usize {
    if key.pens.is_empty() { 0 } else { SWATCH + 1 }
}

/// Of all the entries in one line.
pub fn legend_width(keys: &[Key]) -> usize {
    keys.iter().map(|key| indent(key) + width(key.label) + GAP).sum::<usize>().saturating_sub(GAP)
}

pub fn legend_lines<'k, 'a>(keys: &'k [Key<'a>], columns: usize) -> Vec<&'k [Key<'a>]> {
    let (mut lines, mut first, mut used) = (Vec::new(), 0, 0);
    for (index, key) in keys.iter().enumerate() {
        let needed = indent(key) + width(key.label);
        if index > first && used + needed > columns {
            lines.push(&keys[first..index]);
            (first, used) = (index, 0);
        }
        used += needed + GAP;
    }
    lines.extend(Some(&keys[first..]).filter(|rest| !rest.is_empty()));
    lines
}
