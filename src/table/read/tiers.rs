//! Headers of two rows: groups above, and their replicates or measures below.
//!
//! ```text
//!     , ctrl, ctrl, drug, drug
//! time,    1,    2,    1,    2        gives time, ctrl_1, ctrl_2, drug_1, drug_2
//! ```

use itertools::Itertools;

use super::records::Record;
use crate::table::notation::is_missing;

/// What is known of the rows below the two.
pub struct Data {
    pub first_column_is_numeric: bool,
    pub has_fractions: bool,
}

pub fn repeats_a_name(names: &[String]) -> bool {
    !names.iter().filter(|name| !name.is_empty()).all_unique()
}

/// A group's name stands over all its columns, or, as in merged cells, over the first.
fn groups(upper: &Record, width: usize) -> Vec<String> {
    let mut groups: Vec<String> = (0..width).map(|column| upper.cell(column).to_owned()).collect();
    for column in 2..width {
        if groups[column].is_empty() {
            groups[column] = groups[column - 1].clone();
        }
    }
    groups
}

/// Whether the first cell is empty or says `replicate`, and so names no column.
fn is_about_its_row(row: &Record) -> bool {
    row.cell(0).is_empty() || row.cell(0).to_lowercase().starts_with("rep")
}

/// The names of both rows together, if the rows need each other to give each column a name of its own.
pub fn joined(upper: &Record, lower: &Record) -> Option<Vec<String>> {
    let name = |(group, member): (String, &str)| match (group.as_str(), member) {
        (name, "") | ("", name) => name.to_owned(),
        _ => format!("{group}_{member}"),
    };
    let width = upper.extent().max(lower.extent());
    let mut names: Vec<_> = groups(upper, width).into_iter().zip((0..).map(|at| lower.cell(at))).map(name).collect();
    // The corner is no group. One of its cells says what the first column is, and the other what its own row is.
    let corner = if is_about_its_row(lower) && !upper.cell(0).is_empty() { upper } else { lower };
    if width > 1 && upper.cell(0) != upper.cell(1) {
        names[0] = corner.cell(0).to_owned();
    }
    (!lower.after_gap && !repeats_a_name(&names)).then_some(names)
}

/// Whether the lower row numbers replicates. Small counts can be data too, so it takes two more signs.
pub fn numbers_replicates(upper: &Record, lower: &Record, data: &Data) -> bool {
    let corner = lower.cell(0);
    let cells = (1..lower.extent()).map(|column| lower.cell(column).parse::<u32>().ok());
    let Some(numbers) = cells.skip_while(Option::is_none).collect::<Option<Vec<_>>>() else { return false };
    let counts = numbers.len() > 1
        && numbers[0] <= 1
        && numbers.windows(2).all(|pair| [numbers[0], pair[0], pair[0] + 1].contains(&pair[1]));
    if !counts || corner.starts_with(|c: char| c.is_ascii_digit()) || !corner.is_empty() && is_missing(corner) {
        return false;
    }
    let has_groups = repeats_a_name(&groups(upper, lower.extent()));
    // Over names that differ already, a row such as `Control, 1, 1` or `DMSO, 0, 1` is data.
    let has_label = !is_about_its_row(lower) && !upper.cell(0).is_empty();
    if !has_groups
        && (numbers.iter().all_equal()
            || has_label && (numbers.len() < 3 || !numbers.iter().all_unique() || numbers[0] == 0))
    {
        return false;
    }
    let is_corner_odd = data.first_column_is_numeric || corner.is_empty() || has_groups && upper.cell(0).is_empty();
    [has_groups, is_corner_odd, data.has_fractions].into_iter().filter(|&sign| sign).count() > 1
}
