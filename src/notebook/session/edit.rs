//! Edits as splices of the text, so that comments, order and line ends elsewhere stay as they are.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use toml_edit::{Array, DocumentMut, Item};

use super::Session;
use crate::notebook::disk::folder_of;
use crate::notebook::toml_edits::{push_item, remove_item, set_in, written};
use crate::work::{Error, Result, free_name};

impl Session {
    /// The cell's TOML, with the comments directly above and below it.
    pub fn cell_text(&self, index: usize) -> &str {
        &self.text[self.cells[index].span.clone()]
    }

    pub fn with_cell_text(&self, index: usize, text: &str) -> Result<Session> {
        self.spliced(self.cells[index].span.clone(), &self.in_place_of(index, text))
    }

    /// A cell's new text, with the file's line ends and the blank lines that followed the old.
    fn in_place_of(&self, index: usize, text: &str) -> String {
        let old = self.cell_text(index);
        let gap = &old[old.trim_end().len()..];
        if text == old { old.to_owned() } else { self.with_own_line_ends(text.trim_end()) + gap }
    }

    /// Adds a cell at `index`. Unless the settings hold an `id`, it is the kind's name, numbered if that is taken.
    pub fn insert(&self, index: usize, kind: &str, settings: &[(&str, toml::Value)]) -> Result<Session> {
        let mut table = toml_edit::Table::new();
        table.insert("id", toml_edit::value(self.free_id(kind)));
        table.insert("kind", toml_edit::value(kind));
        for (key, value) in settings {
            table.insert(key, Item::Value(written(value)?));
        }
        self.insert_text(index, &self.with_own_line_ends(&format!("[[cell]]\n{table}")))
    }

    /// Adds a copy of a cell directly below it, with an id and random numbers of its own.
    pub fn duplicated(&self, index: usize) -> Result<Session> {
        let id = &self.cells[index].id;
        let stem = Some(id.trim_end_matches(|c: char| c.is_ascii_digit())).filter(|stem| !stem.is_empty());
        let copy = self.set(index, &["id"], Some(self.free_id(stem.unwrap_or(id)).into()))?;
        self.insert_text(index + 1, copy.set(index, &["seeded_as"], None)?.cell_text(index))
    }

    /// `stem`, numbered if a cell has that id or is seeded as it.
    fn free_id(&self, stem: &str) -> String {
        free_name(stem, "", |id| self.cells.iter().any(|entry| entry.id == id || entry.stream() == id))
    }

    pub fn remove(&self, index: usize) -> Result<Session> {
        let mut span = self.cells[index].span.clone();
        if span.end == self.text.len() {
            let kept = self.text[..span.start].trim_end().len();
            span.start = self.text[kept..span.start].find('\n').map_or(span.start, |newline| kept + newline + 1);
        }
        self.spliced(span, "")
    }

    /// The session with the cell at `from` standing at `to`.
    pub fn moved(&self, from: usize, to: usize) -> Result<Session> {
        self.remove(from)?.insert_text(to, self.cell_text(from))
    }

    /// Sets a key of a cell, or with a longer path an entry of a table. `None` removes it.
    pub fn set(&self, index: usize, path: &[&str], value: Option<toml::Value>) -> Result<Session> {
        let mut document = document(self.cell_text(index))?;
        set_in(only_cell(&mut document)?, path, value.as_ref())?;
        self.with_cell_text(index, &document.to_string())
    }

    /// Sets keys of many cells, and parses the session once.
    pub fn set_all<'a>(&self, edits: impl Iterator<Item = (usize, &'a str, toml::Value)>) -> Result<Session> {
        let mut edited = BTreeMap::new();
        for (index, key, value) in edits {
            let mut cell = edited.remove(&index).map_or_else(|| document(self.cell_text(index)), Ok)?;
            set_in(only_cell(&mut cell)?, &[key], Some(&value))?;
            edited.insert(index, cell);
        }
        if edited.is_empty() {
            return Ok(self.clone());
        }
        let mut text = self.text.to_string();
        for (index, cell) in edited.into_iter().rev() {
            text.replace_range(self.cells[index].span.clone(), &self.in_place_of(index, &cell.to_string()));
        }
        Session::parse(&text, &self.path)
    }

    /// Adds an item to a cell's list, on a line of its own.
    pub fn with_item(&self, index: usize, key: &str, item: &toml::Value) -> Result<Session> {
        let item = written(item)?;
        self.with_list(index, key, |list| push_item(list, item))
    }

    /// Removes an item from a cell's list, and the list with its last item.
    pub fn without_item(&self, index: usize, key: &str, item: usize) -> Result<Session> {
        self.with_list(index, key, |list| {
            if item < list.len() {
                remove_item(list, item)
            }
        })
    }

    fn with_list(&self, index: usize, key: &str, change: impl FnOnce(&mut Array)) -> Result<Session> {
        let mut document = document(self.cell_text(index))?;
        let cell = only_cell(&mut document)?;
        let item = cell.entry(key).or_insert(toml_edit::value(Array::new()));
        item.make_value();
        let list = item.as_array_mut().ok_or_else(|| Error::new(format!("`{key}` is not a list")))?;
        change(list);
        if list.is_empty() {
            cell.remove(key);
        }
        self.with_cell_text(index, &document.to_string())
    }

    /// Sets `title` or `seed`.
    pub(super) fn set_top(&self, key: &str, value: &toml::Value) -> Result<Session> {
        let end = self.cells.first().map_or(self.text.len(), |first| first.span.start);
        let mut document = document(&self.text[..end])?;
        set_in(document.as_table_mut(), &[key], Some(value))?;
        self.spliced(0..end, &self.with_own_line_ends(&document.to_string()))
    }

    /// The same session under another path, still reading the same files.
    pub fn saved_as(&self, path: &Path) -> Result<Session> {
        let moved = self.cells.iter().enumerate().flat_map(|(index, entry)| {
            entry.settings.iter().filter_map(move |(key, value)| {
                Some((index, key.as_str(), self.rebased(key, value, self.folder(), folder_of(path))?))
            })
        });
        Session { path: path.to_owned(), ..self.clone() }.set_all(moved)
    }

    fn insert_text(&self, index: usize, text: &str) -> Result<Session> {
        let newline = self.with_own_line_ends("\n");
        let text = text.trim_end();
        if let Some(next) = self.cells.get(index) {
            return self.spliced(next.span.start..next.span.start, &format!("{text}{newline}{newline}"));
        }
        let present = self.text[self.text.trim_end().len()..].matches('\n').count();
        let gap = newline.repeat(2usize.saturating_sub(present));
        self.spliced(self.text.len()..self.text.len(), &format!("{gap}{text}{newline}"))
    }

    fn spliced(&self, span: Range<usize>, new: &str) -> Result<Session> {
        Session::parse(&[&self.text[..span.start], new, &self.text[span.end..]].concat(), &self.path)
    }

    fn with_own_line_ends(&self, text: &str) -> String {
        let windows = self.text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
        if windows { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text.to_owned() }
    }
}

fn only_cell(document: &mut DocumentMut) -> Result<&mut toml_edit::Table> {
    let cell = document.get_mut("cell").and_then(Item::as_array_of_tables_mut).and_then(|cells| cells.get_mut(0));
    cell.ok_or_else(|| Error::new("the cell has no header"))
}

fn document(text: &str) -> Result<DocumentMut> {
    text.parse().map_err(|error: toml_edit::TomlError| Error::new(error.message()))
}
