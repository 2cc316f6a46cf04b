//! Evaluates an experiment: a solve for each condition, then its rows batch by batch.

use super::bind::{Batch, Experiment, reads_now};
use super::culprit::culprit;
use super::doubts::harm;
use super::engine::{DEFAULT_TOLERANCE, Engine, Failure, Job, Request};
use super::exponents::FreeExponents;
use super::given::Given;
use super::plan::Readout;
use crate::model::Binary;
use crate::model::compile::{Sheet, Tape, wide};
use crate::work::Cancel;

/// An experiment with the scratch memory of one task.
pub struct Simulator {
    experiment: Experiment,
    cancel: Cancel,
    engine: Option<Box<dyn Engine>>,
    tolerance: f64,
    data_sizes: Vec<f64>,
    effort: usize,
    /// For each condition; kept unless parameters move them.
    requests: Vec<Vec<Request>>,
    answers: Vec<f64>,
    sheet: Sheet,
    gradients: Vec<f64>,
    exponents: FreeExponents,
}

/// Results at some rows of one readout. Every slice runs over those rows.
pub struct Block<'a> {
    pub readout: usize,
    pub rows: &'a [usize],
    /// The free parameters that can reach these rows, each once, in no particular order.
    pub parameters: &'a [usize],
    sheet: &'a Sheet,
    gradients: &'a [f64],
}

impl Block<'_> {
    #[inline]
    pub fn values(&self, output: usize) -> &[f64] {
        self.sheet.output(output)
    }

    /// The first `count` outputs at the block's `r`th row.
    #[inline]
    pub fn at_row(&self, r: usize, count: usize) -> impl Iterator<Item = f64> {
        (0..count).map(move |output| self.values(output)[r])
    }

    /// The derivative by `parameters[position]`, on that parameter's own scale. Only in a run with gradient.
    #[inline]
    pub fn gradient(&self, output: usize, position: usize) -> &[f64] {
        &self.gradients[(output * self.parameters.len() + position) * self.rows.len()..][..self.rows.len()]
    }
}

impl Experiment {
    pub fn simulator(&self, cancel: &Cancel) -> Simulator {
        let engine = self.plan.dynamics.clone().map(|dynamics| dynamics.engine());
        let requests = vec![Vec::new(); self.conditions.len()];
        let (answers, sheet, gradients) = Default::default();
        Simulator {
            exponents: FreeExponents::new(self),
            experiment: self.clone(),
            cancel: cancel.clone(),
            engine,
            tolerance: DEFAULT_TOLERANCE,
            data_sizes: Vec::new(),
            effort: 0,
            requests,
            answers,
            sheet,
            gradients,
        }
    }
}

impl Simulator {
    pub fn set_tolerance(&mut self, tolerance: f64) {
        self.tolerance = tolerance;
    }

    /// Gives for each readout the least size of the data that it is compared with. A mean under additive noise then
    /// needs no digits far below that.
    pub fn set_data_sizes(&mut self, sizes: Vec<f64>) {
        self.data_sizes = sizes;
    }

    /// The order of the relative error in results: rounding, or else the solver's tolerance.
    pub fn precision(&self) -> f64 {
        match &self.experiment.plan.dynamics {
            None => 1e-15,
            Some(dynamics) if dynamics.is_exact() => 1e-14,
            Some(_) => self.tolerance,
        }
    }

    /// A rough count of the operations so far, which is the same on every machine.
    pub fn effort(&self) -> usize {
        self.effort
    }

    /// How many steps have been taken so far by Dormand-Prince, and by BDF.
    pub fn steps(&self) -> [usize; 2] {
        self.engine.as_ref().map_or([0; 2], |engine| engine.steps())
    }

    /// Evaluates at the parameter `values`, and shows every row to `visit` once, always in the same order.
    /// Values that are undefined at a row are `NaN`; only a solve can fail.
    pub fn run(&mut self, values: &[f64], with_gradient: bool, visit: &mut dyn FnMut(&Block)) -> Result<(), Failure> {
        let values = &*self.exponents.off_whole_numbers(values);
        for index in 0..self.experiment.conditions.len() {
            let width = self.solve(index, values, with_gradient)?;
            let (plan, condition) = (&self.experiment.plan, &self.experiment.conditions[index]);
            let mut answers = &self.answers[..];
            for batch in &condition.batches {
                if self.cancel.is_requested() {
                    return Err(Failure::Cancelled);
                }
                let readout = &plan.readouts[batch.readout];
                let given = Given { batch, values, answers, width, fixed: readout.fixed.outputs() };
                let tape = if with_gradient { &readout.gradient } else { &readout.values };
                given.run(tape, &mut self.sheet);
                if with_gradient {
                    wide(
                        #[inline(always)]
                        || apply_chain_rule(readout, &given, condition.lanes.len(), &self.sheet, &mut self.gradients),
                    );
                }
                self.effort += (tape.size() + batch.parameters.len()) * batch.rows.len();
                let (sheet, gradients) = (&self.sheet, &self.gradients[..]);
                visit(&Block {
                    readout: batch.readout,
                    rows: &batch.rows,
                    parameters: &batch.parameters,
                    sheet,
                    gradients,
                });
                answers = &answers[readout.readings.len() * batch.rows.len() * width..];
            }
        }
        Ok(())
    }

    /// Fills the answers for a condition, and returns their width.
    fn solve(&mut self, index: usize, values: &[f64], with_gradient: bool) -> Result<usize, Failure> {
        let (plan, condition) = (&*self.experiment.plan, &self.experiment.conditions[index]);
        let Some(engine) = self.engine.as_mut().filter(|_| condition.solves) else { return Ok(1) };
        let requests = &mut self.requests[index];
        if requests.is_empty() || condition.batches.iter().any(|batch| plan.readouts[batch.readout].has_moving_times) {
            requests.clear();
            for batch in &condition.batches {
                let readout = &plan.readouts[batch.readout];
                Given { batch, values, answers: &[], width: 1, fixed: readout.fixed.outputs() }
                    .run(&readout.requests, &mut self.sheet);
                for (reading, &quantity) in readout.readings.iter().enumerate() {
                    let [time, x, y] = [0, 1, 2].map(|part| self.sheet.output(3 * reading + part));
                    let first = requests.len();
                    let node = readout.layout[readout.layout.len() - readout.readings.len() + reading];
                    let lines = if reads_now(&plan.model.graph, node) { &batch.lines[..] } else { &[] };
                    requests.extend((0..time.len()).map(|i| Request {
                        time: time[i],
                        line: lines.get(i).copied().unwrap_or(u32::MAX),
                        quantity,
                        place: [x[i], y[i]],
                        answer: first + i,
                    }));
                }
            }
            if !requests.is_sorted_by(|a, b| (a.time, a.line) <= (b.time, b.line)) {
                requests.sort_by(|a, b| a.time.total_cmp(&b.time).then(a.line.cmp(&b.line)));
            }
        }
        if [requests.first(), requests.last()].into_iter().flatten().any(|request| request.time.is_nan()) {
            return Err(Failure::Undefined("the time in `value` or `peak` is undefined".to_owned()));
        }
        let dynamics = plan.dynamics.as_ref().filter(|_| with_gradient && !condition.lanes.is_empty());
        let width = dynamics.map_or(1, |dynamics| dynamics.width(condition.lanes.len()));
        self.answers.resize(requests.len() * width, 0.0);
        let job = Job {
            model: &plan.model,
            quantities: &plan.quantities,
            has_moving_times: plan.readouts.iter().any(|readout| readout.has_moving_times),
            condition,
            values,
            width,
            tolerance: self.tolerance,
            requests,
            harm: &|job, answers, doubts| harm(plan, &self.data_sizes, job, answers, doubts),
            cancel: &self.cancel,
        };
        self.effort += engine.solve(&job, &mut self.answers)?;
        Ok(width)
    }

    /// The innermost part of a readout that makes it undefined or infinite at a row, in the model's own words.
    pub fn explain(&mut self, values: &[f64], readout: usize, row: usize) -> Option<String> {
        let (Experiment { plan, conditions }, values) =
            (self.experiment.clone(), &*self.exponents.off_whole_numbers(values));
        let holds = |batch: &Batch| batch.readout == readout && batch.rows.contains(&row);
        let (index, condition) = conditions.iter().enumerate().find(|(_, each)| each.batches.iter().any(holds))?;
        self.solve(index, values, false).ok()?;
        let earlier = condition.batches.iter().take_while(|batch| !holds(batch));
        let skipped: usize = earlier.map(|batch| plan.readouts[batch.readout].readings.len() * batch.rows.len()).sum();
        let batch = condition.batches.iter().find(|batch| holds(batch))?;
        let (own, position) = (&plan.readouts[readout], batch.rows.iter().position(|&other| other == row)?);
        let nodes = plan.model.graph.reachable(&own.outputs, &|id| own.layout.contains(&id));
        let given = Given { batch, values, answers: &self.answers[skipped..], width: 1, fixed: own.fixed.outputs() };
        given.run(&Tape::new(&plan.model.graph, &own.layout, &nodes), &mut self.sheet);
        culprit(&plan.model, &own.outputs, &nodes, &|index| self.sheet.output(index)[position])
    }
}

/// Fills `gradients` from the partial derivatives in `sheet` and the sensitivities of the readings.
#[inline(always)]
fn apply_chain_rule(readout: &Readout, given: &Given, lanes: usize, sheet: &Sheet, gradients: &mut Vec<f64>) {
    let batch = given.batch;
    let (rows, parameters) = (batch.rows.len(), batch.parameters.len());
    let size = readout.outputs.len() * parameters * rows;
    if gradients.len() < size {
        gradients.resize(size, 0.0);
    }
    gradients[..size].fill(0.0);
    let mut next = readout.outputs.len();
    for (output, partials) in readout.partials.iter().enumerate() {
        let gradient = &mut gradients[output * parameters * rows..][..parameters * rows];
        for &(position, _) in partials {
            let partial = sheet.output(next);
            next += 1;
            match batch.positions.get(position) {
                Some(None) => {}
                Some(Some(at)) => {
                    let (sum, partial) = (&mut gradient[at * rows..][..rows], &partial[..rows]);
                    for row in 0..rows {
                        sum[row] += partial[row];
                    }
                }
                // A width that the compiler knows lets it use vector instructions.
                None if given.width == 4 => add_through(gradient, partial, given.reading(position), lanes, 4),
                None => add_through(gradient, partial, given.reading(position), lanes, given.width),
            }
        }
    }
}

/// Adds what each lane does to an output through one reading, whose rows are `width` wide.
#[inline(always)]
fn add_through(gradient: &mut [f64], partial: &[f64], reading: &[f64], lanes: usize, width: usize) {
    let rows = partial.len();
    let reading = &reading[..rows * width];
    for lane in 1..width.min(1 + lanes) {
        let sum = &mut gradient[(lane - 1) * rows..][..rows];
        for row in 0..rows {
            sum[row] += Binary::Chain.apply(partial[row], reading[row * width + lane]);
        }
    }
}
