//! What Tab offers, wherever something is being typed.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::typing::Completions;
use super::{Mode, Page, Purpose, Typing, Workbench};
use crate::cells::{Role, Setting};
use crate::model::syntax::{parse_statements, quoted_if_needed};
use crate::model::{FUNCTIONS, Family, LIBRARY, Unary};
use crate::notebook::entries_of;
use crate::table::Table;

/// A folder on a cluster may hold millions of files.
const MOST_LISTED: usize = 5000;

/// A typed path, with a leading `~` spelled out.
pub(super) fn from_home(typed: &str) -> PathBuf {
    typed.strip_prefix("~/").zip(std::env::home_dir()).map_or_else(|| typed.into(), |(rest, home)| home.join(rest))
}

/// The entries of the folder that a typed path has reached, spelled as it spells them.
fn paths(base: &Path, typed: &str) -> Vec<String> {
    let (folder, start) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
    let entries = entries_of(&base.join(".").join(from_home(folder))).take(MOST_LISTED);
    let spelled = |entry: std::fs::DirEntry| {
        let name =
            entry.file_name().into_string().ok().filter(|name| !name.starts_with('.') || start.starts_with('.'))?;
        Some(format!("{folder}{name}{}", if entry.file_type().ok()?.is_dir() { "/" } else { "" }))
    };
    entries.filter_map(spelled).sorted().collect()
}

fn columns(table: &Table) -> impl Iterator<Item = String> {
    table.names().map(|name| quoted_if_needed(name).into_owned())
}

fn declared(text: &str) -> Vec<String> {
    parse_statements(text).0.iter().filter_map(|statement| Some(statement.name()?.text.clone())).collect()
}

/// The built-in names come up only once something is typed.
fn in_model_text(typing: &Typing, own: impl Iterator<Item = String>) -> Completions {
    let functions = Unary::FUNCTIONS.iter().map(|entry| entry.0).chain(FUNCTIONS).chain(Family::ALL.map(Family::name));
    let built_in = functions.map(|name| format!("{name}(")).filter(|_| !typing.word().is_empty());
    Completions::of(typing.word(), own.chain(built_in))
}

impl Workbench {
    pub(in crate::tui) fn completions(&self) -> Completions {
        match &self.mode {
            Mode::Text(editor) if editor.is_model => {
                let names = [editor.whole.as_deref().unwrap_or_default(), &editor.typing.text()].map(declared).concat();
                in_model_text(&editor.typing, names.into_iter().chain(columns(&editor.table)))
            }
            Mode::Form(form) => {
                form.typing.as_ref().map(|typing| self.in_field(form.field(), typing)).unwrap_or_default()
            }
            Mode::Menu(menu) => match (&menu.purpose, &menu.typing) {
                (Purpose::Model(data), Some(typing)) => {
                    in_model_text(typing, self.table_of(*data).into_iter().flat_map(columns))
                }
                (Purpose::Filter, Some(typing))
                    if let Some(Page::Table(sheet)) = menu.behind.as_ref().and_then(|zoom| zoom.shown()) =>
                {
                    Completions::of(typing.word(), columns(&sheet.table))
                }
                (Purpose::Start | Purpose::SaveAs(_) | Purpose::Export, Some(typing)) => {
                    Completions::of(typing.before_cursor(), paths(&self.setup.folders.working, typing.before_cursor()))
                }
                _ => Completions::default(),
            },
            _ => Completions::default(),
        }
    }

    pub(super) fn table_of(&self, cell: usize) -> Option<&Table> {
        self.runs.shown(cell)?.tables.get("table")
    }

    fn in_field(&self, field: &Setting, typing: &Typing) -> Completions {
        let (all, word, folder) = (typing.before_cursor(), typing.word(), self.session().folder());
        let whole = |known: Vec<String>| {
            // On a complete value, Tab goes round the others.
            let mut completions = Completions::of(if known.iter().any(|k| k == all) { "" } else { all }, known);
            completions.options.sort_by_cached_key(|option| option == all);
            Completions { typed: all.chars().count(), ..completions }
        };
        let library = || LIBRARY.iter().map(|model| model.name.to_owned());
        match field.name.as_str() {
            _ if !field.choices.is_empty() => whole(field.choices.clone()),
            _ if field.shape == "true or false" => whole(vec!["true".to_owned(), "false".to_owned()]),
            "id" | "figure" | "seeded_as" => Completions::default(),
            "path" | "mask" => Completions::of(all, paths(folder, all)),
            "use" => {
                whole(self.ids(Some(Role::Model)).into_iter().chain(library()).chain(paths(folder, all)).collect())
            }
            "model" => whole(self.ids(Some(Role::Model))),
            "fit" => whole(self.ids(Some(Role::Fit))),
            "copula" => whole(self.ids(Some(Role::Copula))),
            "fits" => Completions::of(word, self.ids(Some(Role::Fit))),
            "layers" => Completions::of(word, self.ids(None)),
            "data" | "from" | "check" => Completions::of(word, self.tables()),
            _ if !["text", "list", "table"].iter().any(|shape| field.shape.contains(shape)) => Completions::default(),
            _ => Completions::of(word, self.names_in_reach()),
        }
    }

    /// Of the cells other than the focused one that can play a role, the nearest first.
    pub(super) fn ids(&self, role: Option<Role>) -> Vec<String> {
        let cells = self.session().cells();
        let others = (0..self.focus).rev().chain(self.focus + 1..cells.len());
        let fits = |&cell: &usize| role.is_none_or(|role| self.serves(cell, role));
        others.filter(fits).map(|cell| self.id(cell)).collect()
    }

    fn tables(&self) -> Vec<String> {
        let mut tables = self.ids(Some(Role::Data));
        for id in self.ids(None) {
            let output = self.session().position(&id).and_then(|cell| self.runs.shown(cell));
            let name = |part: &String| if part == "table" { id.clone() } else { format!("{id}.{part}") };
            tables.extend(output.into_iter().flat_map(|output| output.tables.keys().map(name)));
        }
        tables
    }

    /// The parameters and columns of the focused cell and of all that it needs.
    fn names_in_reach(&self) -> Vec<String> {
        let mut cells = self.runs.needs(self.focus);
        if cells.len() == 1 && self.runs.shown(self.focus).is_none() {
            let roles = [Role::Data, Role::Model];
            cells.extend(roles.into_iter().filter_map(|role| self.runs.neighbour(self.focus, role)));
        }
        let outputs = || cells.iter().rev().filter_map(|&cell| self.runs.shown(cell));
        let models = outputs().filter_map(|output| output.fields["text"].as_str().or(output.fields["model"].as_str()));
        let tables = outputs().filter_map(|output| output.tables.get("table"));
        models.flat_map(declared).chain(tables.flat_map(|table| table.names().map(str::to_owned))).collect()
    }
}
