//! The `data` cell.

mod exclude;
pub mod excluded;
mod figure;
mod source;
mod steps;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Block, Cell, Context, Grid, Names, Needs, Output, Role, Value};
use crate::table::{Censoring, Clock, Column, DateOrder, LetterCase, Reading, Table};
use crate::work::{Result, count, listed};
use exclude::Exclusion;
use excluded::Reshaped;

/// A table: read from files, typed in or taken from other cells, and then reshaped.
///
/// The steps run in the order `melt`, `rename`, `join`, `cross`, `exclude`, `derive`, `where`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DataCell {
    /// A file of delimited or aligned text, xlsx, Parquet, Arrow or NIfTI. The files of a pattern such as `runs/*.csv` are
    /// stacked, with a column `file`.
    path: Option<String>,
    /// The table itself, as CSV.
    text: Option<String>,
    /// Another cell's table. A list is stacked, with each cell's id in a column `source`.
    from: Option<Names>,
    /// Turns columns into rows: `{ keep = ["t"], name = "well", value = "od" }`.
    melt: Option<Melt>,
    /// Old column names to new ones: `{ Time = "t" }`.
    #[serde(default)]
    rename: IndexMap<String, String>,
    /// Adds to each row the one matching row of another table: `{ with = "layout", on = ["well"] }`.
    join: Option<Join>,
    /// Repeats the table for each row of a grid: `{ gain = [1, 10] }`.
    cross: Option<Grid>,
    /// Points to leave out, each with a reason: `[{ row = { t = 2, y = 31.5 }, reason = "bubble" }]`. In the workbench, `x`
    /// in a table or a plot adds one.
    #[serde(default)]
    exclude: Vec<Exclusion>,
    /// New or replaced columns, in the order written: `{ share = "red / 377" }`.
    #[serde(default)]
    derive: IndexMap<String, Written>,
    /// Keeps the rows where a test holds: `t > 0`.
    #[serde(rename = "where")]
    test: Option<String>,
    /// Columns whose groups confine `movmean`, `mean` and the other summaries.
    by: Option<Names>,
    /// The name or number of a workbook's sheet; by default the first that holds something.
    sheet: Option<Written>,
    /// One of several tables in a text or a sheet: its number, its label, or `all` to stack those with the same columns.
    table: Option<Written>,
    /// What separates the cells: a mark such as `;`, or `tab` or `space`.
    separator: Option<String>,
    /// The decimal mark, `.` or `,`.
    decimal: Option<String>,
    /// The text's encoding, such as `windows-1252`.
    encoding: Option<String>,
    /// How many lines lie above the header.
    skip: Option<usize>,
    /// How many rows to read below the header; by default all.
    rows: Option<usize>,
    /// Columns whose cells are labels as written, so that `1.10` is not `1.1` nor `007` the number 7.
    labels: Option<Names>,
    /// How to read `14:30`, where the header and the other times do not show it.
    clock: Option<Clock>,
    /// How to read `01/02/2024` or `24-03-04`, where no other date shows it.
    dates: Option<DateOrder>,
    /// Whether labels such as `Oral` and `oral` are one or two. Left out, a column that has both cannot split or pick rows.
    case: Option<LetterCase>,
    /// A NIfTI image whose voxels that are not zero pick those to read.
    mask: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Melt {
    /// The columns that stay.
    keep: Option<Names>,
    /// The new column for the others' names; by default `name`.
    name: Option<String>,
    /// The new column for their values; by default `value`.
    value: Option<String>,
}

impl Melt {
    fn name(&self) -> &str {
        self.name.as_deref().unwrap_or("name")
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Join {
    /// The cell with the other table.
    with: String,
    /// The columns that must agree; by default all that both tables have.
    on: Option<Names>,
}

/// Text, or a number in its place.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected text in quotes, or a number")]
enum Written {
    Text(String),
    Number(f64),
}

impl Written {
    fn text(&self) -> String {
        match self {
            Written::Text(text) => text.clone(),
            Written::Number(number) => number.to_string(),
        }
    }
}

impl Cell for DataCell {
    const NAME: &'static str = "data";
    const SERVES_AS: &'static [Role] = &[Role::Data];
    const CHEAP: bool = true;

    fn declare(&self, needs: &mut dyn Needs) -> Result<()> {
        self.declare_source(needs)?;
        self.join.iter().try_for_each(|join| needs.named("join", &join.with))
    }

    fn run(&self, context: &dyn Context) -> Result<Output> {
        let Reading { mut table, notes, mut warnings } = self.source(context)?;
        // One other cell's table comes with that cell's choice.
        if self.case.is_some() || self.from.as_ref().is_none_or(|from| from.as_slice().len() > 1) {
            table.settle_case(self.case);
        }
        let Reshaped { table, excluded, origins, rows_before } = self.reshaped(table, context, &mut warnings)?;
        if table.rows() == 0 && excluded.rows() == 0 {
            warnings.push(if rows_before == 0 { "the table has no rows" } else { "no row passes `where`" }.to_owned());
        }
        let mut output = Output {
            value: Value::Data(origins),
            fields: json!({ "rows": table.rows(), "columns": table.names().collect::<Vec<_>>() }),
            badge: count(table.rows(), "row"),
            verdict: notes.iter().fold(verdict(&table, rows_before), |verdict, note| verdict + " " + note),
            figures: figure::overview(&table, &excluded).into_iter().collect(),
            warnings,
            ..Output::of_table(table)
        };
        if excluded.rows() > 0 {
            output.fields["rows_excluded"] = excluded.rows().into();
            output.badge += &format!(", {} excluded", excluded.rows());
            output.verdict += &excluded::sentence(&excluded);
            output.summary.push(Block::Preview(excluded::TABLE.to_owned()));
            output.tables.insert(excluded::TABLE.to_owned(), excluded);
        }
        Ok(output)
    }
}

fn verdict(table: &Table, rows_before: usize) -> String {
    let kept = if table.rows() < rows_before { format!("{} of ", table.rows()) } else { String::new() };
    let mut verdict = format!("{kept}{} with {}.", count(rows_before, "row"), listed(table.names()));
    for Column { name, censoring, .. } in table.columns() {
        if let Some(marks) = censoring {
            let censored = marks.iter().filter(|&&mark| mark != Censoring::Exact).count();
            verdict += &format!(" {name} has {}.", count(censored, "censored value"));
        }
    }
    verdict
}
