//! A menu, as a sheet below the cells or as the start screen.

use ratatui::style::Style;
use ratatui::text::Line;

use super::editing::{completions, field};
use super::text::{Lines, Styled, message, paragraphs, plain, styled, window};
use super::{Look, Part, code};
use crate::model::syntax::quoted_if_needed;
use crate::tui::state::{Item, Menu, Purpose, Workbench};
use crate::work::listed;

/// Its height does not change while the user types. `first` is the first item in sight.
pub fn sheet(workbench: &Workbench, menu: &Menu, look: &Look, first: &mut usize, room: usize) -> Part {
    let (theme, width) = (look.theme, look.width.saturating_sub(2));
    let is_start = matches!(menu.purpose, Purpose::Start);
    let title = styled("━ ", theme.accent).and(&menu.title, Style::new().bold()).and(" ", Style::new());
    let title = if is_start {
        Line::default()
    } else {
        title.spread(styled("━", theme.accent), Styled::default(), width + 1).line()
    };
    let mut lines = paragraphs(&menu.message, Style::new(), theme, width);
    lines.extend(is_start.then(Line::default));
    let extra = match &menu.purpose {
        Purpose::Model(_) => 4,
        _ if menu.is_prompt() => 2,
        _ => usize::from(menu.typing.is_some()),
    };
    let wanted = lines.len() + extra + menu.all().len();
    let height =
        if is_start { room } else { wanted.min((room / 2).max(lines.len() + 9)).min(room) }.min(room.saturating_sub(1));

    let mut cursor = None;
    if let Some(typing) = &menu.typing {
        let is_formula = matches!(menu.purpose, Purpose::Model(_));
        let style = |text: &str| if is_formula { code::highlighted(text, theme) } else { plain(text) };
        let (text, column) = field(typing, style, width.saturating_sub(2));
        cursor = Some((column + 3, lines.len() + 1));
        lines.push(styled("> ", theme.accent.bold()).then(text).line());
        let offer = completions(workbench, typing, look, width);
        match menu.purpose {
            Purpose::Model(data) => {
                lines.extend([vec![offer.unwrap_or_default()], formula(workbench, menu, data, look)].concat())
            }
            Purpose::Start => lines.push(offer.filter(|_| !menu.typed().is_empty()).unwrap_or_default()),
            _ => lines.extend(offer),
        }
    }
    lines.extend(items(menu, look, first, height.saturating_sub(lines.len())));
    lines.resize(height, Line::default());
    lines.iter_mut().for_each(|line| line.spans.insert(0, " ".into()));
    lines.insert(0, title);
    Part { lines, cursor }
}

fn items(menu: &Menu, look: &Look, first: &mut usize, room: usize) -> Lines {
    let (theme, shown, width) = (look.theme, menu.shown(), look.width.saturating_sub(2));
    let widest = |part: fn(&Item) -> &str| menu.all().iter().map(|item| plain(part(item)).width()).max().unwrap_or(0);
    let (tags, labels) = (widest(|item| &item.tag), widest(|item| &item.label).min(width / 2));
    *first = window(*first, menu.selected, room, shown.len());
    let row = |(index, item): (usize, &&Item)| {
        let is_last = index + 1 == *first + room && index + 1 < shown.len();
        let (mark, label) = match index == menu.selected {
            true => ("▸ ", theme.accent.bold()),
            false => (if is_last { "⋮ " } else { "  " }, Style::new()),
        };
        let tag = styled(&item.tag, if menu.typing.is_none() { theme.accent.bold() } else { theme.faint });
        let line = styled(mark, theme.accent).then(tag.padded(tags + 2 * tags.min(1)));
        let line = line.then(styled(&item.label, label).padded(labels)).and("  ", Style::new());
        line.then(message(&item.detail, theme.faint, theme)).clipped(width).line()
    };
    shown.iter().enumerate().skip(*first).take(room).map(row).collect()
}

/// How the formula typed so far would be read.
fn formula(workbench: &Workbench, menu: &Menu, data: usize, look: &Look) -> Lines {
    let (theme, width, typed) = (look.theme, look.width.saturating_sub(2), menu.typed());
    let is_formula = menu.shown().is_empty() && typed.contains(['~', '=']);
    let read = workbench.table_to_fit(data).and_then(|table| match is_formula {
        true => workbench.formula(data, &typed).map(Ok),
        false => Ok(Err(table)),
    });
    match read {
        Ok(Ok(formula)) => {
            let names =
                |label: &str, names: &[String]| plain(&listed(names)).hanging(styled(label, theme.faint), width);
            let warning =
                |text: &String| message(text, theme.warning, theme).hanging(styled("! ", theme.warning), width);
            let warnings = formula.warnings.iter().flat_map(warning).collect();
            [names("parameters  ", &formula.parameters), names("columns     ", &formula.columns), warnings].concat()
        }
        Ok(Err(table)) => {
            let numeric: Vec<_> = table.columns().iter().filter(|column| !column.is_text()).collect();
            let name = |index: usize, other: &'static str| {
                numeric.get(index).map_or(other.into(), |column| quoted_if_needed(&column.name))
            };
            let example = format!("{} ~ a * exp(-k * {})", name(1, "y"), name(0, "x"));
            let words = styled("Type a formula like ", theme.faint).then(code::highlighted(&example, theme));
            words.and(", or pick a model:", theme.faint).wrapped(width)
        }
        Err(error) => {
            error.diagnostics().iter().take(1).flat_map(|fault| code::complaint(fault, "", theme, width)).collect()
        }
    }
}
