//! Which entry of a column belongs to which place in an array. On a grid these come in long even runs.

use std::cell::Cell;

#[derive(Debug, Clone, Copy)]
struct Run {
    entry: usize,
    length: usize,
    place: usize,
    stride: usize,
    weight: f64,
}

#[derive(Debug, Clone, Default)]
pub struct Runs(Vec<Run>);

impl Runs {
    pub fn push(&mut self, entry: usize, place: usize, weight: f64) {
        match self.0.last_mut().filter(|run| run.entry + run.length == entry && run.weight == weight) {
            Some(run) if run.length == 1 && place >= run.place => (run.length, run.stride) = (2, place - run.place),
            Some(run) if run.place + run.length * run.stride == place => run.length += 1,
            _ => self.0.push(Run { entry, length: 1, place, stride: 0, weight }),
        }
    }

    /// Copies the first number of each row of `width`.
    #[inline(always)]
    pub fn gather(&self, rows: &[f64], width: usize, column: &mut [f64]) {
        for run in &self.0 {
            let (rows, stride) = (&rows[run.place * width..], run.stride * width);
            column[run.entry..][..run.length].iter_mut().enumerate().for_each(|(k, value)| *value = rows[k * stride]);
        }
    }

    /// Adds the column, times the weights and a factor, to the first number of each row of `width`.
    #[inline(always)]
    pub fn scatter(&self, column: &[f64], factor: f64, rows: &[Cell<f64>], width: usize) {
        for run in &self.0 {
            let (rows, stride, weight) = (&rows[run.place * width..], run.stride * width, factor * run.weight);
            for (k, value) in column[run.entry..][..run.length].iter().enumerate() {
                rows[k * stride].update(|sum| sum + weight * value);
            }
        }
    }
}
