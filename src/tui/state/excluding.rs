//! Excluding the point under the cursor, in a table or a plot, and taking it back.

use std::sync::Arc;

use super::menu::{Action, Exclusion};
use super::{Explorer, Item, Menu, Mode, Page, Purpose, Workbench};
use crate::cells::data::DataCell;
use crate::cells::data::excluded::{self, Origins};
use crate::cells::{Cell, Output, Role, Value};
use crate::notebook::Session;
use crate::plot::{Figure, Mark, Panel};
use crate::table::{Column, Survey, Table, Values};
use crate::tui::commands::{Command, Scope};
use crate::work::{Error, Result};

/// A row is named by all its values, or in a wider table by this many and any that are needed to tell it apart.
const MOST_NAMED: usize = 12;
const MOST_OFFERED: usize = 100;

/// A row of a data cell's table or of its excluded ones, and the column that the cursor was on.
struct Hit {
    is_excluded: bool,
    row: usize,
    column: Option<String>,
}

/// The plotted point that looks nearest to the cursor, with its panel and whether it is hollow.
fn point_near<'a>(explorer: &Explorer, figure: &'a Figure) -> Option<(&'a Panel, [f64; 2], bool)> {
    let (frame, cursor) = explorer.frame().zip(explorer.position())?;
    let (panel, view) = (&figure.panels[frame.panel], frame.view);
    let marks = panel.layers.iter().map(|layer| &layer.mark).filter(|mark| mark.is_data());
    let points =
        marks.flat_map(|mark| mark.points().iter().map(move |&at| (panel, at, matches!(mark, Mark::Hollow(_)))));
    let distance = |[x, y]: [f64; 2]| match [x, y] == cursor {
        true => 0.0,
        false => (view.x.share(x) - view.x.share(cursor[0])).hypot(view.y.share(y) - view.y.share(cursor[1])).abs(),
    };
    points.min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)))
}

/// The rows that a point may stand for, each with the column of its height. Axes need not be named as columns are.
fn rows_at(table: &Table, panel: &Panel, [x, y]: [f64; 2]) -> Vec<(usize, String)> {
    let has = |column: &Column, row: usize, value: f64| match &column.values {
        Values::Numbers(numbers) => numbers[row] == value,
        _ => column.label(row).is_some_and(|label| label.parse() == Ok(value)),
    };
    let named = |label: &str| table.columns().iter().find(|column| column.caption() == label).or(table.find(label));
    let (across, up) = (named(&panel.x.label), named(&panel.y.label));
    let hit = |row: usize| {
        let height = up.map_or(table.columns(), std::slice::from_ref).iter().rfind(|column| has(column, row, y))?;
        let mut others = across.map_or(table.columns(), std::slice::from_ref).iter();
        let is_known_by_height = up.is_some() && across.is_none();
        (is_known_by_height || others.any(|column| has(column, row, x))).then(|| (row, height.name.clone()))
    };
    (0..table.rows()).filter_map(hit).take(MOST_OFFERED).collect()
}

/// The rows of the data that agree with a row of a result in all the columns that they share.
fn rows_like(data: &Table, result: &Table, row: usize) -> Vec<usize> {
    let shared: Vec<_> =
        data.columns().iter().filter_map(|own| Some((own, result.find(&own.name)?.label(row)))).collect();
    let agrees = |&row: &usize| !shared.is_empty() && shared.iter().all(|(own, label)| own.label(row) == *label);
    (0..data.rows()).filter(agrees).take(MOST_OFFERED).collect()
}

fn exclusion(data: usize, table: &Table, origins: &Origins, hit: &Hit) -> Exclusion {
    let measurements = Survey::of(table).measurements;
    let is_one_of_several = |name: &String| {
        let read = measurements.iter().filter(|name| origins.names.contains(name));
        read.clone().count() > 1 && read.clone().any(|other| other == name)
    };
    let (mut alike, mut row): (Vec<usize>, _) = ((0..table.rows()).collect(), toml::Table::new());
    for (number, column) in origins.columns(table).enumerate() {
        let (label, before) = (column.label(hit.row), alike.len());
        alike.retain(|&other| column.label(other) == label);
        if number < MOST_NAMED || alike.len() < before || hit.column.as_ref() == Some(&column.name) {
            let text = label.unwrap_or_default();
            let whole = text.parse::<i64>().ok().filter(|whole| whole.unsigned_abs() < 1 << 53).map(toml::Value::from);
            let number = whole.or(text.parse::<f64>().ok().map(toml::Value::from)).filter(|_| !column.is_text());
            row.insert(column.name.clone(), number.unwrap_or_else(|| text.as_ref().into()));
        }
    }
    let shown = table.columns().iter().take(MOST_NAMED).map(|c| format!("{} = {}", c.name, c.display(hit.row, 6)));
    let column = hit.column.clone().filter(is_one_of_several);
    Exclusion { data, row, column, described: shown.collect::<Vec<_>>().join(", ") }
}

impl Workbench {
    /// The data cell whose points the focused cell shows.
    pub(in crate::tui) fn data_behind(&self) -> Option<usize> {
        let needs = self.runs.needs(self.focus);
        let fitted = needs.iter().rev().flat_map(|&cell| self.runs.inputs(cell)).find(|i| i.role == Some(Role::Data));
        let nearest = needs.iter().copied().rfind(|&cell| self.serves(cell, Role::Data));
        let data =
            if self.serves(self.focus, Role::Data) { nearest } else { fitted.map(|input| input.cell).or(nearest) };
        data.filter(|&cell| self.session().cells().get(cell).is_some_and(|entry| entry.kind.name == DataCell::NAME))
    }

    fn hits(&self, data: &Arc<Output>, table: &Table) -> Vec<Hit> {
        let Mode::Zoom(zoom) = &self.mode else { return Vec::new() };
        let hit = |is_excluded, row, column| Hit { is_excluded, row, column };
        let by_result =
            |result: &Table, row| rows_like(table, result, row).into_iter().map(|row| hit(false, row, None));
        match zoom.shown() {
            Some(Page::Table(sheet)) => match sheet.cell() {
                Some((column, row)) if Arc::ptr_eq(data, &zoom.output) => {
                    vec![hit(sheet.name == excluded::TABLE, row, Some(column.name.clone()))]
                }
                Some((_, row)) => by_result(&sheet.table, row).collect(),
                None => Vec::new(),
            },
            Some(Page::Figure(index, explorer)) => {
                let Some((panel, point, is_hollow)) = point_near(explorer, &zoom.output.figures[*index]) else {
                    return Vec::new();
                };
                // Censored values are hollow too.
                let own =
                    data.tables.get(excluded::TABLE).filter(|own| is_hollow && !rows_at(own, panel, point).is_empty());
                let rows = rows_at(own.unwrap_or(table), panel, point).into_iter();
                let mut hits: Vec<_> = rows.map(|(row, column)| hit(own.is_some(), row, Some(column))).collect();
                // A residual is no value of the data, but the result's own table says whose it is.
                for result in zoom.output.tables.values() {
                    if hits.is_empty() {
                        hits.extend(rows_at(result, panel, point).iter().flat_map(|(row, _)| by_result(result, *row)));
                    }
                }
                hits
            }
            None => Vec::new(),
        }
    }

    pub(super) fn exclude_or_include(&mut self) -> Result<()> {
        let data = self.data_behind().ok_or_else(|| Error::new("Only the points of a data cell can be excluded."))?;
        let busy = || Error::new(format!("`{}` is {}.", self.id(data), self.runs.status(data).word()));
        let output = self.runs.output(data).cloned().ok_or_else(busy)?;
        let (Value::Data(origins), Some(table)) = (&output.value, output.tables.get("table")) else {
            return Err(busy());
        };
        let hits = self.hits(&output, table);
        if let Some(hit) = hits.first().filter(|hit| hit.is_excluded) {
            let above =
                || Error::new(format!("A cell above `{}` excludes this point. Take it back there.", self.id(data)));
            let entry = origins.entries[hit.row].ok_or_else(above)?;
            self.change_exclusions(self.session().without_item(data, "exclude", entry)?, "The point counts again.");
            return Ok(());
        }
        let mut choices: Vec<_> = hits.iter().map(|hit| exclusion(data, table, origins, hit)).collect();
        choices.dedup_by(|a, b| a.row == b.row);
        match choices.len() {
            0 => return Err(Error::new(format!("No row of `{}` is under the cursor.", self.id(data)))),
            1 => self.ask_for_reason(choices.remove(0)),
            _ => {
                let item = |choice: Exclusion| Item::new("", "", choice.described.clone(), Action::Exclude(choice));
                let items = choices.into_iter().map(item).collect();
                self.show_menu(Menu::new("Which point?", "Several rows lie here.", Purpose::Choose, items));
            }
        }
        Ok(())
    }

    pub(super) fn ask_for_reason(&mut self, exclusion: Exclusion) {
        let what = exclusion.column.as_ref().map_or("The row".to_owned(), |name| format!("`{name}` in the row"));
        let message = format!("{what} with {}.\nWhy is it left out? The report will say so.", exclusion.described);
        self.show_menu(Menu::prompt("Exclude a point", &message, Purpose::Reason(exclusion), ""));
    }

    pub(super) fn exclude(&mut self, Exclusion { data, row, column, .. }: Exclusion, reason: &str) -> Result<()> {
        if reason.is_empty() {
            return Err(Error::new("Give a reason, such as `bubble in the well`."));
        }
        let keys = [("row", Some(row.into())), ("column", column.map(Into::into)), ("reason", Some(reason.into()))];
        let entry: toml::Table = keys.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect();
        let (key, id) = (self.setup.keymap.key(Scope::Zoom, Command::Exclude), self.id(data));
        let notice =
            format!("Excluded. `{key}` takes it back, on its hollow mark or in the table `excluded` of `{id}`.");
        self.change_exclusions(self.session().with_item(data, "exclude", &entry.into())?, &notice);
        Ok(())
    }

    /// The cell on the screen runs again, to show what the point did.
    fn change_exclusions(&mut self, session: Session, notice: &str) {
        self.commit(session);
        self.runs.request([self.id(self.focus)]);
        self.inform(notice);
    }
}
