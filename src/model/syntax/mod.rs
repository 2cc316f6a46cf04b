//! Model text as tokens and trees, before any name has a meaning.

mod cursor;
mod expression;
mod statement;
mod tokens;
mod tree;

use std::sync::Arc;

pub use statement::parse_statements;
pub use tokens::{Token, TokenKind, quoted_if_needed, tokenise};
pub use tree::*;

use crate::work::{Diagnostic, Result};

/// Something wrong at a place in a text that the caller holds.
pub fn fault(message: impl Into<String>, span: &Span) -> Diagnostic {
    Diagnostic::new(message).at("", "", span.clone())
}

/// Completes a [`fault`] with its text.
pub fn located(mut diagnostic: Diagnostic, origin: &str, text: &Arc<str>) -> Diagnostic {
    if let Some(place) = diagnostic.place.as_mut().filter(|place| place.origin.is_empty()) {
        place.origin = origin.to_owned();
        place.text = text.clone();
    }
    diagnostic
}

/// Parses a text that is one expression. `origin` names the text in errors.
pub fn parse_expression(text: &str, origin: &str) -> Result<Expr> {
    let mut tokens = tokenise(text);
    tokens.retain(|token| !matches!(token.kind, TokenKind::Comment | TokenKind::Newline));
    let mut cursor = cursor::Cursor::new(text, &tokens);
    let parsed = cursor.expression().and_then(|expression| cursor.finish().map(|()| expression));
    parsed.map_err(|diagnostic| located(diagnostic, origin, &text.into()).into())
}
