//! Lists to choose from, questions to answer and paths to type.

use std::path::PathBuf;

use itertools::Itertools;

use super::outline::Spot;
use super::store::Leftover;
use super::wiring::Wiring;
use super::{Typing, Zoom};
use crate::cells::Kind;
use crate::notebook::Example;
use crate::plot::Glyphs;
use crate::tui::commands::Command;

/// What follows a save.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Then {
    Stay,
    Quit,
    Detach,
}

/// A point on its way into a data cell's `exclude`.
#[derive(Clone)]
pub struct Exclusion {
    pub data: usize,
    pub row: toml::Table,
    /// If only one value of the row is left out.
    pub column: Option<String>,
    pub described: String,
}

#[derive(Clone)]
pub enum Action {
    Nothing,
    Command(Command),
    GoTo(usize),
    Reveal(usize, Spot),
    Filter(String),
    Exclude(Exclusion),
    Add(&'static Kind),
    Theme(String),
    Glyphs(&'static str, Glyphs),
    Open(PathBuf),
    Example(Example),
    NewSession,
    Restore(Leftover),
    Discard(Leftover),
    Save(Then),
    SaveAs(Then),
    Overwrite(Then),
    Reload,
    EditAgain(String),
    Fit {
        model: usize,
        data: usize,
    },
    /// The replicates of this data cell.
    Melt(usize),
    /// Offers them for this data cell.
    Models(usize),
    /// Goes to a cell of that kind that reads this fit.
    Follow(&'static str, usize),
    Wire(Wiring),
}

pub struct Item {
    pub label: String,
    pub detail: String,
    /// Shown beside it: a key, or the sort of thing that it is.
    pub tag: String,
    pub(super) action: Action,
}

impl Item {
    pub(super) fn new(tag: &str, label: impl Into<String>, detail: impl Into<String>, action: Action) -> Item {
        Item { tag: tag.to_owned(), label: label.into(), detail: detail.into(), action }
    }
}

/// What a menu is for, and so what becomes of typed text that matches no item.
#[derive(Clone)]
pub enum Purpose {
    Choose,
    Commands,
    /// A search of the cells, whose lines are the items.
    Lines,
    /// A search of the table behind.
    Seek,
    /// A test for the rows of the table behind.
    Filter,
    /// Why a point is left out.
    Reason(Exclusion),
    /// What to do with this text from `$EDITOR`. It must be answered, since leaving it would lose the text.
    Unreadable(String),
    /// A file to open.
    Start,
    /// A formula for this data cell.
    Model(usize),
    /// A constant in place of a column.
    Column(Wiring),
    SaveAs(Then),
    Export,
}

pub struct Menu {
    pub title: String,
    pub message: String,
    pub purpose: Purpose,
    /// `None` in a question, whose items' tags are keys.
    pub typing: Option<Typing>,
    /// Among the items shown.
    pub selected: usize,
    /// What it was opened over, and goes back to.
    pub behind: Option<Box<Zoom>>,
    pub items: Vec<Item>,
}

impl Menu {
    pub(super) fn new(title: &str, message: impl Into<String>, purpose: Purpose, items: Vec<Item>) -> Menu {
        let typing = Some(Typing::line_of(""));
        Menu { title: title.to_owned(), message: message.into(), purpose, typing, selected: 0, behind: None, items }
    }

    pub(super) fn question(title: &str, message: impl Into<String>, answers: Vec<Item>) -> Menu {
        Menu { typing: None, ..Menu::new(title, message, Purpose::Choose, answers) }
    }

    pub(super) fn prompt(title: &str, message: &str, purpose: Purpose, text: &str) -> Menu {
        Menu { typing: Some(Typing::line_of(text)), ..Menu::new(title, message, purpose, Vec::new()) }
    }

    pub fn typed(&self) -> String {
        self.typing.as_ref().map(Typing::text).unwrap_or_default().trim().to_owned()
    }

    pub fn is_prompt(&self) -> bool {
        matches!(
            self.purpose,
            Purpose::SaveAs(_) | Purpose::Export | Purpose::Seek | Purpose::Filter | Purpose::Reason(_)
        )
    }

    /// The items that hold what was typed, the closest first.
    pub fn shown(&self) -> Vec<&Item> {
        let (exact, typed) = (self.typed(), self.typed().to_lowercase());
        let is_number = matches!(self.purpose, Purpose::Column(_)) && typed.parse::<f64>().is_ok();
        let rank = |item: &Item| {
            let (label, detail) = (item.label.to_lowercase(), item.detail.to_lowercase());
            if matches!(self.purpose, Purpose::Lines) {
                return detail.contains(&typed).then_some(0);
            }
            // Enter runs a command, so a letter or two from inside a word must not pick one.
            let is_telling = !matches!(self.purpose, Purpose::Commands) || typed.chars().count() > 2;
            let is_alias = matches!(item.action, Action::Command(command) if command.aliases().contains(&&*exact));
            let inside = [&label, &detail].map(|text| is_telling && text.contains(&typed));
            let whole = [is_alias, label == typed, item.tag == exact && !typed.is_empty()];
            let partial = [label.starts_with(&typed), inside[0], inside[1]].map(|holds| holds && !is_number);
            whole.into_iter().chain(partial).position(|holds| holds)
        };
        let ranked = self.items.iter().filter_map(|item| Some((rank(item)?, item)));
        ranked.sorted_by_cached_key(|&(rank, _)| rank).map(|(_, item)| item).collect()
    }

    pub(super) fn type_with(&mut self, change: impl FnOnce(&mut Typing)) -> bool {
        let before = self.typed();
        let has_text = self.typing.as_mut().map(change).is_some();
        if self.typed() != before {
            self.selected = 0;
        }
        has_text
    }
}
