//! Model text in colour, and errors with their place underlined.

use ratatui::style::Style;
use ratatui::text::Line;

use super::text::{Lines, Styled, message, plain, styled};
use crate::model::syntax::{KEYWORDS, Token, TokenKind, tokenise};
use crate::tui::theme::Theme;
use crate::work::{Diagnostic, Place, count};

/// Words that are keywords after a value.
const JOINERS: &str = "in log per from to over into with step nodes periodic serial steady if and or after priority \
    sustained initially nominal truncated";

/// Results show higher derivatives, as in `x''`, where the language would take the second prime for a quote.
fn with_single_primes(line: &str) -> String {
    let (mut after_name, mut after_prime) = (false, false);
    let blanked = |c: char| {
        let is_repeated = after_prime && c == '\'';
        (after_name, after_prime) = (c.is_alphanumeric() || "_`".contains(c), c == '\'' && (after_name || after_prime));
        if is_repeated { ' ' } else { c }
    };
    line.chars().map(blanked).collect()
}

pub fn highlighted(line: &str, theme: &Theme) -> Styled {
    let tokens = tokenise(&with_single_primes(line));
    let style = |index: usize, token: &Token| {
        let word = &line[token.span.clone()];
        let [before, after] = [index.wrapping_sub(1), index + 1].map(|other| tokens.get(other).map(|token| token.kind));
        let follows_value = !matches!(before, None | Some(TokenKind::Symbol(_)))
            || matches!(before, Some(TokenKind::Symbol(")" | "]")));
        let opens = index == 0 && !matches!(after, Some(TokenKind::Symbol(_)));
        let is_declared = index == 1 && ["param", "const", "input", "random"].contains(&&line[tokens[0].span.clone()]);
        match token.kind {
            TokenKind::Comment => theme.comment,
            TokenKind::Number(_) | TokenKind::Text => theme.number,
            TokenKind::Invalid => theme.bad,
            TokenKind::Symbol("~" | "->") => theme.keyword,
            TokenKind::Word if is_declared => Style::new().bold(),
            TokenKind::Word if opens && (KEYWORDS.contains(&word) || word == "steady") => theme.keyword,
            TokenKind::Word if word == "not" || (follows_value && JOINERS.split(' ').any(|joiner| joiner == word)) => {
                theme.keyword
            }
            TokenKind::Word if after == Some(TokenKind::Symbol("(")) => theme.function,
            _ => Style::new(),
        }
    };
    let (mut all, mut end) = (Styled::default(), 0);
    for (index, token) in tokens.iter().enumerate() {
        all = all.and(&line[end..token.span.start], Style::new()).and(&line[token.span.clone()], style(index, token));
        end = token.span.end;
    }
    all.and(&line[end..], Style::new())
}

/// The first lines of a model; `more` says how to see the rest.
pub fn listing(text: &str, most: usize, more: &str, theme: &Theme, width: usize) -> Lines {
    let text = text.trim_matches(['\n', '\r']);
    let total = text.lines().count();
    let shown = if total <= most + 1 { total } else { most };
    let row = |line: &str| highlighted(&line[..line.floor_char_boundary(4 * width)], theme).wrapped(width);
    let mut lines: Lines = text.lines().take(shown).flat_map(row).collect();
    if shown < total {
        lines.push(message(&format!("… {}{more}", count(total - shown, "more line")), theme.faint, theme).line());
    }
    lines
}

/// Counts the errors that are not shown, if there are any.
pub fn more_errors(all: usize, shown: usize, theme: &Theme) -> Option<Line<'static>> {
    (all > shown).then(|| styled(&format!("… {}", count(all - shown, "more error")), theme.faint).line())
}

/// The message and its hints, with `lead` before them.
pub fn complaint(diagnostic: &Diagnostic, lead: &str, theme: &Theme, width: usize) -> Lines {
    [headline(diagnostic, lead, theme, width), hints(diagnostic, width)].concat()
}

/// As [`complaint`], with the line at fault after the message.
pub fn explained(diagnostic: &Diagnostic, theme: &Theme, width: usize) -> Lines {
    let place = diagnostic.place.iter().flat_map(|place| excerpt(place, theme, width)).collect();
    [headline(diagnostic, "", theme, width), place, hints(diagnostic, width)].concat()
}

fn headline(diagnostic: &Diagnostic, lead: &str, theme: &Theme, width: usize) -> Lines {
    styled(&diagnostic.message, theme.bad).hanging(styled(&format!("✗ {lead}"), theme.bad), width)
}

fn hints(diagnostic: &Diagnostic, width: usize) -> Lines {
    diagnostic.hints.iter().flat_map(|hint| plain(hint).hanging(plain("  "), width)).collect()
}

fn excerpt(Place { origin, text, span }: &Place, theme: &Theme, width: usize) -> Lines {
    let (before, after) = text.split_at(text.floor_char_boundary(span.start));
    let rest = after.lines().next().unwrap_or_default();
    let (marked, rest) = rest.split_at(rest.floor_char_boundary(span.len()));
    let name = origin.rsplit('/').next().unwrap_or_default();
    let lead = styled(&format!("  {name}:{} ", before.matches('\n').count() + 1), theme.faint).clipped(width / 3 + 8);
    let start = before.rsplit('\n').next().unwrap_or_default();
    let start = lead.and(&start[start.floor_char_boundary(start.len().saturating_sub(width / 2))..], Style::new());
    let carets = plain(&" ".repeat(start.width())).and(&"^".repeat(plain(marked).width().max(1)), theme.bad);
    [start.and(marked, theme.bad).and(rest, Style::new()), carets].map(|row| row.clipped(width).line()).into()
}
