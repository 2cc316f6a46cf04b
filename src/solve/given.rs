//! What the tapes of a batch of rows are given.

use super::bind::Batch;
use crate::model::compile::{Lanes, Sheet, Tape};

#[derive(Clone, Copy)]
pub struct Given<'a> {
    pub batch: &'a Batch,
    pub values: &'a [f64],
    /// The batch's own: reading after reading, row after row.
    pub answers: &'a [f64],
    pub width: usize,
    /// How many of the batch's columns no parameter moves.
    pub fixed: usize,
}

impl<'a> Given<'a> {
    #[inline]
    fn lanes(&self, index: usize) -> Lanes<'a> {
        match index.checked_sub(self.fixed) {
            None => Lanes::Each(&self.batch.fixed[index * self.batch.rows.len()..]),
            Some(slot) => match self.batch.sources.get(slot) {
                Some(source) => Lanes::Same(source.value(self.values)),
                None => Lanes::Strided(self.reading(slot), self.width),
            },
        }
    }

    /// The answers for the reading at a position that counts on from the first slot.
    #[inline]
    pub fn reading(&self, position: usize) -> &'a [f64] {
        let size = self.batch.rows.len() * self.width;
        &self.answers[(position - self.batch.sources.len()) * size..][..size]
    }

    pub fn run(&self, tape: &Tape, sheet: &mut Sheet) {
        sheet.run(tape, self.batch.rows.len(), &|index| self.lanes(index), &self.batch.curves);
    }
}
