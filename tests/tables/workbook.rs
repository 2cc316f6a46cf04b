use fitbook::internals::table::{ReadOptions, read};
use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook};
use serde_json::json;

use crate::{assert_says, json, reading, refusal};

fn workbook() -> Vec<u8> {
    let mut book = Workbook::new();
    book.add_worksheet();
    let sheet = book.add_worksheet().set_name("Run 1").unwrap();
    sheet.write(0, 1, "Plate reader export").unwrap();
    sheet.write_row(2, 1, ["drug", "day", "clock", "od", "y"]).unwrap();
    sheet.merge_range(3, 1, 4, 1, "A", &Format::new()).unwrap();
    for (row, day, days) in [(3, 28, 0.0625), (4, 29, 1.5)] {
        let date = ExcelDateTime::from_ymd(2024, 2, day).unwrap();
        sheet.write_with_format(row, 2, &date, &Format::new().set_num_format("dd/mm/yyyy")).unwrap();
        sheet.write_with_format(row, 3, days, &Format::new().set_num_format("[h]:mm:ss")).unwrap();
    }
    sheet.write(3, 4, 1.234).unwrap().write(4, 4, "<0,05").unwrap();
    sheet.write(3, 5, Formula::new("=1+1").set_result("2")).unwrap();
    sheet.write(4, 5, Formula::new("=1/0").set_result("#DIV/0!")).unwrap();
    book.add_worksheet().set_name("Layout").unwrap().write(0, 0, "x").unwrap().write(1, 0, 5).unwrap();
    book.save_to_buffer().unwrap()
}

#[test]
fn the_first_sheet_with_cells_is_read() {
    let reading = reading(workbook());
    let expected = json!({
        "drug": ["A", "A"], "day": ["2024-02-28", "2024-02-29"], "clock": ["1:30:00", "36:00:00"],
        "od": [1.234, "<0.05"], "y": ["2", "#DIV/0!"],
    });
    assert_eq!(json(&reading.table), expected);
    assert_says(&reading.warnings.concat(), &["Run 1 and Layout"]);
    assert_says(
        &reading.table.column("y").unwrap().numbers().unwrap_err().brief(),
        &["#DIV/0!", "row 5 of file, sheet Run 1"],
    );
}

#[test]
fn a_sheet_is_picked_by_name_or_number() {
    let sheet =
        |name: &str| read("file", &workbook(), &ReadOptions { sheet: Some(name.to_owned()), ..ReadOptions::default() });
    assert_eq!(json(&sheet("layout").unwrap().table), json!({ "x": [5] }));
    assert_eq!(json(&sheet("3").unwrap().table), json!({ "x": [5] }));
    assert_says(&sheet("Run 2").unwrap_err().brief(), &["no sheet `Run 2`", "Run 1"]);
}

#[test]
fn a_far_off_cell_costs_nothing() {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet().write_row(0, 0, ["x", "y"]).unwrap().write_row(1, 0, [1, 2]).unwrap();
    sheet.write_row(2, 0, [3, 4]).unwrap().write(1_048_575, 16_383, "oops").unwrap();
    assert_eq!(json(&reading(book.save_to_buffer().unwrap()).table)["y"], json!([2, 4]));
}

#[test]
fn a_cut_workbook_is_refused() {
    assert_says(&refusal(&workbook()[..500]), &["xlsx"]);
}

#[test]
fn a_formula_that_was_never_computed_is_no_missing_value() {
    let unsaved = reading(include_bytes!("files/uncomputed.xlsx"));
    assert_says(&unsaved.warnings.concat(), &["no saved value", "B3"]);
    assert_says(&unsaved.table.column("y").unwrap().numbers().unwrap_err().brief(), &["formula", "row 3"]);

    let mut book = Workbook::new();
    book.add_worksheet()
        .write_row(0, 0, ["x", "y"])
        .unwrap()
        .write(1, 0, 4)
        .unwrap()
        .write(1, 1, Formula::new("=A2"))
        .unwrap();
    assert_says(&reading(book.save_to_buffer().unwrap()).warnings.concat(), &["saved value 0"]);
}

#[test]
fn a_duration_keeps_its_microseconds_and_a_column_its_number() {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet().write(0, 2, "t").unwrap().write(1, 4, 7).unwrap();
    sheet.write_with_format(1, 2, 2e-4 / 86_400.0, &Format::new().set_num_format("[h]:mm:ss.000")).unwrap();
    let options = ReadOptions { skip: Some(0), ..ReadOptions::default() };
    let table = read("file", &book.save_to_buffer().unwrap(), &options).unwrap().table;
    assert_eq!(json(&table), json!({ "t": ["0:00:00.000200"], "column5": [7] }));
}
