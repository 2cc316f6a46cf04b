//! Small pieces of wording that messages share.

use std::borrow::Cow;

use itertools::Itertools;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Up to three of the known names that a mistyped one most resembles, the closest first.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    nearest_of(typed, &mut known.into_iter())
}

/// Not generic, so that its many callers share one copy.
fn nearest_of<'a>(typed: &str, known: &mut dyn Iterator<Item = &'a str>) -> Vec<&'a str> {
    // Edit distance is quadratic, and nobody mistypes a name this long.
    const LONGEST: usize = 200;
    let typed = typed.to_lowercase();
    let allowed = (typed.chars().count() / 3).max(1);
    let close = known.filter(|name| name.len().max(typed.len()) <= LONGEST).filter_map(|name| {
        let lower = name.to_lowercase();
        let distance = strsim::osa_distance(&typed, &lower);
        let abbreviates = typed.len().min(lower.len()) >= 3 && (lower.starts_with(&typed) || typed.starts_with(&lower));
        (distance <= allowed || abbreviates).then_some((distance, name))
    });
    let closest = close.min_set_by_key(|&(distance, _)| distance);
    closest.into_iter().map(|(_, name)| name).sorted().dedup().take(3).collect()
}

/// `1 row`, `2 rows`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// `a, b and c`; a long list ends in `and 12 more`.
pub fn listed<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    list(&mut items.into_iter().map(|item| item.as_ref().to_owned()))
}

/// Not generic, so that its many callers share one copy.
fn list(items: &mut dyn Iterator<Item = String>) -> String {
    const SHOWN: usize = 8;
    let mut items = items.collect_vec();
    if items.len() > SHOWN + 1 {
        let more = format!("{} more", items.len() - SHOWN);
        items.truncate(SHOWN);
        items.push(more);
    }
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} and {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// As [`listed`], with each name between backticks.
pub fn quoted<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    list(&mut names.into_iter().map(|name| format!("`{}`", name.as_ref())))
}

/// `stem`, or if that is taken the first of `stem2`, `stem3`, … that is not, with `separator` before the number.
pub fn free_name(stem: &str, separator: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{stem}{separator}{number}"));
    std::iter::once(stem.to_owned()).chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

/// To `digits` significant digits.
pub fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits.saturating_sub(1)).parse().unwrap_or(value)
}

/// A number for people: rounded to `digits` significant digits, without trailing zeros.
pub fn significant(value: f64, digits: usize) -> String {
    if value == 0.0 {
        return "0".to_owned();
    }
    let rounded = rounded(value, digits);
    if (1e-4..1e7).contains(&rounded.abs()) { format!("{rounded}") } else { format!("{rounded:e}") }
}

/// `95%`, of 0.95.
pub fn percent(share: f64) -> String {
    format!("{}%", significant(100.0 * share, 6))
}

/// Users' text with control characters other than the line feed spelled out, so a terminal shows them.
pub fn printable(text: &str) -> Cow<'_, str> {
    let acts =
        |c: char| (c.is_control() && c != '\n') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(acts) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::new();
    for c in text.chars() {
        match c {
            '\t' => shown.push_str("    "),
            c if acts(c) => shown.extend(c.escape_default()),
            c => shown.push(c),
        }
    }
    Cow::Owned(shown)
}

/// `3 ms`, `1.2 s`, `14 min`.
pub fn duration(seconds: f64) -> String {
    match seconds {
        ..0.9995 => format!("{:.0} ms", (seconds * 1e3).max(1.0)),
        ..120.0 => format!("{} s", significant(seconds, 2)),
        _ => format!("{:.0} min", seconds / 60.0),
    }
}

/// Text that takes at most so many columns of a terminal, ending in `…` if it was cut.
pub fn clipped(text: &str, most_width: usize) -> String {
    if text.width() <= most_width {
        return text.to_owned();
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used < most_width
    };
    text.chars().take_while(fits).chain(['…']).collect()
}
