//! Tables as Parquet, encoded by polars.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use polars_arrow::array::{Array, BooleanArray, Float64Array, Utf8ViewArray};
use polars_arrow::datatypes::{ArrowSchema, Field};
use polars_arrow::record_batch::RecordBatch;
use polars_parquet::write::{
    CompressionOptions, Encoding, FileWriter, StatisticsOptions, Version, WriteOptions, row_group_iter,
};

use super::{Column, Table, Values};

/// A group of rows is encoded in memory, so this bounds what writing takes beside the table.
const CELLS_IN_A_GROUP: usize = 1 << 22;

impl Table {
    /// Numbers are doubles and what is missing is null. A column with a censored value is text, as in `to_json`.
    pub fn write_parquet(&self, out: &mut dyn io::Write) -> io::Result<()> {
        let field =
            |column: &Column| Field::new(column.name.as_str().into(), array(column, 0..0).dtype().clone(), true);
        let schema: ArrowSchema = self.columns.iter().map(field).collect();
        let options = WriteOptions {
            statistics: StatisticsOptions::empty(),
            version: Version::V1,
            compression: CompressionOptions::Zstd(None),
            data_page_size: None,
        };
        let mut file = FileWriter::try_new(out, schema.clone(), options).map_err(io::Error::other)?;
        let (schema, step) = (Arc::new(schema), CELLS_IN_A_GROUP.div_ceil(self.columns.len().max(1)));
        for start in (0..self.rows()).step_by(step) {
            let rows = start..self.rows().min(start + step);
            let arrays = self.columns.iter().map(|column| array(column, rows.clone())).collect();
            let (encodings, fields) =
                (vec![vec![Encoding::Plain]; schema.len()], file.parquet_schema().fields().to_vec());
            let group =
                row_group_iter(RecordBatch::new(rows.len(), schema.clone(), arrays), encodings.into(), fields, options);
            file.write(rows.len() as u64, group).map_err(io::Error::other)?;
        }
        file.end(None).map(drop).map_err(io::Error::other)
    }
}

fn array(column: &Column, rows: Range<usize>) -> Box<dyn Array> {
    let rows = rows.map(|row| Some(row).filter(|&row| !column.is_missing(row)));
    match &column.values {
        Values::Flags(flags) => rows.map(|row| Some(flags[row?] != 0.0)).collect::<BooleanArray>().boxed(),
        Values::Numbers(numbers) if column.censoring.is_none() => {
            rows.map(|row| Some(numbers[row?])).collect::<Float64Array>().boxed()
        }
        _ => Utf8ViewArray::from_slice(rows.map(|row| Some(column.written(row?))).collect::<Vec<_>>()).boxed(),
    }
}
