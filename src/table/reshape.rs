//! Melting, renaming, joining and crossing.

use indexmap::IndexMap;
use itertools::Itertools;

use super::groups::number_groups;
use super::read::numerals::DecimalMark;
use super::size::check_size;
use super::stack::concatenate;
use super::{Column, Table, notation};
use crate::work::{Diagnostic, Error, Result, listed};

impl Table {
    /// The columns that are not kept, one below another in `value`, with their names in `name`.
    pub fn melt(&self, keep: &[String], name: &str, value: &str) -> Result<Table> {
        let kept = keep.iter().map(|name| self.column(name).cloned()).collect::<Result<Vec<_>>>()?;
        let kept = Table { columns: kept, lines: self.lines.clone(), geometry: self.geometry.clone() };
        let melted: Vec<_> =
            self.columns.iter().filter(|column| kept.names().all(|name| name != column.name)).collect();
        if melted.is_empty() {
            return Err(Error::new("`melt` keeps every column, so none is left to melt"));
        }
        let rows = self.rows();
        check_size(rows * melted.len(), keep.len() + 2)?;
        let mut table = kept.take(&(0..melted.len()).flat_map(|_| 0..rows).collect::<Vec<_>>());
        let of_cells = self.columns.iter().any(|own| own.decimal_comma).then_some(DecimalMark::Comma);
        let mark = DecimalMark::shown_by(melted.iter().map(|column| &column.name[..]))
            .or(of_cells)
            .unwrap_or(DecimalMark::Unknown);
        let heading = |column: &&Column| mark.with_point(&column.name).unwrap_or_else(|| column.name.clone());
        let names = Column::of_text(name, melted.iter().map(heading)).retyped();
        // Where times are the names of columns, the corner of the header says how they are written.
        let unit = table.columns.first().and_then(|corner| corner.unit.clone()).filter(|unit| unit.contains(':'));
        let names = Column { unit, ..names };
        let names = names.take(&(0..rows * melted.len()).map(|row| row / rows).collect::<Vec<_>>());
        let values = concatenate(value, &melted.into_iter().map(|column| (self, Some(column))).collect::<Vec<_>>());
        table.columns.extend([Column { lines: table.lines.clone().filter(|_| names.is_text()), ..names }, values]);
        table.with_distinct_names("melt")
    }

    /// Old names to new ones, all at once, so two may swap.
    pub fn rename(&self, names: &IndexMap<String, String>) -> Result<Table> {
        let mut table = self.clone();
        for (old, new) in names {
            let old = &self.column(old)?.name;
            for place in self.names().positions(|name| name == old) {
                table.columns[place].name = new.clone();
            }
        }
        table.with_distinct_names("rename")
    }

    /// The table again for each row of `grid`.
    pub fn cross(&self, grid: &Table) -> Result<Table> {
        let (rows, all) = (self.rows(), self.rows().saturating_mul(grid.rows()));
        check_size(all, self.columns.len() + grid.columns.len())?;
        let mut table = self.take(&(0..all).map(|row| row % rows).collect::<Vec<_>>());
        table.columns.extend(grid.take(&(0..all).map(|row| row / rows).collect::<Vec<_>>()).columns);
        table.with_distinct_names("cross")
    }

    /// Adds to each row the one row of `other` that agrees in the columns `on`; by default, in all that they share.
    pub fn join(&self, other: &Table, other_name: &str, on: Option<&[String]>) -> Result<Table> {
        let shared: Vec<_> = self.names().filter(|name| other.find(name).is_some()).map(str::to_owned).collect();
        let on = on.unwrap_or(&shared);
        if on.is_empty() {
            let hint = "`rename` gives the columns that should agree one name, and `on` lists them";
            let message = format!("there is no column on which to join with `{other_name}`");
            return Err(Diagnostic::new(message).hint(hint).into());
        }
        let in_other = |name: &String| {
            let missing = Diagnostic::new(format!("`{other_name}` has no column `{name}` to join on"));
            other.find(name).ok_or_else(|| missing.hint(format!("its columns are {}", listed(other.names()))))
        };
        let keys = on.iter().map(|name| Ok((self.column(name)?, in_other(name)?))).collect::<Result<Vec<_>>>()?;
        let both: Vec<_> = keys
            .iter()
            .map(|(own, theirs)| comparable(concatenate("", &[(self, Some(own)), (other, Some(theirs))]), own, theirs))
            .collect();
        let (groups, count) = number_groups(&both.iter().collect::<Vec<_>>(), self.rows() + other.rows());
        let (own_groups, their_groups) = groups.split_at(self.rows());
        let mut matches = vec![Vec::new(); count];
        their_groups.iter().enumerate().for_each(|(row, &group)| matches[group as usize].push(row));

        let partner = |(row, &group): (usize, &u32)| {
            let value = |own: &Column| format!("{} = {}", own.name, own.label(row).unwrap_or("(empty)".into()));
            let key = || listed(keys.iter().map(|key| value(key.0)));
            match matches[group as usize][..] {
                [partner] => Ok(partner),
                [] => Err(Diagnostic::new(format!("`{other_name}` has no row with {} ({})", key(), self.place(row)))
                    .hint("add that row, or drop this one with `where` in an earlier data cell")),
                [first, second, ..] => {
                    let [first, second] = [first, second].map(|row| other.place(row));
                    let several = Diagnostic::new(format!("`{other_name}` has several rows with {}", key()));
                    Err(several.hint(format!("see {first} and {second}; `on` can list more columns")))
                }
            }
        };
        let partners = own_groups.iter().enumerate().map(partner).collect::<Result<Vec<_>, _>>()?;
        check_size(self.rows(), self.columns.len() + other.columns.len())?;
        let mut table = self.clone();
        for column in other.columns.iter().filter(|column| keys.iter().all(|key| key.1.name != column.name)) {
            let column = column.take(&partners).retyped();
            let repeats =
                |own: &Column| own.name == column.name && (0..own.len()).all(|row| own.label(row) == column.label(row));
            if !self.columns.iter().any(repeats) {
                table.columns.push(column);
            }
        }
        table.with_distinct_names("join")
    }

    fn with_distinct_names(self, step: &str) -> Result<Table> {
        let Some(name) = self.names().duplicates().next().map(str::to_owned) else { return Ok(self) };
        let twice = Diagnostic::new(format!("`{step}` would give two columns called `{name}`"));
        Err(twice.hint("rename one of them").into())
    }
}

/// Where one table has numbers and the other text, `007` and `7.0` in the text stand for 7, unless the
/// text tells them apart.
fn comparable(mut both: Column, own: &Column, theirs: &Column) -> Column {
    if let super::Values::Text { codes, levels } = &both.values
        && own.is_text() != theirs.is_text()
        && !own.has_twin_labels()
        && !theirs.has_twin_labels()
    {
        let plain: Vec<String> =
            levels.iter().map(|level| level.parse().map_or_else(|_| level.clone(), notation::exact)).collect();
        both = Column::of_text("", codes.iter().map(|&code| plain.get(code as usize).map_or("", String::as_str)));
    }
    both
}
