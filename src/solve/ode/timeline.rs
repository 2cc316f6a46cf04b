//! The times that a convolution stops at, and its drives between them.

use std::ops::Range;

use crate::model::Coefficient;
use crate::solve::engine::Job;

/// Times that differ by less than this share of their size differ by rounding.
const ROUNDING: f64 = 8.0 * f64::EPSILON;

/// A function of time that no parameter moves, and that is straight between knots.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Drive {
    One,
    Time,
    Input(usize),
}

/// Consecutive steps of one length.
pub struct Run {
    pub step: f64,
    pub steps: Range<usize>,
}

#[derive(Default)]
pub struct Timeline {
    pub steps: usize,
    pub runs: Vec<Run>,
    /// For each answer, its state and the number of steps before it.
    pub places: Vec<[usize; 2]>,
    /// For each drive and step, the level at its start and the slope.
    lines: Vec<[f64; 2]>,
    times: Vec<f64>,
    /// The address of the condition that this holds for, which tells it from the experiment's others.
    condition: Option<usize>,
}

impl Timeline {
    #[inline]
    pub fn lines(&self, drive: usize) -> &[[f64; 2]] {
        &self.lines[drive * self.steps..][..self.steps]
    }

    /// Stops at every request and every knot. The requests' times must be finite. `read` has each quantity's state.
    pub fn lay_out(&mut self, job: &Job, drives: &[Drive], read: &[usize]) {
        let address = std::ptr::from_ref(job.condition).addr();
        if self.condition == Some(address) {
            return;
        }
        self.condition = (!job.has_moving_times).then_some(address);
        self.find_times(job, drives, read);
        self.steps = self.times.len() - 1;
        self.runs.clear();
        for (step, pair) in self.times.windows(2).enumerate() {
            let (length, slack) = (pair[1] - pair[0], ROUNDING * pair[0].abs().max(pair[1].abs()));
            match self.runs.last_mut() {
                Some(run) if (length - run.step).abs() <= slack => run.steps.end += 1,
                _ => self.runs.push(Run { step: length, steps: step..step + 1 }),
            }
        }
        for run in &mut self.runs {
            run.step = (self.times[run.steps.end] - self.times[run.steps.start]) / run.steps.len() as f64;
        }
        self.lines.clear();
        for drive in drives {
            let mut piece = 0;
            self.lines.extend(self.times.windows(2).map(|pair| match *drive {
                Drive::One => [1.0, 0.0],
                Drive::Time => [pair[0], 1.0],
                Drive::Input(input) => {
                    let (curve, middle) = (&job.condition.curves[input], 0.5 * (pair[0] + pair[1]));
                    while curve.knots().get(piece).is_some_and(|&knot| knot <= middle) {
                        piece += 1;
                    }
                    let of = |which| curve.coefficient(piece, which);
                    let slope = of(Coefficient::Slope);
                    [of(Coefficient::Level) + slope * (pair[0] - of(Coefficient::Knot)), slope]
                }
            }));
        }
    }

    fn find_times(&mut self, job: &Job, drives: &[Drive], read: &[usize]) {
        let mut knots = Vec::new();
        for drive in drives {
            if let Drive::Input(input) = *drive {
                knots.extend_from_slice(job.condition.curves[input].knots());
            }
        }
        if !knots.is_sorted() {
            knots.sort_unstable_by(f64::total_cmp);
        }
        let (mut passed, mut now) = (0, job.model.start_time);
        self.times.clear();
        self.times.reserve(1 + job.requests.len());
        self.times.push(now);
        self.places.resize(job.requests.len(), [0; 2]);
        for request in job.requests {
            loop {
                let time = knots.get(passed).map_or(request.time, |knot| knot.min(request.time));
                if time - now > ROUNDING * now.abs() {
                    now = time;
                    self.times.push(time);
                }
                if time == request.time {
                    break;
                }
                passed += 1;
            }
            self.places[request.answer] = [read[request.quantity], self.times.len() - 1];
        }
    }
}
