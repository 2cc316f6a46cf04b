use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Block, Cell, Context, Names, Needs, Output, Role};
use crate::table::{ReadOptions, Table, read};
use crate::work::{Error, Result, count, listed};

/// A table: read from files, typed in, or taken from other cells, and then reshaped.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DataCell {
    /// A file: delimited or aligned text, a workbook, Parquet or NIfTI.
    path: Option<String>,
    /// The table itself, as CSV.
    text: Option<String>,
    /// Another cell's table. A list is stacked, with each cell's id in a column `source`.
    from: Option<Names>,
}

impl Cell for DataCell {
    const NAME: &'static str = "data";
    const SERVES_AS: &'static [Role] = &[Role::Data];
    const CHEAP: bool = true;

    fn declare(&self, needs: &mut dyn Needs) -> Result<()> {
        if let Some(path) = &self.path {
            needs.read(path)?;
        }
        self.from.iter().flat_map(Names::as_slice).try_for_each(|id| needs.named("from", id))
    }

    fn run(&self, context: &dyn Context) -> Result<Output> {
        let options = ReadOptions::default();
        let table = match (&self.path, &self.text, &self.from) {
            (Some(path), None, None) => read(path, &context.read(path)?, &options)?.table,
            (None, Some(text), None) => read("the text", text.as_bytes(), &options)?.table,
            (None, None, Some(Names::One(id))) => context.table(id)?,
            (None, None, Some(Names::Several(ids))) => {
                let tables = ids.iter().map(|id| Ok((id.clone(), context.table(id)?)));
                Table::stack_labelled("source", tables.collect::<Result<_>>()?)?
            }
            _ => return Err(Error::new("a data cell needs exactly one of `path`, `text` and `from`")),
        };
        let rows = count(table.rows(), "row");
        Ok(Output {
            fields: json!({ "rows": table.rows(), "columns": table.names().collect::<Vec<_>>() }),
            verdict: format!("{rows} of {}.", listed(table.names())),
            badge: rows,
            summary: vec![Block::Preview("table".to_owned())],
            tables: [("table".to_owned(), table)].into(),
            ..Output::default()
        })
    }
}
