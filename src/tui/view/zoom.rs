//! A figure or a table on the whole screen, with what the cursor reads below it.

use ratatui::style::Style;
use ratatui::text::Line;

use super::output::drawing_lines;
use super::table::{column_cells, fitting, joined};
use super::text::{Lines, Styled, plain, styled, window};
use super::{Look, Part};
use crate::plot::{Axis, Figure};
use crate::table::Table;
use crate::tui::state::{Explorer, Page, Status, Workbench, Zoom};
use crate::work::significant;

/// `corner` is a table's first row and column in sight.
pub fn zoomed(workbench: &Workbench, zoom: &Zoom, look: &Look, corner: &mut (usize, usize), room: usize) -> Part {
    let inner = room.saturating_sub(2);
    let (mut lines, reading, cursor) = match &zoom.pages[zoom.page] {
        Page::Figure(index, explorer) => {
            let lines = explorer.drawing.iter().flat_map(|drawing| drawing_lines(drawing, look.theme)).collect();
            let cursor = explorer.frame().map(|_| (explorer.cursor.0, explorer.cursor.1 + 1));
            (lines, reading(explorer, &zoom.output.figures[*index], look).unwrap_or_default(), cursor)
        }
        Page::Table { table, row, column, .. } => {
            let lines = sheet(table, (*row, *column), corner, look, inner.saturating_sub(1));
            let value = table.columns().get(*column).filter(|_| *row < table.rows()).map(|column| {
                let place = format!("   row {} of {}", row + 1, table.rows());
                styled(&column.name, look.theme.faint)
                    .and(" ", Style::new())
                    .then(plain(&column.display(*row, 15)).clipped(look.width / 2))
                    .and(&place, look.theme.faint)
            });
            (lines, value.unwrap_or_default(), None)
        }
    };
    lines.resize(inner, Line::default());
    lines.insert(0, tabs(workbench, zoom, look));
    lines.push(plain(" ").then(reading).clipped(look.width).line());
    Part { lines, cursor }
}

fn tabs(workbench: &Workbench, zoom: &Zoom, look: &Look) -> Line<'static> {
    let (theme, runs) = (look.theme, &workbench.runs);
    let tab = |(index, page): (usize, &Page)| {
        let name = match page {
            Page::Figure(figure, _) => {
                Some(zoom.output.figures[*figure].title.as_str()).filter(|t| !t.is_empty()).unwrap_or("plot")
            }
            Page::Table { name, .. } => name,
        };
        let style = if index == zoom.page { theme.accent.bold().reversed() } else { theme.faint };
        styled(" ", style).then(styled(name, style).clipped(24)).and(" ", style)
    };
    let id = workbench.focused().map(|entry| format!(" {} ", entry.id)).unwrap_or_default();
    let is_current = matches!(runs.status(workbench.focus), Status::Done { .. })
        && runs.shown(workbench.focus).is_some_and(|output| std::sync::Arc::ptr_eq(output, &zoom.output));
    let lead = styled(&id, Style::new().bold()).and(if is_current { "" } else { "(not current) " }, theme.warning);
    let tabs: Vec<_> = zoom.pages.iter().enumerate().map(tab).collect();
    let fits =
        |first: &usize| lead.width() + tabs[*first..=zoom.page].iter().map(Styled::width).sum::<usize>() < look.width;
    let first = (0..zoom.page).find(fits).unwrap_or(zoom.page);
    tabs.into_iter().skip(first).fold(lead, Styled::then).clipped(look.width).line()
}

fn reading(explorer: &Explorer, figure: &Figure, look: &Look) -> Option<Styled> {
    let (frame, position, faint) = (explorer.frame()?, explorer.position()?, look.theme.faint);
    let panel = &figure.panels[frame.panel];
    let value = |axis: &Axis, value: f64, digits: usize| {
        let category = axis.categories.get(value.round().max(0.0) as usize).cloned();
        category.unwrap_or_else(|| significant(value, digits))
    };
    let named = |axis: &Axis, other: &str, number: f64| {
        let label = styled(if axis.label.is_empty() { other } else { &axis.label }, faint).clipped(look.width / 5);
        label.and(
            &format!(" {}  ", value(axis, number, if explorer.point.is_some() { 7 } else { 3 })),
            Style::new().bold(),
        )
    };
    let line = named(&panel.x, "x", position[0]).then(named(&panel.y, "y", position[1]));
    let Some(near) = panel.nearest(&frame.view, position) else { return Some(line) };
    let words = match (near.value, explorer.point) {
        (Some(height), _) => format!("value {}", significant(height, 5)),
        (None, Some(_)) => near.label,
        (None, None) => {
            let point = format!("({}, {})", value(&panel.x, near.point[0], 5), value(&panel.y, near.point[1], 5));
            format!("nearest {point} {}", near.label)
        }
    };
    Some(line.and(&format!(" {words}"), faint))
}

fn sheet(table: &Table, (row, column): (usize, usize), corner: &mut (usize, usize), look: &Look, room: usize) -> Lines {
    corner.0 = window(corner.0, row, room, table.rows());
    let rows = corner.0..(corner.0 + room).min(table.rows());
    let digits = table.rows().to_string().len();
    let numbers = std::iter::once(String::new()).chain(rows.clone().map(|row| (row + 1).to_string()));
    let numbers: Vec<_> = numbers.map(|number| styled(&format!(" {number:>digits$}"), look.theme.faint)).collect();
    let width = look.width.saturating_sub(digits + 4);
    let cells = |index: usize| {
        let mut cells = column_cells(&table.columns()[index], rows.clone(), 6, width);
        if let Some(cell) = cells.get_mut(row - rows.start + 1).filter(|_| index == column) {
            *cell = cell.clone().patched(look.theme.accent.reversed());
        }
        cells
    };
    let count = table.columns().len();
    let leftwards = fitting((0..count.min(column + 1)).rev().map(cells), width).len();
    corner.1 = window(corner.1, column, leftwards, usize::MAX);
    joined([vec![numbers], fitting((corner.1..count).map(cells), width)].concat())
}
