//! The column of cells, scrolled as little as will show the focused one. Only cells in sight are laid out.

use ratatui::style::Style;
use ratatui::text::Line;

use super::card::{Card, Layouts};
use super::text::{Lines, paragraphs};
use super::{Look, Part, editing};
use crate::tui::commands::Command;
use crate::tui::state::{Mode, Workbench};

#[derive(Default)]
pub struct Column {
    pub layouts: Layouts,
    /// The first cell in sight, and how many of its lines are above the screen.
    top: (usize, usize),
    /// The first line or field in sight in an editor.
    first_edited: usize,
}

impl Column {
    /// Also returns by how many lines the focused cell is taller than the room.
    pub fn draw(&mut self, workbench: &Workbench, look: &Look, room: usize) -> (Part, usize) {
        let (focus, count) = (workbench.focus, workbench.session().cells().len());
        if count == 0 {
            let words =
                format!("\n This session has no cells. `{}` adds one: begin with data.", look.key(Command::Add));
            return (paragraphs(&words, Style::new(), look.theme, look.width).into(), 0);
        }
        let Part { lines: focused, cursor } = self.focused(workbench, look, room);
        let mut card = |cell: usize| {
            let card = Card { workbench, look, cell };
            card.framed(card.body(&mut self.layouts))
        };
        let excess =
            focused.len().saturating_sub(room + usize::from(focused.last().is_some_and(|last| last.width() == 0)));
        let read = workbench.reading.at.min(excess);

        // The cells above, from the focus upwards, and those below.
        let (mut above, mut below): (Vec<Lines>, Lines) = Default::default();
        let height = |cards: &[Lines]| cards.iter().map(Vec::len).sum::<usize>();
        let lowest = room.saturating_sub(focused.len() + usize::from(focus + 1 < count));
        while focus - above.len() > self.top.0 && height(&above) < lowest + self.top.1 {
            above.push(card(focus - above.len() - 1));
        }
        let mut start = height(&above).saturating_sub(self.top.1).min(lowest);
        for cell in focus + 1..count {
            if start + focused.len() + below.len() >= room {
                break;
            }
            below.extend(card(cell));
        }
        // At the end of the session, free room shows more of what is above; but not so that text jumps while it is typed.
        if matches!(workbench.mode, Mode::Cells) {
            start = start.max(room.saturating_sub(focused.len() + below.len()));
        }
        while above.len() < focus && height(&above) < start {
            above.push(card(focus - above.len() - 1));
        }
        start = start.min(height(&above));
        while above.last().is_some_and(|last| height(&above) - last.len() >= start) {
            above.pop();
        }
        let hidden = height(&above) - start;
        self.top = (focus - above.len(), hidden);

        let all = above.into_iter().rev().flatten().chain(focused).chain(below);
        let lines: Vec<Line> = all.skip(hidden + read).take(room).collect();
        (Part { lines, cursor: cursor.map(|(x, y)| (x + 2, start + y + 1)) }, excess)
    }

    fn focused(&mut self, workbench: &Workbench, look: &Look, room: usize) -> Part {
        let (card, inside) = (Card { workbench, look, cell: workbench.focus }, room.saturating_sub(1));
        let Part { lines, cursor } = match &workbench.mode {
            Mode::Text(editor) => editing::editor(&card, editor, &mut self.first_edited, inside),
            Mode::Form(form) => editing::form(&card, form, &mut self.layouts, &mut self.first_edited, inside),
            _ => card.body(&mut self.layouts).into(),
        };
        Part { lines: card.framed(lines), cursor }
    }
}
