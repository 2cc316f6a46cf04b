//! Lists to choose from, questions to answer and paths to type.

use std::path::PathBuf;

use super::files::Then;
use super::models::Wiring;
use super::store::Leftover;
use super::{Mode, Typing, Workbench};
use crate::cells::{KINDS, Kind};
use crate::notebook::Example;
use crate::plot::Glyphs;
use crate::tui::commands::{Command, Scope};
use crate::tui::keys::Key;
use crate::tui::theme::Theme;
use crate::work::Result;

#[derive(Clone)]
pub enum Action {
    Nothing,
    Command(Command),
    GoTo(usize),
    Add(&'static Kind),
    Theme(String),
    Glyphs(Glyphs),
    Open(PathBuf),
    Example(Example),
    NewSession,
    Restore(Leftover),
    Discard(Leftover),
    Save(Then),
    SaveAs(Then),
    Overwrite(Then),
    Reload,
    QuitUnsaved,
    EditAgain(String),
    Fit { model: usize, data: usize },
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
    /// A question that must be answered, since leaving it would lose work.
    Insist,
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
    items: Vec<Item>,
}

impl Menu {
    pub(super) fn new(title: &str, message: impl Into<String>, purpose: Purpose, items: Vec<Item>) -> Menu {
        let typing = Some(Typing::line_of(""));
        Menu { title: title.to_owned(), message: message.into(), purpose, typing, selected: 0, items }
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
        matches!(self.purpose, Purpose::SaveAs(_) | Purpose::Export)
    }

    /// The items that hold what was typed, the closest first.
    pub fn shown(&self) -> Vec<&Item> {
        let typed = self.typed().to_lowercase();
        let is_number = matches!(self.purpose, Purpose::Column(_)) && typed.parse::<f64>().is_ok();
        let rank = |item: &Item| {
            let label = item.label.to_lowercase();
            let in_part =
                [label.starts_with(&typed), label.contains(&typed), item.detail.to_lowercase().contains(&typed)];
            [label == typed, item.tag == self.typed() && !typed.is_empty()]
                .into_iter()
                .chain(in_part.map(|holds| holds && !is_number))
                .position(|holds| holds)
        };
        let mut ranked: Vec<_> = self.items.iter().filter_map(|item| Some((rank(item)?, item))).collect();
        ranked.sort_by_key(|&(rank, _)| rank);
        ranked.into_iter().map(|(_, item)| item).collect()
    }

    pub fn all(&self) -> &[Item] {
        &self.items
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

impl Workbench {
    pub(super) fn menu_command(&mut self, command: Command) -> Result<()> {
        let page = self.page();
        let Mode::Menu(menu) = &mut self.mode else { return Ok(()) };
        let count = menu.shown().len().max(1);
        match command {
            Command::Down => menu.selected = (menu.selected + 1) % count,
            Command::Up => menu.selected = (menu.selected + count - 1) % count,
            Command::FarDown => menu.selected = (menu.selected + page).min(count - 1),
            Command::FarUp => menu.selected = menu.selected.saturating_sub(page),
            Command::Leave if matches!(menu.purpose, Purpose::Start) => self.quit(),
            Command::Leave if matches!(menu.purpose, Purpose::Insist) => {}
            Command::Leave => self.mode = Mode::Cells,
            _ => {
                let chosen = menu.shown().get(menu.selected).map(|item| item.action.clone());
                let (purpose, typed) = (menu.purpose.clone(), menu.typed());
                return self.replacing_menu(|workbench| match chosen {
                    Some(action) => workbench.act(action),
                    None => workbench.take_typed(purpose, &typed),
                });
            }
        }
        Ok(())
    }

    pub(super) fn menu_shortcut(&mut self, key: Key) -> Result<()> {
        let Mode::Menu(menu) = &self.mode else { return Ok(()) };
        let answer = menu.items.iter().find(|item| item.tag == key.to_string()).map(|item| item.action.clone());
        answer.map_or(Ok(()), |action| self.replacing_menu(|workbench| workbench.act(action)))
    }

    /// Closes the menu, but brings it back as it was if the choice fails.
    fn replacing_menu(&mut self, choice: impl FnOnce(&mut Workbench) -> Result<()>) -> Result<()> {
        let menu = std::mem::replace(&mut self.mode, Mode::Cells);
        choice(self).inspect_err(|_| self.mode = menu)
    }

    fn take_typed(&mut self, purpose: Purpose, typed: &str) -> Result<()> {
        let path = self.setup.folders.working.join(super::complete::from_home(typed));
        match purpose {
            Purpose::Choose | Purpose::Insist => self.warn(format!("Nothing here is called `{typed}`.")),
            Purpose::Start => self.open(&path)?,
            Purpose::Model(data) => self.fit_formula(data, typed)?,
            Purpose::Column(wiring) => self.wire(wiring.with_constant(typed)?)?,
            Purpose::SaveAs(then) => self.save_as(path, then)?,
            Purpose::Export => self.export(path)?,
        }
        Ok(())
    }

    fn act(&mut self, action: Action) -> Result<()> {
        match action {
            Action::Nothing => {}
            Action::Command(command) => {
                let outcome = self.cells_command(command);
                self.report(outcome);
            }
            Action::GoTo(cell) => self.go_to(cell),
            Action::Add(kind) => self.add(kind)?,
            Action::Theme(name) => {
                self.setup.theme = Theme::load(&name, self.setup.folders.themes.as_deref())?;
                self.inform(format!("To keep it, put `theme = \"{name}\"` under `[workbench]` in config.toml."));
            }
            Action::Glyphs(glyphs) => {
                self.setup.glyphs = glyphs;
                self.inform("To keep them, set `glyphs` under `[workbench]` in config.toml.");
            }
            Action::Open(file) => self.open(&file)?,
            Action::Example(example) => self.open_example(&example)?,
            Action::NewSession => self.begin(),
            Action::Restore(leftover) => self.restore(leftover)?,
            Action::Discard(leftover) => self.discard(&leftover)?,
            Action::Save(then) => self.save(then)?,
            Action::SaveAs(then) => self.ask_for_name(then),
            Action::Overwrite(then) => self.overwrite(then)?,
            Action::Reload => self.reload()?,
            Action::QuitUnsaved => self.quit_unsaved(),
            Action::EditAgain(text) => self.edit_outside(Some(text)),
            Action::Fit { model, data } => {
                self.reach("fit", &[("model", model), ("data", data)])?;
                self.run(vec![self.focus]);
            }
            Action::Wire(wiring) => self.wire(wiring)?,
        }
        Ok(())
    }

    pub(super) fn offer_commands(&mut self) {
        let commands = Scope::Cells.rows().iter().filter(|row| row.command != Command::Palette).map(|row| {
            let key = self.setup.keymap.keys(Scope::Cells, row.command).into_iter().next().unwrap_or_default();
            Item::new(&key, row.name, row.help, Action::Command(row.command))
        });
        let cells = self.session().cells().iter().enumerate().map(|(cell, entry)| {
            Item::new(
                &(cell + 1).to_string(),
                &entry.id,
                format!("Go to this {} cell", entry.kind.name),
                Action::GoTo(cell),
            )
        });
        self.mode = Mode::Menu(Menu::new("Commands and cells", "", Purpose::Choose, commands.chain(cells).collect()));
    }

    pub(super) fn offer_kinds(&mut self) {
        let item = |kind: &'static Kind| {
            Item::new("", kind.name, kind.help().lines().next().unwrap_or_default(), Action::Add(kind))
        };
        self.mode = Mode::Menu(Menu::new("Add a cell", "", Purpose::Choose, KINDS.iter().map(item).collect()));
    }

    pub(super) fn offer_themes(&mut self) {
        let themes = Theme::names(self.setup.folders.themes.as_deref()).into_iter();
        let themes = themes.map(|name| Item::new("theme", &name, "", Action::Theme(name.clone())));
        let glyphs = [
            ("braille", "The finest plots", Glyphs::Braille),
            ("blocks", "For a font without braille", Glyphs::Blocks),
            ("ascii", "For any terminal", Glyphs::Ascii),
        ];
        let glyphs = glyphs.map(|(name, detail, glyphs)| Item::new("glyphs", name, detail, Action::Glyphs(glyphs)));
        self.mode =
            Mode::Menu(Menu::new("Colours and characters", "", Purpose::Choose, themes.chain(glyphs).collect()));
    }
}
