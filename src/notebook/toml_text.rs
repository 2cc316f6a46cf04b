//! TOML as people write it: errors that show the place.

use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeValue, ValueDeserializer};

use crate::work::{Diagnostic, Error, Result, listed};

pub type Item<'a> = Spanned<DeValue<'a>>;

/// Some TOML, and the name under which errors show it.
pub struct Source<'a> {
    pub origin: &'a str,
    pub text: Arc<str>,
}

impl Source<'_> {
    pub fn point(&self, fault: Diagnostic, span: Range<usize>) -> Error {
        fault.at(self.origin, self.text.clone(), span).into()
    }

    pub fn read<'a, T: Deserialize<'a>>(&self, item: &Item<'a>) -> Result<T> {
        T::deserialize(ValueDeserializer::from(item.clone())).map_err(|error| self.explain(&error, ""))
    }

    /// Rewords serde's message for people who do not write Rust.
    pub fn explain(&self, error: &toml::de::Error, lead: &str) -> Error {
        let message = error.message();
        let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
        let fault = match quoted.as_slice() {
            [typed, known @ ..] if message.starts_with("unknown field") => unknown("key", typed, known),
            [typed, known @ ..] if message.starts_with("unknown variant") => unknown("choice", typed, known),
            [key] if message.starts_with("missing field") => Diagnostic::new(format!("the key `{key}` is missing")),
            _ => Diagnostic::new(format!("{lead}{}", in_plain_words(message))),
        };
        self.point(fault, error.span().unwrap_or(0..0))
    }
}

pub fn unknown(noun: &str, typed: &str, known: &[&str]) -> Diagnostic {
    let fault = Diagnostic::new(format!("unknown {noun} `{typed}`")).suggest(typed, known.iter().copied());
    match known {
        [] => fault,
        [only] => fault.hint(format!("the only {noun} here is {only}")),
        [first @ .., last] => fault.hint(format!("the {noun}s here are {}", listed([&first.join(", "), *last]))),
    }
}

fn in_plain_words(message: &str) -> String {
    const WORDS: [(&str, &str); 15] = [
        ("invalid type: ", "found "),
        ("invalid value: ", "found "),
        ("found string", "found the text"),
        ("found floating point", "found the number"),
        ("found integer", "found the number"),
        ("found sequence", "found a list"),
        ("found map", "found a table"),
        ("expected a string", "expected text in quotes"),
        ("expected a sequence", "expected a list in [brackets]"),
        ("expected a map", "expected a table such as { name = 1 }"),
        ("expected a boolean", "expected true or false"),
        ("expected f64", "expected a number"),
        ("expected i64", "expected a whole number"),
        ("expected usize", "expected a whole number, 0 or more"),
        ("expected u64", "expected a whole number, 0 or more"),
    ];
    WORDS.iter().fold(message.to_owned(), |text, (rust, plain)| text.replace(rust, plain))
}
