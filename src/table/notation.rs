//! What the text of one cell means.

use super::Censoring;

pub(super) fn is_missing(text: &str) -> bool {
    // `Na` is sodium.
    matches!(text, "" | "NA" | ".") || ["n/a", "#n/a", "nan"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

pub(super) fn flag(text: &str) -> Option<bool> {
    match text {
        "true" | "True" | "TRUE" => Some(true),
        "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// A number with a decimal point, which may be censored: `<0.05`.
pub(super) fn measurement(text: &str) -> Option<(f64, Censoring)> {
    censored(text, |digits| digits.parse().ok())
}

/// What `number` makes of the digits, and the sign before them.
pub(super) fn censored(text: &str, number: impl Fn(&str) -> Option<f64>) -> Option<(f64, Censoring)> {
    let censoring = match text.chars().next() {
        Some('<' | '≤') => Censoring::Below,
        Some('>' | '≥') => Censoring::Above,
        _ => return Some((number(text)?, Censoring::Exact)),
    };
    let mut rest = text.chars();
    rest.next();
    let limit = number(rest.as_str().strip_prefix('=').unwrap_or(rest.as_str()).trim_start())?;
    // For counts `<=1` is not `<1`, so the limit moves just past the whole number.
    let includes_limit = (text.starts_with(['≤', '≥']) || rest.as_str().starts_with('=')) && limit.fract() == 0.0;
    let past = if censoring == Censoring::Below { limit.next_up() } else { limit.next_down() };
    Some((if includes_limit { past } else { limit }, censoring))
}

/// A whole number too long for a float to tell from its neighbours, as a barcode is.
pub(super) fn is_long_identifier(text: &str) -> bool {
    text.len() > 15 && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The shortest text that reads back as the same number.
pub(super) fn exact(number: f64) -> String {
    if number == 0.0 || (1e-5..1e15).contains(&number.abs()) { format!("{number}") } else { format!("{number:e}") }
}

/// The number that a single-precision one was meant as: 0.1, not 0.10000000149.
pub(super) fn widened(number: f32) -> f64 {
    number.to_string().parse().unwrap_or(f64::NAN)
}
