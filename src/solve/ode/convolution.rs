//! Systems `x' = A x + B u(t)` with constant coefficients and no events. Their solution is a convolution of the
//! inputs, which a tight loop carries from sample to sample.

use std::sync::Arc;

use indexmap::IndexSet;

use super::matrix_exponential::{MatrixExponential, add_product};
use super::timeline::{Drive, Run, Timeline};
use crate::model::compile::wide;
use crate::model::{Binary, Graph, Model, Node, NodeId, Reads, Unary, Variable};
use crate::solve::driver::{Formula, Frame};
use crate::solve::engine::{Engine, Failure, Job, Quantity};
use crate::solve::ingredients::Ingredients;
use crate::solve::step::Quad;

/// More states than this no longer fit in the processor's registers.
const MOST_STATES: usize = 4;

pub struct Convolution {
    states: usize,
    /// The row and column of each entry of `A`.
    entries: Vec<(usize, usize)>,
    drives: Vec<Drive>,
    /// The state and the drive of each entry of `B`.
    gains: Vec<(usize, usize)>,
    /// The entries of `A`, those of `B`, and the initial values.
    coefficients: Formula,
    /// For each of the plan's quantities, the state that it is.
    read: Vec<usize>,
}

impl Convolution {
    pub fn recognise(model: &mut Model, conditions: &Ingredients, quantities: &[Quantity]) -> Option<Convolution> {
        let (graph, states) = (&mut model.graph, model.states.len());
        let (rates, initial): (Vec<_>, Vec<_>) = model.states.iter().map(|state| (state.rate, state.initial)).unzip();
        let is_plain = model.events.is_empty() && model.settling.is_none() && !model.steady;
        let has_fixed_start = model.moving_start.is_none() && initial.iter().all(|&id| is_constant(graph, id));
        if !is_plain || !has_fixed_start || states > MOST_STATES {
            return None;
        }
        let state_of = |quantity: &Quantity| match (quantity, graph.node(quantity.of())) {
            (Quantity::Value(_), Node::Variable(Variable::State(state))) => Some(state),
            _ => None,
        };
        let read = quantities.iter().map(state_of).collect::<Option<_>>()?;
        let terms = linear_terms(graph, &rates)?;

        let (mut entries, mut matrix, mut gains, mut factors) = (vec![], vec![], vec![], vec![]);
        let mut drives = IndexSet::new();
        let mut add_gain = |state: usize, drive: Drive, factor: NodeId| {
            gains.push((state, drives.insert_full(drive).0));
            factors.push(factor);
        };
        let zero = graph.number(0.0);
        let at_zero = terms.iter().map(|&term| (term, zero)).collect();
        let rests = graph.substitute(&rates, &at_zero);
        for (state, (partials, rest)) in graph.partials(&rates, &terms).into_iter().zip(rests).enumerate() {
            for (term, partial) in partials {
                match graph.node(terms[term]) {
                    Node::Variable(Variable::State(column)) => {
                        entries.push((state, column));
                        matrix.push(partial);
                    }
                    Node::Input(input, _) => add_gain(state, Drive::Input(input), partial),
                    _ => add_gain(state, Drive::Time, partial),
                }
            }
            if graph.as_number(rest) != Some(0.0) {
                add_gain(state, Drive::One, rest);
            }
        }
        // The derivative of a quotient may repeat its numerator, where it no longer matters.
        let outputs = graph.substitute(&[matrix, factors, initial].concat(), &at_zero);
        let (layout, drives) = (conditions.layout(graph, &[]), Vec::from_iter(drives));
        Some(Convolution { states, entries, drives, gains, coefficients: Formula::new(graph, &layout, &outputs), read })
    }
}

fn is_constant(graph: &Graph, id: NodeId) -> bool {
    !graph.reads(id).any(Reads::TIME | Reads::STATE | Reads::SETTLING)
}

/// The states, the inputs at the time and the time itself, if the rates are sums of constant multiples of them.
fn linear_terms(graph: &Graph, rates: &[NodeId]) -> Option<Vec<NodeId>> {
    let is_term = |id| match graph.node(id) {
        Node::Input(_, at) => graph.node(at) == Node::Variable(Variable::Time),
        node => matches!(node, Node::Variable(Variable::State(_) | Variable::Time)),
    };
    let is_constant = |id| is_constant(graph, id);
    let is_linear = |&id: &NodeId| match graph.node(id) {
        _ if is_constant(id) || is_term(id) => true,
        Node::Binary(Binary::Add | Binary::Subtract, ..) | Node::Unary(Unary::Negate, _) => true,
        Node::Binary(Binary::Multiply, a, b) => is_constant(a) || is_constant(b),
        Node::Binary(Binary::Divide, _, constant) | Node::If(constant, ..) => is_constant(constant),
        _ => false,
    };
    let nodes = graph.reachable(rates, &|id| is_constant(id) || is_term(id));
    nodes.iter().all(is_linear).then(|| nodes.iter().copied().filter(|&id| is_term(id)).collect())
}

/// It fails at steady states and where the solution is not finite, and leaves it to another solver to say why.
pub struct Convolver {
    system: Arc<Convolution>,
    frame: Frame,
    coefficients: Vec<f64>,
    propagator: MatrixExponential,
    timeline: Timeline,
    /// For each state and each of its quads, the solution at every time of the timeline.
    path: Vec<Quad>,
    /// What a step makes of one drive's level, then of its slope.
    weights: Vec<f64>,
}

impl Engine for Convolver {
    fn solve(&mut self, job: &Job, answers: &mut [f64]) -> Result<usize, Failure> {
        if job.requests.last().is_some_and(|last| last.time.is_finite()) {
            self.timeline.lay_out(job, &self.system.drives, &self.system.read);
            let is_defined = wide(
                #[inline(always)]
                || self.convolve(job, answers),
            );
            if is_defined {
                return Ok(self.system.states * self.path.len() * 8 + 100 * self.timeline.runs.len());
            }
        }
        Err(Failure::Undefined(String::new()))
    }
}

impl Convolver {
    pub fn new(system: Arc<Convolution>) -> Convolver {
        let (frame, coefficients, propagator, timeline, path, weights) = Default::default();
        Convolver { system, frame, coefficients, propagator, timeline, path, weights }
    }

    /// False if the solution is not finite.
    #[inline(always)]
    fn convolve(&mut self, job: &Job, answers: &mut [f64]) -> bool {
        let Convolver { system, frame, coefficients, propagator, timeline, path, weights, .. } = self;
        let (width, times) = (job.width.max(4), timeline.steps + 1);
        frame.width = width;
        frame.load(job, 0);
        if job.width == 1 {
            frame.lanes.fill(0);
        }
        system.coefficients.total(frame, &[], &[], coefficients);
        let (matrix, rest) = coefficients.split_at(system.entries.len() * width);
        let (gains, initial) = rest.split_at(system.gains.len() * width);
        propagator.load(system.states, width, &system.entries, matrix);
        if path.len() != system.states * width / 4 * times {
            path.resize(system.states * width / 4 * times, [0.0; 4]);
        }
        path.as_flattened_mut().fill(0.0);
        path.chunks_exact_mut(times).zip(initial.as_chunks::<4>().0).for_each(|(series, first)| series[0] = *first);
        weights.resize(2 * width, 0.0);

        for run in &timeline.runs {
            propagator.prepare(run.step, true);
            // Each time's place first holds what the drives add over the step that ends there.
            for (&(fed, drive), gain) in system.gains.iter().zip(gains.chunks_exact(width)) {
                for &(state, _) in propagator.reachable.iter().filter(|pair| pair.1 == fed) {
                    weights.fill(0.0);
                    let (once, twice) = weights.split_at_mut(width);
                    add_product(once, 1.0, propagator.map(1, state, fed), gain);
                    add_product(twice, 1.0, propagator.map(2, state, fed), gain);
                    for (quad, (&once, &twice)) in
                        once.as_chunks::<4>().0.iter().zip(twice.as_chunks::<4>().0).enumerate()
                    {
                        let series = &mut path[(state * width / 4 + quad) * times + 1..][run.steps.clone()];
                        let lines = &timeline.lines(drive)[run.steps.clone()];
                        for step in 0..lines.len() {
                            let ([level, slope], sum) = (lines[step], &mut series[step]);
                            for lane in 0..4 {
                                sum[lane] += once[lane] * level + twice[lane] * slope;
                            }
                        }
                    }
                }
            }
            match system.states {
                1 => carry::<1>(path, times, propagator, run),
                2 => carry::<2>(path, times, propagator, run),
                3 => carry::<3>(path, times, propagator, run),
                _ => carry::<MOST_STATES>(path, times, propagator, run),
            }
        }

        let (places, quads) = (&timeline.places[..], width / 4);
        if job.width == 1 {
            for (answer, &[state, time]) in places.iter().enumerate() {
                answers[answer] = path[state * times + time][0];
            }
        } else {
            let answers = answers.as_chunks_mut::<4>().0;
            for quad in 0..quads {
                for (answer, &[state, time]) in places.iter().enumerate() {
                    answers[answer * quads + quad] = path[(state * quads + quad) * times + time];
                }
            }
        }
        path.chunks_exact(times).all(|series| series[times - 1].iter().all(|lane| lane.is_finite()))
    }
}

/// Adds to each time of a run what becomes of the solution at the time before.
#[inline(always)]
fn carry<const STATES: usize>(path: &mut [Quad], times: usize, propagator: &MatrixExponential, run: &Run) {
    use std::array::from_fn;
    let quads = path.len() / (STATES * times);
    let growth: [[f64; STATES]; STATES] = from_fn(|row| from_fn(|column| propagator.map(0, row, column)[0]));
    // The first quad comes last, since the others need the drives' part of its values.
    for quad in (0..quads).rev() {
        let lanes = |row, column| {
            from_fn(|lane| if quad + lane == 0 { 0.0 } else { propagator.map(0, row, column)[4 * quad + lane] })
        };
        let slopes: [[Quad; STATES]; STATES] = from_fn(|row| from_fn(|column| lanes(row, column)));
        // One series for each state, from the start of the run.
        let span = run.steps.len() + 1;
        let mut all = path.chunks_exact_mut(quads * times);
        let series: [(&[Quad], &mut [Quad]); STATES] = from_fn(|_| {
            let (before, own) = all.next().unwrap_or_default().split_at_mut(quad * times);
            (if quad == 0 { &[][..] } else { &before[run.steps.start..][..span] }, &mut own[run.steps.start..][..span])
        });
        let value =
            |(first, own): &(&[Quad], &mut [Quad]), time: usize| if quad == 0 { own[time][0] } else { first[time][0] };
        let mut values: [f64; STATES] = from_fn(|state| value(&series[state], 0));
        let mut now: [Quad; STATES] = from_fn(|state| series[state].1[0]);
        for time in 1..span {
            let (before, earlier) = (values, now);
            for row in 0..STATES {
                values[row] = value(&series[row], time);
                let mut sum = series[row].1[time];

                for column in 0..STATES {
                    let (growth, slopes) = (growth[row][column], slopes[row][column]);
                    values[row] += growth * before[column];
                    for lane in 0..4 {
                        sum[lane] = (sum[lane] + slopes[lane] * before[column]) + growth * earlier[column][lane];
                    }
                }
                (now[row], series[row].1[time]) = (sum, sum);
            }
        }
    }
}
