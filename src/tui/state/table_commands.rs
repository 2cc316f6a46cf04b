//! Commands in a table. What takes a pass over a long one happens on another thread.

use super::menu::Action;
use super::worksheet::{Answer, Arrangement};
use super::{Item, Menu, Mode, Page, Purpose, Update, Workbench, Worksheet};
use crate::tui::commands::{Command, Scope};
use crate::work::{Result, count};

/// A pass over so many values takes less than a frame.
const FEW_VALUES: usize = 10_000;

impl Workbench {
    fn worksheet(&mut self) -> Option<&mut Worksheet> {
        let Mode::Zoom(zoom) = &mut self.mode else { return None };
        if let Some(Page::Table(sheet)) = zoom.pages.get_mut(zoom.page) { Some(sheet) } else { None }
    }

    pub(super) fn table_command(&mut self, command: Command) -> Result<()> {
        let screenful = self.page().saturating_sub(1).max(1);
        let Some(sheet) = self.worksheet() else { return Ok(()) };
        let Some(column) = sheet.table.columns().get(sheet.column) else { return Ok(()) };
        let mut arrangement = sheet.arrangement.clone();
        match command {
            Command::SortUp | Command::SortDown => {
                arrangement.sorts.retain(|(name, _)| *name != column.name);
                arrangement.sorts.push((column.name.clone(), command == Command::SortDown));
                self.arrange(arrangement)?;
            }
            Command::Reset => {
                sheet.sought.clear();
                self.arrange(Arrangement::default())?;
            }
            Command::NextMatch | Command::PreviousMatch if !sheet.sought.is_empty() => {
                self.ask(move |sheet| Ok(sheet.search(command == Command::NextMatch)))?;
            }
            Command::Search | Command::NextMatch | Command::PreviousMatch => {
                self.show_menu(Menu::prompt("Search the table", "", Purpose::Seek, ""));
            }
            Command::Filter => {
                let example = sheet.cell().filter(|(column, row)| !column.is_missing(*row));
                let example = example.map_or("0".to_owned(), |(column, row)| column.display(row, 4));
                let example = sheet.test_from(&if column.is_text() { example } else { format!(">= {example}") });
                let message = format!(
                    "Type a test such as {example}, or only a value of this column, or nothing for all rows. \
                    It changes what is shown, not what is fitted."
                );
                self.show_menu(Menu::prompt("Filter the rows", &message, Purpose::Filter, &arrangement.filter));
            }
            Command::Summarise => self.ask(|sheet| Ok(sheet.summary()))?,
            Command::Copy => {
                let table = sheet.shown();
                self.copy_table(&table)?;
            }
            _ => sheet.travel(command, screenful),
        }
        Ok(())
    }

    pub(super) fn seek(&mut self, typed: &str) -> Result<()> {
        let Some(sheet) = self.worksheet() else { return Ok(()) };
        sheet.sought = typed.to_lowercase();
        if typed.is_empty() { Ok(()) } else { self.ask(|sheet| Ok(sheet.search(true))) }
    }

    pub(super) fn filter(&mut self, typed: &str) -> Result<()> {
        let Some(sheet) = self.worksheet() else { return Ok(()) };
        let arrangement = Arrangement { filter: sheet.test_from(typed), ..sheet.arrangement.clone() };
        self.arrange(arrangement)
    }

    fn arrange(&mut self, arrangement: Arrangement) -> Result<()> {
        self.ask(|sheet| sheet.arranged(arrangement))
    }

    /// Sorts and filters a new table as the one before it was.
    pub(super) fn arrange_again(&mut self) {
        let Some(sheet) = self.worksheet().filter(|sheet| sheet.is_unarranged()) else { return };
        let arrangement = sheet.arrangement.clone();
        let asked = self.arrange(arrangement);
        self.report(asked);
    }

    fn ask(&mut self, question: impl FnOnce(&Worksheet) -> Result<Answer> + Send + 'static) -> Result<()> {
        let Some(sheet) = self.worksheet().map(|sheet| sheet.clone()) else { return Ok(()) };
        self.abandon_question();
        if sheet.table.rows() * sheet.table.columns().len() <= FEW_VALUES {
            return question(&sheet).map(|answer| self.take_answer(answer));
        }
        let number = self.question;
        self.inform(format!("Going through {}…", count(sheet.table.rows(), "row")));
        self.post.spawn(move || Update::Answered(number, question(&sheet)));
        Ok(())
    }

    pub(super) fn abandon_question(&mut self) {
        self.question += 1;
    }

    pub(super) fn answered(&mut self, number: usize, answer: Result<Answer>) {
        if number == self.question {
            self.notice = None;
            let taken = answer.map(|answer| self.take_answer(answer));
            self.report(taken);
        }
    }

    fn take_answer(&mut self, answer: Answer) {
        let reset = self.setup.keymap.key(Scope::Zoom, Command::Reset);
        let Some(sheet) = self.worksheet() else { return };
        match answer {
            Answer::Arranged(arrangement, rows) => {
                let is_empty = rows.is_empty() && !arrangement.filter.is_empty();
                sheet.arrange(arrangement, rows);
                if is_empty {
                    self.inform(format!("No row passes. `{reset}` shows them all."));
                }
            }
            Answer::Found(Some(place)) => (sheet.row, sheet.column) = place,
            Answer::Found(None) => {
                let sought = sheet.sought.clone();
                self.warn(format!("No row shown holds `{sought}`."));
            }
            Answer::Summary { column, facts, levels } if levels.is_empty() => {
                self.show_menu(Menu::question(&column, facts, Vec::new()));
            }
            Answer::Summary { column, facts, levels } => {
                let item = |(value, times, test): (String, usize, String)| {
                    Item::new("", value, count(times, "row"), Action::Filter(test))
                };
                let message = format!("{facts}\nPick a value to see only its rows.");
                self.show_menu(Menu::new(&column, message, Purpose::Choose, levels.into_iter().map(item).collect()));
            }
        }
    }
}
