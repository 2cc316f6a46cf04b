//! Numbers as different countries and programs write them.

use crate::table::{Censoring, notation};

/// What commas and points mean in a column.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
    /// Both are decimal marks: a workbook's own numbers, beside some typed as text.
    Either,
    /// Nothing shows which: `1.234` has a decimal point, and `1,234` stays text.
    Unknown,
}

impl DecimalMark {
    pub fn parse(self, cell: &str) -> Option<(f64, Censoring)> {
        notation::censored(cell, |text| self.number(text))
    }

    /// A cell's number with a decimal point, if it has one and is not already so written.
    pub fn with_point(self, cell: &str) -> Option<String> {
        let (number, mark) = self.parse(cell).filter(|&parsed| notation::measurement(cell) != Some(parsed))?;
        Some(format!("{}{}", mark.sign(), notation::exact(number)))
    }

    fn number(self, text: &str) -> Option<f64> {
        let (point, comma) = (|| with_mark(text, '.'), || with_mark(text, ','));
        match self {
            DecimalMark::Point => point(),
            DecimalMark::Comma => comma(),
            DecimalMark::Either => text.parse().ok().or_else(comma),
            DecimalMark::Unknown => text.parse().ok().or_else(|| match (point(), comma()) {
                (Some(one), Some(other)) if one != other => None,
                (one, other) => one.or(other),
            }),
        }
    }

    /// Whether a cell is a different number under each mark, as `1,234` is.
    pub fn is_ambiguous(cell: &str) -> bool {
        let may_be = cell.len().checked_sub(4).is_some_and(|mark| matches!(cell.as_bytes()[mark], b'.' | b','));
        let numbers = || DecimalMark::Point.parse(cell).zip(DecimalMark::Comma.parse(cell));
        may_be && numbers().is_some_and(|(one, other)| one != other)
    }

    /// The mark that some cells prove; `Unknown` if they prove both, and `None` if neither.
    pub fn shown_by<'a>(cells: impl Iterator<Item = &'a str>) -> Option<DecimalMark> {
        let proof = |cell| match (DecimalMark::Point.parse(cell), DecimalMark::Comma.parse(cell)) {
            (Some(_), None) => Some(DecimalMark::Point),
            (None, Some(_)) => Some(DecimalMark::Comma),
            _ => None,
        };
        DecimalMark::agreed(cells.filter(|cell| cell.contains(['.', ','])).filter_map(proof).take(10_000))
    }

    pub fn agreed(marks: impl Iterator<Item = DecimalMark>) -> Option<DecimalMark> {
        marks.reduce(|one, other| if one == other { one } else { DecimalMark::Unknown })
    }
}

fn with_mark(text: &str, mark: char) -> Option<f64> {
    if (mark == '.' || !text.contains('.'))
        && let Ok(number) = text.parse()
    {
        return Some(number);
    }
    let unsigned = text.strip_prefix(['-', '−', '+']).unwrap_or(text);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == mark) {
        return None;
    }
    // Fortran writes `1.5D-02`.
    let is_fortran = unsigned.contains(mark);
    let power = unsigned.find(|c| matches!(c, 'e' | 'E') || is_fortran && matches!(c, 'd' | 'D'));
    let (digits, power) = power.map_or((unsigned, None), |at| (&unsigned[..at], Some(&unsigned[at + 1..])));
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let groups = || whole.split(['.', ',', ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’']);
    let first = groups().next()?;
    let is_grouped =
        (1..=3).contains(&first.len()) && !first.starts_with('0') && groups().skip(1).all(|group| group.len() == 3);
    if first != whole && !is_grouped {
        return None;
    }
    let mut plain = String::with_capacity(text.len() + 2);
    plain.extend(text.starts_with(['-', '−']).then_some('-'));
    plain.extend(groups().chain([".", fraction]));
    if let Some(power) = power {
        plain.push('e');
        plain.extend(power.chars().map(|c| if c == '−' { '-' } else { c }));
    }
    plain.parse().ok()
}
