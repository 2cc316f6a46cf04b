//! The text editor and the form, each in place of its cell's body.

use ratatui::style::Style;
use ratatui::text::Line;

use super::card::{Card, Layouts};
use super::text::{Lines, Styled, message, plain, styled, window};
use super::{Look, Part, code};
use crate::cells::Setting;
use crate::tui::commands::{Command, Scope};
use crate::tui::state::{Editor, Form, Typing, Workbench};

/// Of a longer line, only this many bytes about the cursor are laid out.
const STRETCH: usize = 4000;
/// The least room for a value in a form, before its help.
const VALUE_WIDTH: usize = 26;
const MOST_FINDINGS: usize = 3;

/// A line of typing that slides sideways to keep its cursor in sight, and that cursor's column.
pub fn field(typing: &Typing, style: impl Fn(&str) -> Styled, width: usize) -> (Styled, usize) {
    let (line, at) = (&typing.lines()[0], typing.cursor().1);
    let near = line.floor_char_boundary(at.saturating_sub(STRETCH))..line.floor_char_boundary(at + STRETCH);
    let (text, before) = (style(&line[near.clone()]), plain(&line[near.start..at]));
    let mut column = before.width();
    let is_hidden = |index: &usize| {
        let overflows = column >= width.max(1);
        column -= if overflows { before.part(*index..index + 1).width() } else { 0 };
        overflows
    };
    let hidden = (0..before.0.len()).take_while(is_hidden).count();
    (text.part(hidden..text.0.len()).clipped(width), column)
}

/// What Tab would put in, or is going round.
pub fn completions(workbench: &Workbench, typing: &Typing, look: &Look, width: usize) -> Option<Line<'static>> {
    let offered = workbench.completions().options;
    let (options, current) =
        typing.round().map_or((offered.as_slice(), None), |(options, index)| (options, Some(index)));
    let lead = styled(&look.keymap.key(workbench.scope(), Command::Complete), look.theme.accent);
    let shown = options.iter().enumerate().skip(current.unwrap_or(0).saturating_sub(2)).take(width);
    let is_path = typing.before_cursor().contains('/');
    let line = shown.fold(lead, |line, (index, option)| {
        let name = option.trim_end_matches('/').rfind('/').filter(|_| is_path).map_or(0, |slash| slash + 1);
        let style = if current == Some(index) { Style::new().reversed() } else { look.theme.faint };
        line.and("  ", Style::new()).and(&option[name..], style)
    });
    (!options.is_empty()).then(|| line.clipped(width).line())
}

/// `first` is the first line in sight, which stays from frame to frame.
pub fn editor(card: &Card, editor: &Editor, first: &mut usize, room: usize) -> Part {
    let (theme, width, typing) = (card.look.theme, card.width(), &editor.typing);
    let mut below = remarks(card, editor);
    below.truncate(room / 2);
    let room = room.saturating_sub(below.len()).max(1);
    let (cursor_row, cursor_at) = typing.cursor();
    *first = window(*first, cursor_row, room, typing.lines().len());

    let places: Vec<_> = editor.findings.iter().filter_map(|finding| editor.locate(finding)).collect();
    let digits = typing.lines().len().to_string().len().max(2);
    let (mut lines, mut cursor) = (Lines::new(), (0, 0));
    for (row, line) in typing.lines().iter().enumerate().skip(*first).take(room) {
        let skipped = if row == cursor_row { (cursor_at / STRETCH * STRETCH).saturating_sub(STRETCH) } else { 0 };
        let from = line.floor_char_boundary(skipped);
        let line = &line[from..line.floor_char_boundary(from + 3 * STRETCH)];
        let index = |at: usize| plain(&line[..line.floor_char_boundary(at.saturating_sub(from))]).0.len();
        let mut text = if editor.is_model { code::highlighted(line, theme) } else { plain(line) };
        let faults = || places.iter().filter(|(faulty, _)| *faulty == row);
        for (_, span) in faults() {
            text.0[index(span.start)..index(span.end)]
                .iter_mut()
                .for_each(|(_, style)| *style = theme.bad.underlined());
        }
        let number = match faults().next() {
            Some(_) => styled(&format!("{:>digits$}✗", row + 1), theme.bad),
            None => styled(&format!("{:>digits$} ", row + 1), theme.faint),
        };
        let text_width = width.saturating_sub(digits + 2).max(1);
        for (part, range) in text.breaks(text_width).into_iter().enumerate() {
            if row == cursor_row && range.start <= index(cursor_at) {
                cursor = (digits + 1 + text.part(range.start..index(cursor_at).min(range.end)).width(), lines.len());
            }
            let gutter = if part == 0 { number.clone() } else { Styled::default().padded(digits + 1) };
            lines.push(gutter.then(text.part(range)).line());
        }
    }
    let hidden = (cursor.1 + 1).saturating_sub(room);
    let lines = lines.into_iter().skip(hidden).take(room).chain(below).collect();
    Part { lines, cursor: Some((cursor.0, cursor.1 - hidden)) }
}

/// What stands below the text: completions, errors, and the whole of an overlaid model.
fn remarks(card: &Card, editor: &Editor) -> Lines {
    let (look, theme, width, typing) = (card.look, card.look.theme, card.width(), &editor.typing);
    if !editor.is_model {
        return Lines::new();
    }
    let is_offering = !typing.word().is_empty() || typing.round().is_some();
    let mut lines = vec![completions(card.workbench, typing, look, width).filter(|_| is_offering).unwrap_or_default()];
    if typing.lines().iter().all(String::is_empty) && editor.whole.is_none() {
        let example = "param k = 0.1 log\nparam sigma log\nx' = -k * x\nx(0) = 100\namount ~ normal(x, sigma)";
        let advice = "One statement a line. Names that it does not declare are columns. For example:";
        lines.push(styled(advice, theme.faint).line());
        lines.extend(example.lines().map(|line| plain("   ").and(line, theme.faint).line()));
        return lines;
    }
    let mut findings: Vec<_> = editor.findings.iter().map(|finding| (editor.locate(finding), finding)).collect();
    findings.sort_by_cached_key(|(place, _)| place.as_ref().map(|(row, _)| row.abs_diff(typing.cursor().0)));
    for (place, finding) in findings.iter().take(MOST_FINDINGS) {
        let lead = place.as_ref().map(|(row, _)| format!("line {}: ", row + 1)).unwrap_or_default();
        lines.extend(code::complaint(finding, &lead, theme, width));
    }
    lines.extend(code::more_errors(findings.len(), MOST_FINDINGS, theme));
    if findings.iter().any(|(_, finding)| finding.unknown.is_some()) {
        let key = look.keymap.key(Scope::Text, Command::Declare);
        let advice = format!("  `{key}` declares the unknown name at the cursor as a parameter, or all.");
        lines.push(message(&advice, Style::new(), theme).line());
    }
    // Room is kept for an error, so that what is below does not jump with each key.
    lines.resize(lines.len().max(3), Line::default());
    if let Some(whole) = editor.whole.as_ref().filter(|whole| !whole.is_empty()) {
        lines.push(styled("Each line above replaces its like in the used model, or is added:", theme.faint).line());
        lines.extend(code::listing(whole, 30, "", theme, width));
    }
    lines
}

pub fn form(card: &Card, form: &Form, layouts: &mut Layouts, first: &mut usize, room: usize) -> Part {
    let (look, theme, width, entry) = (card.look, card.look.theme, card.width(), card.entry());
    let chosen = form.field();
    let takes = if chosen.choices.is_empty() { chosen.shape.clone() } else { chosen.choices.join(", ") };
    let mut help = message(without_toml(&chosen.help), Style::new(), theme).and(&format!(" ({takes})"), theme.faint);
    let example = &form.examples[form.selected];
    if !example.is_empty() && chosen.choices.is_empty() {
        help = help.and(" For example: ", theme.faint).and(example, theme.accent);
    }
    let mut help = help.wrapped(width);
    help.resize(help.len().max(2), Line::default());
    let offer = form.typing.as_ref().and_then(|typing| completions(card.workbench, typing, look, width));
    let below = [vec![offer.unwrap_or_default()], help].concat();

    // Some of the result stays in sight, to show what a setting did.
    let shown = room.saturating_sub(room / 4 + 4).max(1);
    *first = window(*first, form.selected, shown, form.fields.len());
    let names = form.fields.iter().map(|field| plain(&field.name).width()).max().unwrap_or(0).min(width / 3) + 2;
    let (mut lines, mut cursor) = (Lines::new(), None);
    for (index, setting) in form.fields.iter().enumerate().skip(*first).take(shown) {
        let is_chosen = index == form.selected;
        let is_edge = (index == *first && index > 0) || (index + 1 == *first + shown && index + 1 < form.fields.len());
        let mark = match (is_chosen, is_edge) {
            (true, _) => "▸ ",
            (_, true) => "⋮ ",
            _ => "  ",
        };
        let name = styled(mark, theme.accent)
            .then(styled(&setting.name, if is_chosen { theme.accent.bold() } else { Style::new() }).padded(names));
        let room = width.saturating_sub(name.width());
        let value = match form.typing.as_ref().filter(|_| is_chosen) {
            Some(typing) => {
                let (text, column) = field(typing, plain, room);
                cursor = Some((name.width() + column, lines.len()));
                text
            }
            None => plain(&form.value(entry, setting)),
        };
        let value =
            if value.0.is_empty() { styled(&absent(card, setting, &form.examples[index]), theme.faint) } else { value };
        let column = value.width().max(VALUE_WIDTH - 2) + 2;
        let help = styled(&without_toml(&setting.help).replace('`', ""), theme.faint);
        let rest = if is_chosen || room < column + 12 { value } else { value.padded(column).then(help) };
        lines.push(name.then(rest.clipped(room)).line());
    }
    lines.extend(below);
    lines.push(styled(&"╌".repeat(width), theme.faint).line());
    lines.extend(card.result(layouts));
    lines.truncate(room.max(1));
    Part { lines, cursor }
}

/// A setting's help, up to an example in TOML.
fn without_toml(help: &str) -> &str {
    [": `{", ": {", ": `[{"].iter().fold(help, |help, start| help.split(start).next().unwrap_or(help))
}

/// What holds when a setting is left out, or else what it might be.
fn absent(card: &Card, setting: &Setting, example: &str) -> String {
    let inputs = card.workbench.runs.inputs(card.cell);
    let input =
        inputs.iter().find(|input| input.defaulted && input.setting == setting.name).map(|input| input.name.as_str());
    match input.or(setting.default.as_deref()) {
        Some(default) => format!("{} (default)", default.trim_matches('"')),
        None if example.is_empty() => "·".to_owned(),
        None if setting.required => format!("needed, e.g. {example}"),
        None => format!("e.g. {example}"),
    }
}
