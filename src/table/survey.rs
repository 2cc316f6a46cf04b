//! A guess at what each column of a table is for. It only picks what is shown or offered first.

use indexmap::IndexMap;
use itertools::Itertools;

use super::groups::number_groups;
use super::notation::is_among;
use super::{Column, Table, Values};

/// At each end of a table.
const ROWS_READ: usize = 1000;

const TIMES: &str = "t time sec seconds minute minutes hour hours hr day days week weeks year";
/// What experimenters usually set, if not the time.
const SETTINGS: &str = "x dose conc concentration substrate dilution temperature ph age";
const IDS: &str = "id subject subj patient participant animal mouse rat chick tree well plate rep replicate run \
    batch group sample experiment trial voxel index no number row";
/// Places on a plate. A dose that goes with them is still what was varied.
const PLACES: &str = "row column col";
/// Errors of a measurement, and the bookkeeping of dosing records.
const ANNEXES: &str = "sd se sem std stdev stderr err error n evid amt mdv cmt addl ii cens";
const RESPONSES: &str = "y dv response value";
/// Words before a replicate's number that do not say what was measured.
const REPEATS: &str = "r rep repl replicate run trial well exp sample column";

/// Columns by name, each list in the table's order.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Survey {
    /// The time, or else what was varied.
    pub predictor: Option<String>,
    /// The predictor is the time.
    pub is_course: bool,
    pub measurements: Vec<String>,
    /// Nothing looks measured, as in a plate's layout or a table of doses, so `measurements` is a last resort.
    pub is_plan: bool,
    /// Labels and numbers that tell subjects or conditions apart.
    pub ids: Vec<String>,
    /// Numbers that were set, or that each subject has one of.
    pub settings: Vec<String>,
}

/// Measurements that stand side by side, one column for each replicate.
#[derive(Debug, Clone, PartialEq)]
pub struct Replicates {
    /// What their names share, unless that only says that they are replicates.
    pub label: Option<String>,
    pub columns: Vec<String>,
}

/// The words of a name in lower case, without a unit in brackets.
fn words(name: &str) -> Vec<String> {
    let bare = name.split(['(', '[']).find(|part| !part.trim().is_empty()).unwrap_or_default();
    bare.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

fn has_word(name: &str, among: &str) -> bool {
    words(name).iter().any(|word| is_among(among, word))
}

fn distinct(columns: &[&Column]) -> usize {
    number_groups(columns, columns[0].len()).1
}

/// Whether its values recur as those of a design do: each several times, in runs or about equally often.
fn is_designed(column: &Column) -> bool {
    let (groups, levels) = number_groups(&[column], column.len());
    let mut sizes = vec![0; levels];
    groups.iter().for_each(|&group| sizes[group as usize] += 1);
    let (least, most) = (sizes.iter().min().unwrap_or(&0), sizes.iter().max().unwrap_or(&0));
    *least > 1 && (*most <= 2 * least || 2 * groups.chunk_by(|a, b| a == b).count() <= groups.len())
}

/// Whole numbers that count up from 0 or 1, staying at each for one row or more.
fn counts_up(column: &Column) -> bool {
    let Values::Numbers(numbers) = &column.values else { return false };
    matches!(numbers.first(), Some(0.0 | 1.0)) && numbers.windows(2).all(|pair| matches!(pair[1] - pair[0], 0.0 | 1.0))
}

fn is_time(column: &Column) -> bool {
    has_word(&column.name, TIMES) && !column.parameter
}

/// Whether a column's numbers only tell rows apart. `later` are the numeric columns to its right.
fn is_id(column: &Column, later: &[&Column]) -> bool {
    let is_whole = column.numbers().is_ok_and(|all| all.iter().all(|x| x.fract() == 0.0 || x.is_nan()));
    let is_named = matches!(&*column.name, "i" | "j" | "k" | "column1")
        || words(&column.name).last().is_some_and(|word| is_among(IDS, word))
        || (column.name.ends_with("ID") && !has_word(&column.name, ANNEXES));
    // An unnamed counter is an id if something besides the last column is left to predict from.
    let predicts = |other: &&Column| is_time(other) || has_word(&other.name, SETTINGS) || is_designed(other);
    let is_counter = counts_up(column) && !has_word(&column.name, SETTINGS) && later.iter().rev().skip(1).any(predicts);
    is_whole && !column.parameter && !is_time(column) && (is_named || is_counter)
}

impl Survey {
    pub fn of(table: &Table) -> Survey {
        // The first rows show the pattern, and the last ones what changes only slowly.
        let rows = table.rows();
        let read: Vec<usize> =
            (0..rows.min(ROWS_READ)).chain(rows.saturating_sub(ROWS_READ).max(ROWS_READ)..rows).collect();
        let head = table.take(&read);
        let varies = |column: &&Column| !(0..column.len()).filter_map(|row| column.label(row)).all_equal();
        let (numeric, labels): (Vec<&Column>, Vec<&Column>) =
            head.columns().iter().filter(varies).partition(|column| matches!(column.values, Values::Numbers(_)));
        let (mut ids, mut rest) = (Vec::new(), Vec::new());
        for (place, &column) in numeric.iter().enumerate() {
            if is_id(column, &numeric[place + 1..]) { &mut ids } else { &mut rest }.push(column);
        }
        if rest.len() < 2 && table.find("t").is_none() {
            rest.splice(0..0, ids.pop());
        }
        ids.extend(labels);
        let is_subject = |id: &&Column| !has_word(&id.name, PLACES) && 2 * distinct(&[id]) <= read.len();
        let subjects: Vec<_> = ids.iter().copied().take(8).filter(is_subject).collect();
        let is_covariate = |column: &Column| subjects.iter().any(|id| distinct(&[id, column]) == distinct(&[id]));
        let events = head.find("evid").and_then(|events| events.numbers().ok());
        let is_of_doses = |column: &Column| {
            events
                .as_ref()
                .is_some_and(|events| (0..read.len()).all(|row| events[row] != 0.0 || column.is_missing(row)))
        };
        let is_annex = |column: &Column| (has_word(&column.name, ANNEXES) || is_of_doses(column)) && !column.parameter;

        // The last column is the likeliest response, so it predicts only if it is the time.
        let rank = |&(place, column): &(usize, &&Column)| {
            let is_late = place + 1 == rest.len() || is_annex(column) || has_word(&column.name, RESPONSES);
            let is_clock = is_time(column) && !is_covariate(column) && !is_annex(column);
            let is_the_time = words(&column.name).first().is_some_and(|word| word == "t" || word == "time");
            let is_setting = has_word(&column.name, SETTINGS);
            (!(is_clock && is_the_time), !is_clock, is_late, is_covariate(column), !is_setting, place)
        };
        let has_dates = table.find("t").is_some_and(Column::is_text);
        let predictor = rest.iter().enumerate().min_by_key(rank).map(|(_, column)| &column.name);
        let predictor = if has_dates { table.find("t").map(|time| &time.name) } else { predictor };
        rest.retain(|column| Some(&column.name) != predictor);
        ids.retain(|column| Some(&column.name) != predictor);
        let is_set =
            |column: &&Column| is_covariate(column) || (is_designed(column) && has_word(&column.name, SETTINGS));
        let is_plan = rest.iter().all(|column| is_annex(column) || is_set(column));
        let mut settings = rest.clone();
        for is_no_measurement in [&is_annex as &dyn Fn(&Column) -> bool, &is_covariate, &is_designed] {
            if !rest.iter().all(|column| is_no_measurement(column)) {
                rest.retain(|column| !is_no_measurement(column));
            }
        }
        settings.retain(|column| !is_annex(column) && rest.iter().all(|other| other.name != column.name));
        let names = |columns: &[&Column]| -> Vec<String> {
            table.names().filter(|name| columns.iter().any(|column| column.name == *name)).map(str::to_owned).collect()
        };
        let is_course = predictor.and_then(|name| table.find(name)).is_some_and(is_time);
        let [measurements, ids, settings] = [rest, ids, settings].map(|columns| names(&columns));
        Survey { predictor: predictor.cloned(), is_course, measurements, is_plan, ids, settings }
    }

    /// The columns that may tell curves apart, the likeliest first.
    pub fn groupings(&self) -> Vec<&String> {
        self.ids.iter().chain(&self.settings).sorted_by_cached_key(|name| has_word(name, PLACES)).collect()
    }

    /// The measurement that is likeliest to be fitted.
    pub fn response(&self) -> Option<&String> {
        self.measurements.iter().find(|name| has_word(name, RESPONSES)).or(self.measurements.last())
    }
}

/// A name without the number or the lone letter that ends it.
fn stem(name: &str) -> &str {
    let bare = name.rsplit_once(" (").filter(|_| name.ends_with(')')).map_or(name, |(bare, _)| bare);
    let unnumbered = bare.trim_end_matches(|c: char| c.is_ascii_digit());
    let mut letters = bare.chars().rev();
    let is_lettered = letters.next().is_some_and(|c| c.is_ascii_uppercase())
        && letters.next().is_none_or(|c| !c.is_alphanumeric() || c.is_lowercase());
    if is_lettered { &bare[..bare.len() - 1] } else { unnumbered }.trim_end_matches([' ', '_', '-', '.', '#', ':'])
}

impl Table {
    /// The sets of numeric columns whose names differ only in a number or a letter, as `Rep1, Rep2, Rep3` do.
    pub fn replicates(&self) -> Vec<Replicates> {
        let mut sets = IndexMap::<&str, Vec<String>>::new();
        let mut named = "";
        for column in self.columns().iter().skip(1) {
            // A header that spans several columns names only the first.
            named = Some(stem(&column.name)).filter(|&stem| stem != "column" || named.is_empty()).unwrap_or(named);
            if matches!(column.values, Values::Numbers(_)) && !column.parameter {
                sets.entry(named).or_default().push(column.name.clone());
            }
        }
        let set = |(stem, columns): (&str, Vec<String>)| {
            let is_telling = !stem.is_empty() && !is_among(REPEATS, &stem.to_lowercase());
            (columns.len() > 1).then(|| Replicates { label: is_telling.then(|| stem.to_owned()), columns })
        };
        sets.into_iter().filter_map(set).collect()
    }
}
