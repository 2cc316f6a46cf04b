//! Parquet files, through polars' decoder.

use std::io::Cursor;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use polars_arrow::array::{Array, BinaryViewArray, PrimitiveArray, get_value_display};
use polars_arrow::datatypes::{ArrowDataType as Type, Field, TimeUnit};
use polars_arrow::types::NativeType;
use polars_parquet::read::{
    BasicDecompressor, FileMetadata, PageReader, column_iter_to_arrays, infer_schema, read_metadata,
};

use super::{ReadOptions, Reading, unreadable};
use crate::table::frame::check_size;
use crate::table::{Column, Lines, Table, dates, notation};
use crate::work::{Error, Result, listed};

pub fn read(name: &str, bytes: &[u8], options: &ReadOptions) -> Result<Reading> {
    // The decoder panics on some kinds of damage.
    let read = catch_unwind(AssertUnwindSafe(|| read_columns(name, bytes, options)));
    read.unwrap_or_else(|_| Err(damaged(name)))
}

fn damaged(name: &str) -> Error {
    Error::new(format!("cannot read {name}: it is a damaged Parquet file"))
}

fn read_columns(name: &str, bytes: &[u8], options: &ReadOptions) -> Result<Reading> {
    let metadata = read_metadata(&mut Cursor::new(bytes)).map_err(unreadable(name))?;
    let schema = infer_schema(&metadata).map_err(unreadable(name))?;
    check_size(metadata.num_rows, schema.len())?;
    let lines = Some(Arc::new(Lines::counted(name, metadata.num_rows)));
    let (mut table, mut nested) = (Table { lines: lines.clone(), ..Table::default() }, Vec::new());
    for field in schema.iter_values() {
        options.cancel.check()?;
        // A dictionary is only a way to store its values.
        let dtype = if let Type::Dictionary(_, values, _) = &field.dtype { values } else { &field.dtype };
        let is_text = matches!(dtype, Type::Utf8 | Type::LargeUtf8 | Type::Utf8View | Type::Binary | Type::LargeBinary);
        let dtype = if is_text { &Type::BinaryView } else { dtype };
        if dtype.is_nested() {
            nested.push(field.name.as_str());
            continue;
        }
        let arrays = decode(name, bytes, &metadata, &Field::new(field.name.clone(), dtype.clone(), field.is_nullable))?;
        let column = column(field.name.trim(), dtype, &arrays);
        if column.len() != metadata.num_rows {
            return Err(damaged(name));
        }
        table.set(Column { lines: lines.clone().filter(|_| column.is_text()), ..column }.settled());
    }
    let passed_over = format!("columns of lists or records in {name} were passed over: {}", listed(&nested));
    Ok(Reading { table, notes: Vec::new(), warnings: Vec::from_iter((!nested.is_empty()).then_some(passed_over)) })
}

fn decode(name: &str, bytes: &[u8], metadata: &FileMetadata, field: &Field) -> Result<Vec<Box<dyn Array>>> {
    let mut arrays = Vec::new();
    for chunk in metadata.row_groups.iter().filter_map(|group| group.columns_under_root_iter(&field.name)).flatten() {
        let range = chunk.byte_range();
        let stored = bytes.get(range.start as usize..range.end as usize).ok_or_else(|| damaged(name))?;
        let pages = PageReader::new(Cursor::new(stored.to_vec().into()), chunk, Vec::new(), usize::MAX);
        let (pages, kind) = (BasicDecompressor::new(pages, Vec::new()), &chunk.descriptor().descriptor.primitive_type);
        arrays.extend(column_iter_to_arrays(vec![pages], vec![kind], field.clone(), None).map_err(unreadable(name))?.0);
    }
    Ok(arrays)
}

fn values<T: NativeType>(arrays: &[Box<dyn Array>]) -> impl Iterator<Item = Option<T>> {
    arrays.iter().filter_map(|array| array.as_any().downcast_ref::<PrimitiveArray<T>>()).flatten().map(|x| x.copied())
}

fn column(name: &str, dtype: &Type, arrays: &[Box<dyn Array>]) -> Column {
    let numbers =
        |all: &mut dyn Iterator<Item = Option<f64>>| Column::of_numbers(name, all.map(|x| x.unwrap_or(f64::NAN)));
    let spelled =
        |spell: &dyn Fn(i64) -> String| Column::of_text(name, values(arrays).map(|x| x.map(spell).unwrap_or_default()));
    let per_second = |unit: &TimeUnit| match unit {
        TimeUnit::Second => 1,
        TimeUnit::Millisecond => 1_000,
        TimeUnit::Microsecond => 1_000_000,
        TimeUnit::Nanosecond => 1_000_000_000,
    };
    match dtype {
        Type::Float64 => numbers(&mut values(arrays)),
        Type::Float32 => numbers(&mut values(arrays).map(|x| x.map(notation::widened))),
        Type::Int32 => numbers(&mut values::<i32>(arrays).map(|x| x.map(f64::from))),
        Type::Int64 if values::<i64>(arrays).flatten().all(|x| x.unsigned_abs() <= 1 << 53) => {
            numbers(&mut values::<i64>(arrays).map(|x| x.map(|x| x as f64)))
        }
        Type::Decimal(_, scale) => {
            numbers(&mut values::<i128>(arrays).map(|x| format!("{}e-{scale}", x?).parse().ok()))
        }
        Type::Duration(unit) => spelled(&|ticks| dates::spell_duration(ticks as f64 / per_second(unit) as f64)),
        Type::Timestamp(unit, zone) => spelled(&|ticks| {
            let (seconds, rest) = (ticks.div_euclid(per_second(unit)), ticks.rem_euclid(per_second(unit)));
            match chrono::DateTime::from_timestamp(seconds, (rest * (1_000_000_000 / per_second(unit))) as u32) {
                Some(moment) if zone.is_some() => moment.to_string(),
                Some(moment) => dates::spell_date(moment.naive_utc()),
                None => ticks.to_string(),
            }
        }),
        _ => Column::of_text(name, arrays.iter().flat_map(|array| texts(&**array))),
    }
}

fn texts(array: &dyn Array) -> impl Iterator<Item = String> {
    // Text of every kind is decoded as bytes.
    let (bytes, display) = (array.as_any().downcast_ref::<BinaryViewArray>(), get_value_display::<String>(array, ""));
    (0..array.len()).map(move |row| {
        let mut text = String::new();
        match bytes {
            _ if array.is_null(row) => {}
            Some(bytes) => text += &String::from_utf8_lossy(bytes.value(row)),
            None => display(&mut text, row).unwrap_or_default(),
        }
        Some(text.trim()).filter(|text| !notation::is_missing(text)).unwrap_or_default().to_owned()
    })
}
