//! The commands in a menu, what each choice does, and the menus of commands, kinds and themes.

use super::menu::{Action, Then};
use super::{Item, Menu, Mode, Purpose, Workbench};
use crate::cells::{KINDS, Kind};
use crate::notebook::Config;
use crate::plot::Glyphs;
use crate::tui::commands::{Command, Scope};
use crate::tui::keys::Key;
use crate::tui::theme::Theme;
use crate::work::{Error, Result};

/// Reads vim's `:w NAME` and `:wq NAME`.
fn write_command(typed: &str) -> Option<(Then, &str)> {
    let (word, name) = typed.split_once(' ')?;
    let endings = [(Command::Save, Then::Stay), (Command::SaveAs, Then::Stay), (Command::SaveAndQuit, Then::Quit)];
    let is_meant = |command: Command| {
        command.aliases().contains(&word) || Scope::Cells.row(command).is_some_and(|row| row.name == word)
    };
    endings.into_iter().find(|(command, _)| is_meant(*command)).map(|(_, then)| (then, name.trim()))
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
            Command::Leave if matches!(menu.purpose, Purpose::Unreadable(_)) => {}
            Command::Leave => return self.replacing_menu(|_| Ok(())),
            _ => {
                let chosen = menu.shown().get(menu.selected).map(|item| item.action.clone());
                let (purpose, typed) = (menu.purpose.clone(), menu.typed());
                return self.replacing_menu(|workbench| match chosen {
                    Some(action) => workbench.act(action, &typed),
                    None => workbench.take_typed(purpose, &typed),
                });
            }
        }
        Ok(())
    }

    pub(super) fn menu_shortcut(&mut self, key: Key) -> Result<()> {
        let Mode::Menu(menu) = &self.mode else { return Ok(()) };
        let answer = menu.items.iter().find(|item| item.tag == key.to_string()).map(|item| item.action.clone());
        answer.map_or(Ok(()), |action| self.replacing_menu(|workbench| workbench.act(action, "")))
    }

    /// Opens a menu, over the zoom view if that is open.
    pub(super) fn show_menu(&mut self, mut menu: Menu) {
        if let Mode::Zoom(zoom) = std::mem::replace(&mut self.mode, Mode::Cells) {
            menu.behind = Some(Box::new(zoom));
        }
        self.mode = Mode::Menu(menu);
    }

    /// Closes the menu, but brings it back as it was if the choice fails.
    fn replacing_menu(&mut self, choice: impl FnOnce(&mut Workbench) -> Result<()>) -> Result<()> {
        let Mode::Menu(mut menu) = std::mem::replace(&mut self.mode, Mode::Cells) else { return Ok(()) };
        self.mode = menu.behind.take().map_or(Mode::Cells, |zoom| Mode::Zoom(*zoom));
        choice(self).inspect_err(|_| self.show_menu(menu))
    }

    /// For typed text that matches no item.
    fn take_typed(&mut self, purpose: Purpose, typed: &str) -> Result<()> {
        let working = self.setup.folders.working.clone();
        let path = |typed: &str| working.join(super::complete::from_home(typed));
        match purpose {
            Purpose::Commands if let Some((then, name)) = write_command(typed) => self.save_as(path(name), then)?,
            Purpose::Choose | Purpose::Unreadable(_) if typed.is_empty() => {}
            Purpose::Choose | Purpose::Unreadable(_) | Purpose::Commands => {
                self.warn(format!("Nothing here is called `{typed}`."));
            }
            Purpose::Lines => self.warn(format!("No cell holds `{typed}`.")),
            Purpose::Reason(exclusion) => self.exclude(exclusion, typed)?,
            Purpose::Seek => self.seek(typed)?,
            Purpose::Filter => self.filter(typed)?,
            Purpose::Start => self.open(&path(typed))?,
            Purpose::Model(data) => self.fit_formula(data, typed)?,
            Purpose::Column(wiring) => self.wire(wiring.with_constant(typed)?)?,
            Purpose::SaveAs(then) => self.save_as(path(typed), then)?,
            Purpose::Export => self.export(path(typed))?,
        }
        Ok(())
    }

    fn act(&mut self, action: Action, typed: &str) -> Result<()> {
        match action {
            Action::Nothing => {}
            Action::Command(command) => {
                let outcome = self.cells_command(command);
                self.report(outcome);
            }
            Action::GoTo(cell) => self.go_to(cell),
            Action::Reveal(cell, spot) => self.reveal(cell, spot, typed),
            Action::Exclude(exclusion) => self.ask_for_reason(exclusion),
            Action::Filter(test) => self.filter(&test)?,
            Action::Add(kind) => self.add(kind)?,
            Action::Theme(name) => {
                self.setup.theme = Theme::load(&name, self.setup.folders.themes().as_deref())?;
                self.keep_choice("theme", &name);
            }
            Action::Glyphs(name, glyphs) => {
                self.setup.glyphs = glyphs;
                self.keep_choice("glyphs", name);
            }
            Action::Open(file) => self.open(&file)?,
            Action::Example(example) => self.open_example(&example)?,
            Action::NewSession => {
                self.session_changed();
                self.offer_kinds();
            }
            Action::Restore(leftover) => self.restore(&leftover)?,
            Action::Discard(leftover) => self.discard(&leftover)?,
            Action::Save(then) => self.save(then)?,
            Action::SaveAs(then) => self.ask_for_name(then),
            Action::Overwrite(then) => self.overwrite(then)?,
            Action::Reload => self.reload()?,
            Action::EditAgain(text) => self.edit_outside(Some(text)),
            Action::Fit { model, data } => {
                self.reach_fit_of(model, data)?;
                self.run(vec![self.focus]);
            }
            Action::Melt(data) => self.melt(data)?,
            Action::Models(data) => self.offer_models(data),
            Action::Follow(kind, fit) => self.follow(kind, fit)?,
            Action::Wire(wiring) => self.wire(wiring)?,
        }
        Ok(())
    }

    fn keep_choice(&mut self, key: &str, value: &str) {
        let file = self.setup.folders.config.as_ref().map(|folder| folder.join("config.toml"));
        let file = file.ok_or_else(|| Error::new("there is no home folder"));
        match file.and_then(|file| Config::keep_choice(&file, key, value).map(|()| file)) {
            Ok(file) => self.inform(format!("Kept in {}.", file.display())),
            Err(error) => self.warn(format!("This lasts only until you quit: {}", error.brief())),
        }
    }

    pub(super) fn offer_commands(&mut self) {
        let commands = Scope::Cells.rows().iter().filter(|row| row.command != Command::Palette).map(|row| {
            let key = self.setup.keymap.keys(Scope::Cells, row.command).into_iter().next().unwrap_or_default();
            Item::new(&key, row.name, row.help, Action::Command(row.command))
        });
        let cells = self.session().cells().iter().enumerate().map(|(cell, entry)| {
            let help = format!("Go to this {} cell", entry.kind.name);
            Item::new(&(cell + 1).to_string(), &entry.id, help, Action::GoTo(cell))
        });
        self.show_menu(Menu::new("Commands and cells", "", Purpose::Commands, commands.chain(cells).collect()));
    }

    pub(super) fn offer_kinds(&mut self) {
        let item = |kind: &'static Kind| {
            Item::new("", kind.name, kind.help().lines().next().unwrap_or_default(), Action::Add(kind))
        };
        self.show_menu(Menu::new("Add a cell", "", Purpose::Choose, KINDS.iter().map(item).collect()));
    }

    pub(super) fn offer_themes(&mut self) {
        let themes = Theme::names(self.setup.folders.themes().as_deref()).into_iter();
        let themes = themes.map(|name| Item::new("theme", &name, "", Action::Theme(name.clone())));
        let glyphs = [
            ("braille", "The finest plots", Glyphs::Braille),
            ("blocks", "For a font without braille", Glyphs::Blocks),
            ("ascii", "For any terminal", Glyphs::Ascii),
        ];
        let glyphs =
            glyphs.map(|(name, detail, glyphs)| Item::new("glyphs", name, detail, Action::Glyphs(name, glyphs)));
        self.show_menu(Menu::new("Colours and characters", "", Purpose::Choose, themes.chain(glyphs).collect()));
    }
}
