//! Results for people to read in a terminal or a log.

mod prose;

use std::io::IsTerminal;

use crossterm::style::{Attribute, ContentStyle, Stylize};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::console;
use crate::cells::{Block, Output};
use crate::notebook::{Entry, Outcome};
use crate::plot::{Figure, Sheet};
use crate::table::Table;
use crate::tui::{Colours, Theme, drawing_lines, reflowed};
use crate::work::{Result, duration, printable};

const PREVIEW_ROWS: usize = 5;
const SUMMARY_ROWS: usize = 400;
/// A table wider than the page goes on below, this many times at most.
const MOST_BANDS: usize = 3;
const MODEL_LINES: usize = 60;
const FIGURE_ROWS: usize = 48;

pub struct Page {
    width: usize,
    coloured: bool,
}

impl Page {
    pub fn for_standard_output() -> Page {
        let terminal = std::io::stdout().is_terminal();
        let size = terminal.then(crossterm::terminal::window_size).and_then(std::io::Result::ok);
        let width = size.map(|size| usize::from(size.columns)).filter(|&columns| columns > 0).unwrap_or(80);
        let plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || std::env::var_os("TERM").is_some_and(|name| name == "dumb");
        Page { width: width.clamp(30, 120), coloured: terminal && !plain }
    }

    pub fn title(&self, title: &str) -> Result<()> {
        let title = self.styled(&printable(title), ContentStyle::new().bold());
        if title.is_empty() { Ok(()) } else { console::emit(|out| writeln!(out, "{title}\n")) }
    }

    pub fn cell(&self, entry: &Entry, outcome: &Outcome) -> Result<()> {
        let mut parts = vec![self.heading(entry, outcome)];
        match outcome {
            Outcome::Done { output, .. } => parts.extend(self.body(output)),
            Outcome::Skipped { .. } => parts.extend(outcome.result().err().map(|why| format!("Not run: {why}."))),
            Outcome::Failed(_) => {}
        }
        parts.retain(|part| !part.trim().is_empty());
        let body: Vec<&str> = parts[1..].iter().map(|part| part.trim_end()).collect();
        let gap = if body.is_empty() { "" } else { "\n\n" };
        console::emit(|out| write!(out, "{}\n{}{gap}", parts[0], body.join("\n\n")))
    }

    /// `── rates (data) ──────────── 12 rows · 2 ms`
    fn heading(&self, entry: &Entry, outcome: &Outcome) -> String {
        let (status, style) = match outcome {
            Outcome::Done { output, cached, seconds } => {
                let time = if *cached { "cached".to_owned() } else { duration(*seconds) };
                let badge = printable(&output.badge);
                (if badge.is_empty() { time } else { format!("{badge} · {time}") }, ContentStyle::new())
            }
            Outcome::Failed(_) => ("failed".to_owned(), ContentStyle::new().dark_red().bold()),
            Outcome::Skipped { .. } => ("skipped".to_owned(), ContentStyle::new().dark_yellow()),
        };
        let kind = if entry.id == entry.kind.name { String::new() } else { format!(" ({})", entry.kind.name) };
        let rule = "─".repeat(self.width.saturating_sub(entry.id.width() + kind.len() + status.width() + 5).max(2));
        let dim = ContentStyle::new().dim();
        let id = self.styled(&entry.id, ContentStyle::new().bold());
        format!("{} {id}{kind} {} {}", self.styled("──", dim), self.styled(&rule, dim), self.styled(&status, style))
    }

    fn body(&self, output: &Output) -> Vec<String> {
        let aligned = |table: &Table, rows| table.aligned(rows, self.width, MOST_BANDS).to_string();
        let block = |block: &Block| match block {
            Block::Markdown(text) => reflowed(text, self.width),
            Block::ModelText(text) => prose::listing(text, MODEL_LINES),
            Block::Table(table) => aligned(table, SUMMARY_ROWS),
            Block::Preview(name) => {
                output.tables.get(name).map(|table| aligned(table, PREVIEW_ROWS)).unwrap_or_default()
            }
        };
        let mut parts = vec![prose::wrapped(&output.verdict, self.width, "", "")];
        parts.extend(output.summary.iter().map(block));
        parts.extend(output.figures.first().map(|figure| self.figure(figure)));
        parts
    }

    fn figure(&self, figure: &Figure) -> String {
        let sheet = Sheet::new(self.width, figure.rows_wanted(self.width).min(FIGURE_ROWS));
        let theme = Theme::load("terminal", None).unwrap_or_default();
        let (drawing, colours) =
            (figure.draw(&Sheet { has_colours: self.coloured, ..sheet }), Colours::from_environment());
        let span = |Span { content, style }: &Span| match (style.fg.unwrap_or_default(), style.bg.unwrap_or_default()) {
            _ if !self.coloured || *style == Style::new() => content.to_string(),
            (front, behind) => {
                format!("{}{content}{}", colours.escape((front, behind, style.add_modifier)), Attribute::Reset)
            }
        };
        let line = |line: &Line| line.iter().map(span).collect::<String>().trim_end().to_owned() + "\n";
        drawing_lines(&drawing, &theme).iter().map(line).collect()
    }

    fn styled(&self, text: &str, style: ContentStyle) -> String {
        if self.coloured && !text.is_empty() { style.apply(text).to_string() } else { text.to_owned() }
    }
}
