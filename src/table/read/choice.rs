//! Which of a file's tables is meant.

use crate::table::stack::are_alike;
use crate::work::{Diagnostic, Result, clipped, count, listed};

/// A stretch of a file under one header, in outline. It may prove to be only a list of settings.
pub struct Block {
    /// The lines above its header, and below the table before.
    pub titles: Vec<String>,
    /// The last of those that is one cell.
    pub label: Option<String>,
    pub names: Vec<String>,
    /// `line 7`
    pub place: String,
    pub rows: usize,
    /// How many cells most of its rows fill.
    pub width: usize,
    /// Its values stand under no name or under another value, or far from the names of its rows.
    pub is_ragged: bool,
    /// Some column is mostly numbers.
    pub is_numeric: bool,
    /// Its first column is words.
    pub has_named_rows: bool,
    /// One of its first columns is a time.
    pub is_timed: bool,
}

/// A file's blocks, those that count as tables, and those of them to read.
pub struct Choice {
    blocks: Vec<Block>,
    pub tables: Vec<usize>,
    pub chosen: Vec<usize>,
}

impl Block {
    fn has_columns_of(&self, other: &Block) -> bool {
        self.names.len() == other.names.len() && self.names.iter().zip(&other.names).all(|(a, b)| are_alike(a, b))
    }

    /// Names with a value each: `Operator, Ann`.
    fn is_list(&self) -> bool {
        self.has_named_rows && self.width <= 2
    }

    fn is_table(&self, is_above_readings: bool) -> bool {
        let fewest_rows = 1 + usize::from(is_above_readings);
        if self.is_list() {
            self.is_numeric && !self.is_ragged && self.rows > fewest_rows
        } else {
            self.rows >= fewest_rows
        }
    }

    /// Whether this is rather the settings or the layout of the readings in a later block.
    fn introduces(&self, later: &Block) -> bool {
        let is_longer = later.rows >= self.rows;
        let is_layout = self.has_named_rows && (!later.has_named_rows || self.is_list()) && is_longer;
        let lacks_times = later.is_timed && !self.is_timed && (is_longer || self.has_named_rows);
        let is_outdone = !self.is_numeric
            || self.is_list() && self.is_ragged
            || self.rows < 2 && is_longer
            || is_layout
            || lacks_times;
        let is_sibling = self.is_numeric && self.rows > 1 && later.names.first() == self.names.first() && !lacks_times;
        later.names != self.names && later.rows > 0 && (self.rows == 0 || later.is_numeric && is_outdone && !is_sibling)
    }
}

impl Choice {
    /// The first block that holds readings, unless the user wants another. `skip` points at the first.
    pub fn new(mut blocks: Vec<Block>, wanted: Option<&str>, is_first_meant: bool, file: &str) -> Result<Choice> {
        let later = (1..blocks.len()).filter(|_| !is_first_meant);
        let readings = later.fold(0, |best, next| if blocks[best].introduces(&blocks[next]) { next } else { best });
        let is_table = |&index: &usize| index == readings || blocks[index].is_table(index < readings);
        let tables: Vec<usize> = (0..blocks.len()).filter(is_table).collect();
        // A channel's name may stand above its settings, and those above its readings.
        for index in (1..blocks.len()).filter(|index| tables.binary_search(&(index - 1)).is_err()) {
            let titles = std::mem::take(&mut blocks[index - 1].titles);
            blocks[index].titles.splice(..0, titles);
            blocks[index].label = blocks[index].label.take().or(blocks[index - 1].label.take());
        }
        let mut choice = Choice { blocks, chosen: vec![readings], tables };
        if let Some(wanted) = wanted {
            choice.chosen = choice.named(wanted.trim(), readings, file)?;
        }
        Ok(choice)
    }

    fn named(&self, wanted: &str, readings: usize, file: &str) -> Result<Vec<usize>> {
        let tables = || self.tables.iter().copied();
        let lower = wanted.to_lowercase();
        if lower == "all" {
            return Ok(tables().filter(|&index| self.blocks[index].has_columns_of(&self.blocks[readings])).collect());
        }
        let numbered = || self.tables.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
        if let Some(&index) = numbered() {
            return Ok(vec![index]);
        }
        // A wavelength may be part of a label, but a small number was meant as a table's.
        let is_it = |text: &String| text.to_lowercase() == lower;
        let holds_it =
            |text: &String| text.to_lowercase().contains(&lower) && !matches!(wanted.parse(), Ok(0..100usize));
        let tests: [&dyn Fn(&Block) -> bool; 4] = [
            &|block| block.titles.iter().any(is_it),
            &|block| block.label.iter().any(holds_it),
            &|block| block.titles.iter().any(holds_it),
            &|block| block.names.iter().any(holds_it),
        ];
        let matches = tests.map(|test| tables().filter(|&index| test(&self.blocks[index])).collect::<Vec<_>>());
        let fault = match matches.into_iter().find(|found| !found.is_empty()) {
            Some(found) if found.len() == 1 => return Ok(found),
            Some(found) => {
                format!("{} of {file} are called `{wanted}`; give the number of one", count(found.len(), "table"))
            }
            None => format!("{file} has no table `{wanted}`"),
        };
        Err(Diagnostic::new(fault).hint(format!("it holds {}", self.listing())).into())
    }

    /// `2 tables: 1 "OD600" (line 4, 25 rows) and 2 "GFP" (line 32, 25 rows)`
    pub fn listing(&self) -> String {
        let describe = |(number, &index): (usize, &usize)| {
            let Block { label, place, rows, .. } = &self.blocks[index];
            let label = label.as_ref().map(|label| format!(" \"{}\"", clipped(label, 40))).unwrap_or_default();
            format!("{number}{label} ({place}, {})", count(*rows, "row"))
        };
        format!("{}: {}", count(self.tables.len(), "table"), listed((1..).zip(&self.tables).map(describe)))
    }

    /// A table's own label, or else its number. Labels that several tables share would pool them again.
    pub fn label(&self, block: usize) -> String {
        let is_own =
            |label: &String| self.blocks.iter().filter(|other| other.label.as_ref() == Some(label)).count() == 1;
        self.blocks[block].label.clone().filter(is_own).unwrap_or_else(|| self.number(block).to_string())
    }

    /// The last block, if it is no table.
    pub fn closing_block(&self) -> Option<&Block> {
        self.blocks.last().filter(|_| !self.tables.contains(&(self.blocks.len() - 1)))
    }

    /// From 1.
    fn number(&self, block: usize) -> usize {
        self.tables.partition_point(|&table| table <= block)
    }

    /// What the user should know of the tables that were not read, having picked none.
    pub fn warning(&self, file: &str) -> Option<String> {
        let read = self.chosen[0];
        let is_twin = |other: &&usize| **other != read && self.blocks[**other].has_columns_of(&self.blocks[read]);
        let twin = self.tables.iter().find(is_twin);
        let nearest =
            || self.tables.iter().find(|&&other| other > read).or(self.tables.iter().rfind(|&&other| other < read));
        let other = self.number(*twin.or_else(nearest)?);
        let or_all = if twin.is_some() { ", and `table = \"all\"` stacks those with these columns" } else { "" };
        let (listing, read) = (self.listing(), self.number(read));
        Some(format!("{file} holds {listing}. Only table {read} was read; `table = {other}` reads another{or_all}"))
    }
}
