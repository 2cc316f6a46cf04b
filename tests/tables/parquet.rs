use serde_json::json;

use crate::{assert_says, json, reading, refusal};

/// Written by pyarrow, with zstd and two row groups. Each column has the type that its name says.
const TYPES: &[u8] = include_bytes!("types.parquet");

#[test]
fn every_plain_type_is_read() {
    let reading = reading(TYPES);
    let expected = json!({
        "double": [0.1, null, -2], "single": [0.1, null, 3], "tiny": [-1, null, 7], "long": [1, null, 3],
        "barcode": ["9007199254740993", null, "1"], "decimal": [1.05, null, -0.5], "flag": [true, null, false],
        "label": ["a", null, "b"], "category": ["x", null, "x"], "limit": ["<1", null, 2],
        "day": ["2024-02-29", null, "1969-12-31"], "stamp": ["2024-02-29 14:30:00", null, "2024-03-01"],
        "zoned": ["2024-02-29 14:30:00 UTC", null, "2024-03-01 00:00:00 UTC"],
        "clock": ["14:30:00", null, "00:00:01"], "elapsed": ["26:00:00", null, "0:00:01.500"],
    });
    assert_eq!(json(&reading.table), expected);
    assert_says(&reading.warnings.concat(), &["list and record"]);
}

#[test]
fn a_cut_file_is_refused() {
    assert_says(&refusal(&TYPES[..TYPES.len() / 2]), &["cannot read file"]);
}
