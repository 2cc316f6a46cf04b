//! Arrow arrays as columns. Polars casts each to numbers, to a count of ticks, or to text.

use polars_arrow::array::{Array, BinaryViewArray, DictionaryArray, PrimitiveArray, get_value_display};
use polars_arrow::datatypes::{ArrowDataType as Type, ArrowSchema, Field, IntegerType, Metadata, TimeUnit};
use polars_arrow::types::NativeType;
use polars_compute::cast::{CastOptionsImpl, cast};

use crate::table::reading::unreadable;
use crate::table::{Column, Values, moment, notation};
use crate::work::{Cancel, Diagnostic, Error, Result};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// Beyond this, floats no longer tell whole numbers apart.
const LARGEST_EXACT: f64 = (1u64 << 53) as f64;

/// The columns of a Parquet or Arrow file, as its decoder hands them over.
#[derive(Default)]
pub struct Decoded {
    pub rows: usize,
    pub columns: Vec<Column>,
    /// The names of lists and records, which no table can hold.
    pub nested: Vec<String>,
    pub metadata: Metadata,
}

pub fn damaged(name: &str) -> Error {
    let fault = Diagnostic::new(format!("cannot read {name}: it is damaged, or in a form that the decoder lacks"));
    fault.hint("copy it again, or save it as Parquet with the default settings").into()
}

impl Decoded {
    /// Asks for the parts of one field at a time, by its index, so that only those need be in memory.
    pub fn with_columns(
        mut self,
        name: &str,
        schema: &ArrowSchema,
        cancel: &Cancel,
        parts: impl Fn(usize, &Field) -> Result<Vec<Box<dyn Array>>>,
    ) -> Result<Decoded> {
        for (index, field) in schema.iter_values().enumerate() {
            cancel.check()?;
            if value_type(&field.dtype).is_nested() {
                self.nested.push(field.name.to_string());
                continue;
            }
            let column = column(&field.name, &parts(index, field)?);
            let column = column.map_err(unreadable(&format!("column `{}` of {name}", field.name)))?;
            if column.len() != self.rows {
                return Err(damaged(name));
            }
            self.columns.push(column);
        }
        Ok(self)
    }
}

/// Dictionaries and extensions are only ways to store values.
pub fn value_type(dtype: &Type) -> &Type {
    match dtype.to_storage() {
        Type::Dictionary(_, values, _) => value_type(values),
        dtype => dtype,
    }
}

/// One column from its parts, which have one type.
fn column(name: &str, arrays: &[Box<dyn Array>]) -> Outcome<Column> {
    use Type::*;
    let Some(dtype) = arrays.first().map(|array| array.dtype().to_storage()) else {
        return Ok(Column::of_numbers(name, []));
    };
    Ok(match dtype {
        Dictionary(_, values, _) => looked_up(name, arrays, values)?,
        Float32 => numbers(name, arrays, dtype, notation::widened)?,
        Null | Float16 | Float64 => numbers(name, arrays, &Float64, |x: f64| x)?,
        Boolean => {
            let flags = numbers(name, arrays, &Float64, |x: f64| x)?.numbers()?;
            Column::new(name, Values::Flags(flags))
        }
        Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 | UInt64 => {
            let column = numbers(name, arrays, &Float64, |x: f64| x)?;
            let are_barcodes = column.numbers()?.iter().any(|number| number.abs() >= LARGEST_EXACT);
            if are_barcodes { texts(name, arrays)? } else { column }
        }
        // By way of their digits, so that each is rounded once.
        Decimal(_, scale) | Decimal32(_, scale) | Decimal64(_, scale) | Decimal256(_, scale) => {
            let number = |digits: Option<String>| format!("{}e-{scale}", digits?).parse().ok();
            let stored = arrays.iter().flat_map(|array| digits(&**array));
            Column::of_numbers(name, stored.map(|digits| number(digits).unwrap_or(f64::NAN)))
        }
        Duration(unit) => ticks(name, arrays, |ticks| moment::spell_duration(nanoseconds(ticks, *unit)))?,
        Timestamp(unit, zone) => ticks(name, arrays, |ticks| {
            let nanoseconds = nanoseconds(ticks, *unit);
            let (seconds, rest) = (nanoseconds.div_euclid(1_000_000_000), nanoseconds.rem_euclid(1_000_000_000));
            match chrono::DateTime::from_timestamp(seconds as i64, rest as u32) {
                Some(moment) if zone.is_some() => moment.to_string(),
                Some(moment) => moment::spell_date(moment.naive_utc()),
                None => ticks.to_string(),
            }
        })?,
        Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView => texts(name, arrays)?,
        _ => Column::of_text(name, arrays.iter().flat_map(|array| displayed(&**array))),
    })
}

fn cast_all<A: Clone + 'static>(arrays: &[Box<dyn Array>], dtype: &Type) -> Outcome<Vec<A>> {
    let one = |array: &dyn Array| -> Outcome<A> {
        let array = cast(array, dtype, CastOptionsImpl::default())?;
        Ok(array.as_any().downcast_ref::<A>().ok_or("it has an unexpected type")?.clone())
    };
    arrays.iter().map(|array| one(&**array)).collect()
}

fn numbers<T: NativeType>(name: &str, arrays: &[Box<dyn Array>], dtype: &Type, widen: fn(T) -> f64) -> Outcome<Column> {
    let mut numbers = Vec::with_capacity(arrays.iter().map(|array| array.len()).sum());
    for part in arrays.chunks(1) {
        let part = cast_all::<PrimitiveArray<T>>(part, dtype)?;
        numbers.extend(part.iter().flatten().map(|value| value.map_or(f64::NAN, |&value| widen(value))));
    }
    Ok(Column::of_numbers(name, numbers))
}

fn ticks(name: &str, arrays: &[Box<dyn Array>], spell: impl Fn(i64) -> String) -> Outcome<Column> {
    let ticks = cast_all::<PrimitiveArray<i64>>(arrays, &Type::Int64)?;
    Ok(Column::of_text(name, ticks.iter().flatten().map(|ticks| ticks.map(|&ticks| spell(ticks)).unwrap_or_default())))
}

fn nanoseconds(ticks: i64, unit: TimeUnit) -> i128 {
    i128::from(ticks)
        * match unit {
            TimeUnit::Second => 1_000_000_000,
            TimeUnit::Millisecond => 1_000_000,
            TimeUnit::Microsecond => 1_000,
            TimeUnit::Nanosecond => 1,
        }
}

/// The file says that these are text, so they stay text. Only among numbers does `NA` stand for a missing one.
fn texts(name: &str, arrays: &[Box<dyn Array>]) -> Outcome<Column> {
    let mut parts = arrays.to_vec();
    if matches!(arrays[0].dtype(), Type::Utf8 | Type::LargeUtf8) {
        parts =
            arrays.iter().map(|array| cast(&**array, &Type::Utf8View, Default::default())).collect::<Result<_, _>>()?;
    }
    let parts = cast_all::<BinaryViewArray>(&parts, &Type::BinaryView)?;
    let texts = || parts.iter().flatten().map(|bytes| String::from_utf8_lossy(bytes.unwrap_or_default().trim_ascii()));
    let are_numbers = texts().all(|text| notation::is_missing(&text) || notation::measurement(&text).is_some());
    let labels = texts().map(|text| if are_numbers && notation::is_missing(&text) { "".into() } else { text });
    Ok(Column { verbatim: true, ..Column::of_text(name, labels) }.retyped())
}

/// Each part has a dictionary of its own. They are made one column, from which the rows are picked.
fn looked_up(name: &str, arrays: &[Box<dyn Array>], values: &Type) -> Outcome<Column> {
    let dtype = Type::Dictionary(IntegerType::UInt32, Box::new(values.clone()), false);
    let (mut entries, mut rows) = (vec![polars_arrow::array::new_null_array(values.clone(), 1)], Vec::new());
    let mut offset = 1;
    for part in cast_all::<DictionaryArray<u32>>(arrays, &dtype)? {
        rows.extend(part.keys_iter().map(|key| key.map_or(0, |key| offset + key)));
        offset += part.values().len();
        entries.push(part.values().clone());
    }
    Ok(column(name, &entries)?.take(&rows))
}

/// The whole numbers that decimals are stored as.
fn digits(array: &dyn Array) -> Vec<Option<String>> {
    fn of<T: NativeType>(array: &dyn Array) -> Option<Vec<Option<String>>> {
        Some(array.as_any().downcast_ref::<PrimitiveArray<T>>()?.iter().map(|x| x.map(T::to_string)).collect())
    }
    let kinds = [of::<i32>, of::<i64>, of::<i128>, of::<polars_arrow::types::i256>];
    kinds.iter().find_map(|of| of(array)).unwrap_or_default()
}

/// Dates, clock times and the rarer types, as polars prints them.
fn displayed(array: &dyn Array) -> impl Iterator<Item = String> {
    let display = get_value_display::<String>(array, "");
    (0..array.len()).map(move |row| {
        let mut text = String::new();
        if array.is_valid(row) {
            display(&mut text, row).ok();
        }
        text
    })
}
