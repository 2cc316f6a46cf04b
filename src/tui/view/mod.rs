//! The state as a screenful of characters.

mod bars;
mod card;
mod code;
mod column;
mod editing;
mod markdown;
mod menu;
mod output;
mod table;
mod text;
mod tune;
mod zoom;

pub use markdown::reflowed;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use text::Lines;

use super::commands::{Command, Scope};
use super::keys::Keymap;
use super::state::{Mode, Workbench};
use super::theme::Theme;
use crate::plot::Glyphs;

/// No terminal is larger, and a wrong report of one must not fill the memory.
const LARGEST: u16 = 1000;

const IN_ASCII: [(&str, &str); 15] = [
    ("╭", "+"),
    ("┏┃▰", "#"),
    ("│", "|"),
    ("─╌▱", "-"),
    ("━", "="),
    ("✓", "v"),
    ("✗", "x"),
    ("○", "o"),
    ("●•", "*"),
    ("…·", "."),
    ("⋮", ":"),
    ("▶▸→»", ">"),
    ("◂←", "<"),
    ("↑", "^"),
    ("↓", "v"),
];

pub struct Frame {
    pub buffer: Buffer,
    pub cursor: Option<Position>,
}

/// What every part of a frame is drawn with.
struct Look<'a> {
    theme: &'a Theme,
    keymap: &'a Keymap,
    glyphs: Glyphs,
    width: usize,
    height: usize,
}

impl Look<'_> {
    fn key(&self, command: Command) -> String {
        self.keymap.key(Scope::Cells, command)
    }
}

/// Some rows of a frame, and the column and row in them of the cursor.
#[derive(Default)]
struct Part {
    lines: Lines,
    cursor: Option<(usize, usize)>,
}

impl From<Lines> for Part {
    fn from(lines: Lines) -> Self {
        Part { lines, cursor: None }
    }
}

/// Remembers from frame to frame what is scrolled where, and what need not be laid out again.
#[derive(Default)]
pub struct View {
    column: column::Column,
    laid_out_for: Option<((u16, u16), Theme, Glyphs)>,
    /// The first row and column in sight, in a list or a table.
    corner: (usize, usize),
}

impl View {
    /// Changes nothing in the workbench but how far its long pages can scroll.
    pub fn draw(&mut self, workbench: &mut Workbench) -> Frame {
        let (setup, area) =
            (&workbench.setup, Rect::new(0, 0, workbench.size.0.min(LARGEST), workbench.size.1.min(LARGEST)));
        let conditions = Some((workbench.size, setup.theme.clone(), setup.glyphs));
        if self.laid_out_for != conditions {
            (self.laid_out_for, self.column.layouts) = (conditions, card::Layouts::default());
        }
        let (width, height) = (area.width.into(), area.height.into());
        let look = Look { theme: &setup.theme, keymap: &setup.keymap, glyphs: setup.glyphs, width, height };
        let room = height.saturating_sub(2);
        let notice = notice(workbench, &look, room / 2);
        let notice_top = 1 + room - notice.len();
        // Among the cells a notice covers the last rows, so that nothing shifts when it comes and goes.
        let room = if matches!(workbench.mode, Mode::Cells) { room } else { room - notice.len() };
        let (sheet, mut main, excess) = self.middle(workbench, &look, room);
        main.lines.truncate((notice_top - 1).saturating_sub(sheet.lines.len()));
        match &mut workbench.help {
            Some(help) => (help.at, help.most) = (help.at.min(excess), excess),
            None => workbench.reading.most = excess,
        }

        let mut frame = Frame { buffer: Buffer::empty(area), cursor: None };
        let sheet_top = 1 + room.saturating_sub(sheet.lines.len());
        frame.place(main, 1);
        frame.place(sheet, sheet_top);
        frame.place(notice.into(), notice_top);
        frame.place(vec![bars::header(workbench, &look)].into(), 0);
        frame.place(vec![bars::hints(workbench, &look)].into(), height.saturating_sub(1).max(1));
        if look.glyphs == Glyphs::Ascii {
            frame.spell_in_ascii();
        }
        frame
    }

    /// A menu's sheet, what is above it, and how far that can scroll.
    fn middle(&mut self, workbench: &Workbench, look: &Look, room: usize) -> (Part, Part, usize) {
        if let Some(help) = workbench.help {
            let lines = bars::help(workbench, look);
            let excess = lines.len().saturating_sub(room);
            return (
                Part::default(),
                lines.into_iter().skip(help.at.min(excess)).take(room).collect::<Lines>().into(),
                excess,
            );
        }
        let id = workbench.focused().map_or("", |entry| &entry.id);
        match &workbench.mode {
            Mode::Zoom(zoom) => (Part::default(), zoom::zoomed(workbench, zoom, look, &mut self.corner, room), 0),
            Mode::Tune(tuner) => (Part::default(), tune::tuning(id, tuner, look, &mut self.corner.0, room).into(), 0),
            mode => {
                let sheet = match mode {
                    Mode::Menu(menu) => menu::sheet(workbench, menu, look, &mut self.corner.0, room),
                    _ => Part::default(),
                };
                let (column, excess) = self.column.draw(workbench, look, room.saturating_sub(sheet.lines.len()));
                (sheet, column, excess)
            }
        }
    }
}

fn notice(workbench: &Workbench, look: &Look, most: usize) -> Lines {
    let Some(notice) = &workbench.notice else { return Lines::new() };
    let (sign, style) = if notice.is_warning { (" ! ", look.theme.warning) } else { (" » ", Style::new()) };
    let mut lines = text::message(&notice.text, style, look.theme)
        .hanging(text::styled(sign, style.bold()), look.width.saturating_sub(1));
    lines.truncate(most);
    lines
}

impl Frame {
    fn place(&mut self, part: Part, top: usize) {
        let area = self.buffer.area;
        let inside = |x: usize, y: usize| {
            Some(Position::new(x.try_into().ok()?, y.try_into().ok()?)).filter(|&at| area.contains(at))
        };
        for (row, line) in part.lines.iter().enumerate() {
            if let Some(Position { y, .. }) = inside(0, top + row) {
                self.buffer.set_line(0, y, line, area.width);
            }
        }
        self.cursor = self.cursor.or(part.cursor.and_then(|(x, y)| inside(x, top + y)));
    }

    fn spell_in_ascii(&mut self) {
        for cell in self.buffer.content.iter_mut().filter(|cell| !cell.symbol().is_ascii()) {
            if let Some((_, ascii)) = IN_ASCII.iter().find(|(signs, _)| signs.contains(cell.symbol())) {
                cell.set_symbol(ascii);
            }
        }
    }
}
