//! Users' text in a figure.

/// No label has room for more characters.
pub const LONGEST: usize = 500;

/// Users' text without the characters that act on a terminal or are illegal in XML.
pub fn harmless(text: &str) -> impl Iterator<Item = char> {
    text.chars().map(|c| match c {
        '\t' | '\n' | '\r' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
        c if c.is_control() => '\u{fffd}',
        c => c,
    })
}

/// Text that stays text in XML and HTML, attributes included.
pub fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for (original, c) in text.chars().zip(harmless(text)) {
        match c {
            '&' => safe.push_str("&amp;"),
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '"' => safe.push_str("&quot;"),
            '\'' => safe.push_str("&#39;"),
            ' ' => safe.push(original),
            c => safe.push(c),
        }
    }
    safe
}

/// Harmless text of at most that many columns, ending in `ellipsis` if it was cut.
pub fn shortened(text: &str, columns: usize, ellipsis: char) -> String {
    let mut shown: String = harmless(text).take(4 * columns + 1).collect();
    if width(&shown) > columns {
        while shown.pop().is_some() && width(&shown) >= columns {}
        shown.extend((columns > 0).then_some(ellipsis));
    }
    shown
}

/// Where text stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Script {
    Normal,
    Raised,
    Lowered,
}

/// Harmless stretches of a label. `^{…}` and a number after `^` are raised, and `_{…}` is lowered. Any other `^` or `_`
/// is itself.
pub fn scripts(label: &str) -> Vec<(String, Script)> {
    let label: String = harmless(label).take(LONGEST).collect();
    let (mut runs, mut normal, mut rest) = (Vec::new(), String::new(), label.as_str());
    while let Some(first) = rest.chars().next() {
        rest = &rest[first.len_utf8()..];
        let Some((text, after)) = operand(first, rest) else {
            normal.push(first);
            continue;
        };
        runs.push((std::mem::take(&mut normal), Script::Normal));
        runs.push((text.to_owned(), if first == '^' { Script::Raised } else { Script::Lowered }));
        rest = after;
    }
    runs.push((normal, Script::Normal));
    runs.retain(|run| !run.0.is_empty());
    runs
}

/// What a `^` or `_` applies to, and the text after that.
fn operand(sign: char, text: &str) -> Option<(&str, &str)> {
    match (sign, text.strip_prefix('{')) {
        ('^' | '_', Some(inner)) => inner.split_once('}'),
        ('^', None) => {
            let digits = text.strip_prefix(['-', '−']).unwrap_or(text);
            let number = digits.split(|c: char| !c.is_ascii_digit() && c != '.').next()?.trim_end_matches('.');
            (!number.is_empty()).then(|| text.split_at(text.len() - digits.len() + number.len()))
        }
        _ => None,
    }
}

/// A label in plain text: `s⁻¹` and `k₁` where Unicode has the characters and may be used, and otherwise `K_m`.
pub fn unformatted(label: &str, is_unicode: bool) -> String {
    let spelt = |(text, script): (String, Script)| {
        let (sign, characters) = match script {
            Script::Normal => return text,
            Script::Raised => ('^', "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻"),
            Script::Lowered => ('_', "₀₁₂₃₄₅₆₇₈₉₊₋₋"),
        };
        let shifted =
            |c: char| "0123456789+-−".chars().zip(characters.chars()).find(|pair| pair.0 == c).map(|pair| pair.1);
        text.chars().map(shifted).collect::<Option<String>>().filter(|_| is_unicode).unwrap_or(format!("{sign}{text}"))
    };
    scripts(label).into_iter().map(spelt).collect()
}

/// In a terminal's columns.
pub fn width(text: &str) -> usize {
    harmless(text).map(|c| unicode_width::UnicodeWidthChar::width(c).unwrap_or(0)).sum()
}
