//! A cell's settings as a form, made from its kind's keys.

use super::{Mode, Typing, Workbench};
use crate::cells::Setting;
use crate::notebook::{Entry, Session};
use crate::tui::commands::Command;
use crate::work::Result;

pub struct Form {
    pub fields: Vec<Setting>,
    pub selected: usize,
    /// `None` on `text`, which has an editor of its own.
    pub typing: Option<Typing>,
    /// Whether the form's edits have a step of undo yet.
    has_step: bool,
}

fn extra_field(name: &str, help: &str, required: bool) -> Setting {
    let (name, help, shape) = (name.to_owned(), help.to_owned(), "text".to_owned());
    Setting { name, help, shape, choices: Vec::new(), default: None, required }
}

impl Form {
    /// A setting as it is shown and typed: TOML, but text without its quotes.
    pub fn value(entry: &Entry, key: &str) -> String {
        match entry.settings.get(key) {
            None if key == "id" => entry.id.clone(),
            None => String::new(),
            Some(toml::Value::String(text)) => text.replace('\n', " "),
            Some(value) => value.to_string().replace('\n', " "),
        }
    }

    pub fn field(&self) -> &Setting {
        &self.fields[self.selected]
    }

    fn select(&mut self, field: usize, entry: &Entry) {
        self.selected = field % self.fields.len();
        let name = &self.field().name;
        self.typing = (name != "text").then(|| Typing::line_of(&Form::value(entry, name)));
    }

    pub(super) fn applied(&self, session: &Session, cell: usize) -> Result<Session> {
        let (Setting { name, shape, .. }, entry) = (self.field(), &session.cells()[cell]);
        let typed = self.typing.as_ref().map(Typing::text).filter(|typed| *typed != Form::value(entry, name));
        match typed.as_deref().map(str::trim) {
            None => Ok(session.clone()),
            Some(id) if name == "id" => session.set(cell, &["id"], Some(id.into())),
            Some("") => session.set(cell, &[name], None),
            Some(typed) => match collection(typed, shape) {
                Some(value) => session.set(cell, &[name], Some(value)),
                None => session.set_typed(cell, &[name], typed),
            },
        }
    }
}

/// Reads a list or a table that was typed without brackets or quotes: `Vm, K`, or `k = 1, p = fit.p`.
fn collection(typed: &str, shape: &str) -> Option<toml::Value> {
    if matches!(typed.parse(), Ok(toml::Value::Array(_) | toml::Value::Table(_))) {
        return None;
    }
    let inner = |open, close| typed.strip_prefix(open).and_then(|rest: &str| rest.strip_suffix(close));
    let parts = split_at_commas(inner('{', '}').or(inner('[', ']')).unwrap_or(typed));
    let value = |text: &str| text.trim().parse().unwrap_or_else(|_| toml::Value::from(text.trim()));
    let entry =
        |part: &&str| part.split_once('=').map(|(key, rest)| (key.trim().trim_matches('"').to_owned(), value(rest)));
    if let Some(table) = parts.iter().map(entry).collect::<Option<toml::Table>>().filter(|_| shape.contains("table")) {
        return Some(table.into());
    }
    let is_list = shape.contains("list") && (parts.len() > 1 || shape == "list" || typed.starts_with('['));
    is_list.then(|| parts.into_iter().map(value).collect::<Vec<_>>().into())
}

/// Not at those in brackets or quotes.
fn split_at_commas(text: &str) -> Vec<&str> {
    let (mut depth, mut is_quoted) = (0, false);
    let parts = text.split(|c| {
        is_quoted ^= c == '"' || c == '`';
        depth += if is_quoted { 0 } else { i32::from("([{".contains(c)) - i32::from(")]}".contains(c)) };
        c == ',' && depth == 0 && !is_quoted
    });
    parts.filter(|part| !part.trim().is_empty()).collect()
}

/// The value with each mention of a cell, or of one of its parts, under the cell's new id.
fn renamed(value: &toml::Value, old: &str, new: &str) -> toml::Value {
    let within = |item| renamed(item, old, new);
    match value {
        toml::Value::String(text) => match text.strip_prefix(old) {
            Some(rest) if rest.is_empty() || rest.starts_with('.') => format!("{new}{rest}").into(),
            _ => value.clone(),
        },
        toml::Value::Array(items) => items.iter().map(within).collect::<Vec<_>>().into(),
        toml::Value::Table(table) => {
            table.iter().map(|(key, item)| (key.clone(), within(item))).collect::<toml::Table>().into()
        }
        _ => value.clone(),
    }
}

impl Workbench {
    pub(super) fn open_form(&mut self) {
        let entry = &self.session().cells()[self.focus];
        let mut fields = entry.kind.keys();
        let unknown = entry.settings.keys().filter(|key| fields.iter().all(|field| field.name != **key));
        let help = "This kind of cell has no such key. Empty it to remove it.";
        fields.extend(unknown.map(|key| extra_field(key, help, false)).collect::<Vec<_>>());
        fields.push(extra_field("id", "The name by which other cells know this one.", true));
        let lacking = fields.iter().position(|field| field.required && Form::value(entry, &field.name).is_empty());
        let mut form = Form { fields, selected: 0, typing: None, has_step: false };
        form.select(lacking.unwrap_or(0), entry);
        self.mode = Mode::Form(form);
    }

    pub(super) fn form_command(&mut self, command: Command) -> Result<()> {
        let kept = self.keep_field();
        let Mode::Form(form) = &mut self.mode else { return Ok(()) };
        let entry = &self.document.session().cells()[self.focus];
        match command {
            // An id that is taken or malformed must not trap the user in the form.
            Command::Leave => self.mode = Mode::Cells,
            _ if kept.is_err() => {}
            Command::Down => form.select(form.selected + 1, entry),
            Command::Up => form.select(form.selected + form.fields.len() - 1, entry),
            Command::Accept if form.typing.is_none() => self.open_editor(),
            _ => {
                self.mode = Mode::Cells;
                self.cells_command(if command == Command::Save { command } else { Command::Run })?;
            }
        }
        kept
    }

    /// Puts the field that is being typed into the session. All of one form's edits are one step of undo.
    fn keep_field(&mut self) -> Result<()> {
        let session = self.with_readers_renamed(self.draft()?)?;
        let Mode::Form(form) = &mut self.mode else { return Ok(()) };
        if session.text() != self.document.session().text() {
            if std::mem::replace(&mut form.has_step, true) {
                self.document.amend(session);
            } else {
                self.document.commit(session, self.focus);
            }
            self.session_changed();
        }
        Ok(())
    }

    /// If the focused cell has a new id in `edited`, the settings that name it follow.
    fn with_readers_renamed(&self, mut edited: Session) -> Result<Session> {
        let (old, new) = (self.id(self.focus), edited.cells()[self.focus].id.clone());
        if old == new {
            return Ok(edited);
        }
        let plan = self.runs.engine.plan(self.session());
        for (reader, step) in plan.steps.iter().enumerate() {
            for input in step.inputs.iter().filter(|input| input.cell == self.focus) {
                if let Some(value) = plan.session.cells()[reader].settings.get(input.setting) {
                    edited = edited.set(reader, &[input.setting], Some(renamed(value, &old, &new)))?;
                }
            }
        }
        Ok(edited)
    }
}
