//! A cell's text being edited, with what a check of a model has found in it.

use std::ops::Range;

use super::Typing;
use super::checks::{locate, unknown_names};
use crate::cells::Value;
use crate::model::Model;
use crate::model::syntax::{TokenKind, quoted_if_needed, tokenise};
use crate::notebook::{Entry, Outcome, Session};
use crate::table::Table;
use crate::work::{Diagnostic, Error, Result, printable};

pub struct Editor {
    pub typing: Typing,
    pub is_model: bool,
    /// What is wrong with the text. Those with an `unknown` name are mended by declaring it.
    pub findings: Vec<Diagnostic>,
    /// The whole model, if the text is only an overlay.
    pub whole: Option<String>,
    pub(super) last_checked: Option<String>,
    /// The data that the model's names are checked against.
    pub(super) table: Table,
}

/// Whether a cell is mainly its text, rather than its other settings.
pub(super) fn is_written(entry: &Entry) -> bool {
    entry.settings.contains_key("text") || entry.kind.keys().first().is_some_and(|key| key.name == "text")
}

pub(super) fn with_text(session: &Session, cell: usize, text: &str) -> Result<Session> {
    if text == session.cells()[cell].text() {
        return Ok(session.clone());
    }
    // A last line end puts the closing quotes on a line of their own.
    let end = if text.contains('\n') && !text.ends_with('\n') { "\n" } else { "" };
    session.set(cell, &["text"], (!text.trim().is_empty()).then(|| format!("{text}{end}").into()))
}

/// The session with what `$EDITOR` has made of a cell: of its text if it is mainly that, or else of its TOML.
pub(super) fn with_edit(session: &Session, cell: usize, edit: &str) -> Result<Session> {
    if is_written(&session.cells()[cell]) { with_text(session, cell, edit) } else { session.with_cell_text(cell, edit) }
}

/// The session with an edit that is not TOML in comments above its cell, which is how a recovery file can hold it.
pub(super) fn with_remark(session: &Session, cell: usize, edit: &str) -> Result<Session> {
    let comments: String = edit.trim_end().lines().map(|line| format!("# {}\n", printable(line))).collect();
    session.with_cell_text(cell, &format!("# This edit could not be read:\n{comments}{}", session.cell_text(cell)))
}

impl Editor {
    pub(super) fn checked(&mut self, outcome: Outcome) {
        self.findings.clear();
        let model = match outcome {
            Outcome::Failed(error) => Err(error),
            Outcome::Done { output, .. } => {
                let Value::Model(text) = &output.value else { return };
                self.whole.iter_mut().for_each(|whole| whole.clone_from(text));
                Model::parse(text)
            }
            Outcome::Skipped { .. } => return,
        };
        let other = |fault: &Diagnostic| Diagnostic { unknown: None, ..fault.clone() };
        self.findings = match model {
            Ok(model) => unknown_names(&model, &self.table),
            Err(error) => error.diagnostics().iter().map(other).collect(),
        };
    }

    /// The line that a finding is about, and the bytes in it.
    pub fn locate(&self, finding: &Diagnostic) -> Option<(usize, Range<usize>)> {
        locate(finding, self.typing.lines().iter().map(String::as_str))
    }

    pub(super) fn declare(&mut self) -> Result<()> {
        let (row, at) = self.typing.cursor();
        let line = &self.typing.lines()[row];
        let touching = tokenise(line).into_iter().filter(|token| token.span.start <= at && at <= token.span.end);
        let words: Vec<_> =
            touching.filter(|token| token.kind == TokenKind::Word).map(|token| &line[token.span]).collect();
        let names: Vec<_> = self.findings.iter().filter_map(|finding| finding.unknown.clone()).collect();
        let at_cursor = names.iter().find(|name| words.contains(&name.as_ref()));
        let chosen = at_cursor.map_or(&names[..], std::slice::from_ref);
        if chosen.is_empty() {
            return Err(Error::new("No name is known to lack a declaration."));
        }
        for name in chosen {
            let last = self.typing.lines().iter().rposition(|line| line.starts_with("param "));
            self.typing.insert_line(last.map_or(0, |last| last + 1), &format!("param {}", quoted_if_needed(name)));
        }
        self.findings.retain(|finding| !finding.unknown.as_ref().is_some_and(|name| chosen.contains(name)));
        Ok(())
    }
}
