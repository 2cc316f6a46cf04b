//! The exact rank of a rational model: that of its outputs' Taylor coefficients by the parameters, at a random
//! point modulo a prime (Sedoglavic 2002, J. Symb. Comput. 33, 735).

use rustc_hash::FxHashMap;

use super::algebra::{Echelon, Residue, Scalar};
use super::system::System;
use crate::model::{Binary, Model, Node, NodeId, Reads, Unary, Variable};
use crate::work::{Cancel, Random};

const HIGHEST_POWER: f64 = 16.0;

/// Operands are earlier steps, except that a state's rate may come later.
#[derive(Clone, Copy)]
enum Step {
    Number(Residue),
    Parameter(usize),
    Time,
    Input,
    State { initial: usize, rate: usize },
    Add(usize, usize),
    Subtract(usize, usize),
    Multiply(usize, usize),
    Divide(usize, usize),
}

/// A system as operations on power series in time, whose coefficients follow from `x[k] = f(x)[k - 1] / k`.
pub struct TaylorSeries {
    /// Each with whether it changes with time.
    steps: Vec<(Step, bool)>,
    outputs: Vec<usize>,
    /// The parameters that it reads.
    parameters: Vec<usize>,
    /// The start time, or `None` for any time.
    start: Option<Residue>,
    /// How many orders in a row must add nothing before the rest are taken to.
    patience: usize,
}

impl TaylorSeries {
    /// `None` unless the system is rational.
    pub fn of(model: &Model, system: &System) -> Option<TaylorSeries> {
        let (graph, states) = (&model.graph, system.visible(model, &system.outputs));
        let initials: Vec<NodeId> = states.iter().map(|&state| system.initials[state]).collect();
        let roots: Vec<NodeId> =
            states.iter().map(|&state| system.rates[state]).chain(system.outputs.clone()).collect();
        let start = (!states.is_empty()).then(|| Residue::of(model.start_time));
        let steps = vec![(Step::Number(Residue::ZERO), false), (Step::Number(Residue::ONE), false)];
        let mut series = TaylorSeries { steps, outputs: Vec::new(), parameters: Vec::new(), start, patience: 0 };
        let (mut known, mut highest) = (FxHashMap::<NodeId, usize>::default(), 1);
        for id in [initials, roots].iter().flat_map(|roots| graph.reachable(roots, &|_| false)) {
            if known.contains_key(&id) {
                continue;
            }
            let step = match graph.node(id) {
                Node::Number(bits) => Step::Number(Residue::of(f64::from_bits(bits).real()?)),
                Node::Variable(Variable::Parameter(index)) => {
                    series.parameters.push(index);
                    Step::Parameter(series.parameters.len() - 1)
                }
                Node::Variable(Variable::Time) => Step::Time,
                Node::Variable(Variable::State(state)) => {
                    Step::State { initial: known[&system.initials[state]], rate: 0 }
                }
                Node::Input(_, at) if graph.node(at) == Node::Variable(Variable::Time) => Step::Input,
                Node::Unary(Unary::Negate, a) => Step::Subtract(0, known[&a]),
                Node::Binary(Binary::Add, a, b) => Step::Add(known[&a], known[&b]),
                Node::Binary(Binary::Subtract, a, b) => Step::Subtract(known[&a], known[&b]),
                Node::Binary(Binary::Multiply, a, b) => Step::Multiply(known[&a], known[&b]),
                Node::Binary(Binary::Divide, a, b) => Step::Divide(known[&a], known[&b]),
                Node::Binary(Binary::Power, a, b) => {
                    let power = graph.as_number(b).filter(|b| b.fract() == 0.0 && b.abs() <= HIGHEST_POWER)?;
                    let (base, times) = (known[&a], power.abs() as usize);
                    highest = highest.max(times);
                    let raised = (1..times).fold(base, |product, _| series.push(Step::Multiply(product, base), true));
                    if power < 0.0 { Step::Divide(1, raised) } else { Step::Add(0, raised) }
                }
                _ => return None,
            };
            known.insert(id, series.push(step, graph.reads(id).any(Reads::TIME | Reads::STATE)));
        }
        for state in &states {
            if let (Step::State { rate, .. }, _) = &mut series.steps[known[&model.states[*state].node]] {
                *rate = known[&system.rates[*state]];
            }
        }
        series.outputs = system.outputs.iter().map(|output| known[output]).collect();
        // From a special start, such as zero, a parameter may first show at a high order.
        let moves = series.outputs.iter().any(|&output| series.steps[output].1);
        series.patience = if moves { (states.len() + 2) * (highest + 1) + series.parameters.len() + 8 } else { 0 };
        Some(series)
    }

    fn push(&mut self, step: Step, moves: bool) -> usize {
        self.steps.push((step, moves));
        self.steps.len() - 1
    }

    /// For each step, whether more than its latest coefficient is read.
    fn kept(&self) -> Vec<bool> {
        let moves = |step: usize| self.steps[step].1;
        let mut is_kept = Vec::from_iter(self.steps.iter().map(|step| !step.1));
        for (index, &(step, _)) in self.steps.iter().enumerate() {
            match step {
                Step::Multiply(a, b) if moves(a) && moves(b) => (is_kept[a], is_kept[b]) = (true, true),
                Step::Divide(_, b) if moves(b) => (is_kept[index], is_kept[b]) = (true, true),
                _ => {}
            }
        }
        is_kept
    }

    /// Widens `span` by the gradients of the coefficients, and returns the work done. `None` if the system is
    /// singular at its start.
    pub fn add_gradients(
        &self,
        point: &[Residue],
        span: &mut Echelon<Residue>,
        random: &mut Random,
        cancel: &Cancel,
    ) -> Option<usize> {
        let width = 1 + self.parameters.len();
        // For each step its coefficient of this order and of the last, each a value and a gradient; and all so far, where
        // a product reads them.
        let [mut now, mut last] = [(); 2].map(|()| vec![Residue::ZERO; self.steps.len() * width]);
        let (mut series, is_kept) = (vec![Vec::new(); self.steps.len()], self.kept());
        let mut inverses = vec![Residue::ONE; self.steps.len()];
        let mut own = Echelon::new(self.parameters.len(), 0.0);
        let (mut last_gain, mut effort) = (0, 0);
        for order in 0.. {
            let integrating = Residue::of(order as f64).inverse().unwrap_or(Residue::ZERO);
            std::mem::swap(&mut now, &mut last);
            now.fill(Residue::ZERO);
            for (index, &(step, _)) in self.steps.iter().enumerate().filter(|(_, step)| step.1 || order == 0) {
                let (earlier, new) = now.split_at_mut(index * width);
                let (new, of) = (&mut new[..width], |step: usize| &earlier[step * width..][..width]);
                match step {
                    Step::Number(number) => new[0] = number,
                    Step::Parameter(lane) => (new[0], new[1 + lane]) = (point[self.parameters[lane]], Residue::ONE),
                    Step::Time if order == 0 => new[0] = self.start.unwrap_or_else(|| Residue::random(random)),
                    Step::Time => new[0] = Residue::of(f64::from(order == 1)),
                    Step::Input => new[0] = Residue::random(random),
                    Step::State { initial, .. } if order == 0 => new.copy_from_slice(of(initial)),
                    Step::State { rate, .. } => {
                        new.iter_mut().zip(&last[rate * width..]).for_each(|(new, &rate)| *new = integrating * rate);
                    }
                    Step::Add(a, b) => (0..width).for_each(|lane| new[lane] = of(a)[lane] + of(b)[lane]),
                    Step::Subtract(a, b) => (0..width).for_each(|lane| new[lane] = of(a)[lane] - of(b)[lane]),
                    Step::Multiply(constant, other) | Step::Multiply(other, constant) if !self.steps[constant].1 => {
                        effort += convolve(new, &series[constant], of(other), 0, Residue::ONE);
                    }
                    Step::Multiply(a, b) => effort += convolve(new, &series[a], &series[b], order, Residue::ONE),
                    Step::Divide(a, b) => {
                        new.copy_from_slice(of(a));
                        effort += convolve(new, &series[index], &series[b], order, -Residue::ONE);
                        let divisor = &series[b][..width];
                        if order == 0 {
                            inverses[index] = divisor[0].inverse()?;
                        }
                        new[0] = new[0] * inverses[index];
                        (1..width).for_each(|lane| new[lane] = (new[lane] - new[0] * divisor[lane]) * inverses[index]);
                    }
                }
                if is_kept[index] {
                    series[index].extend_from_slice(new);
                }
            }
            for term in self.outputs.iter().map(|&output| &now[output * width..][..width]) {
                if own.add(term[1..].to_vec()).is_none() {
                    let mut gradient = vec![Residue::ZERO; point.len()];
                    self.parameters.iter().zip(&term[1..]).for_each(|(&index, &entry)| gradient[index] = entry);
                    span.add(gradient);
                    last_gain = order;
                }
            }
            let is_full = own.rank() == self.parameters.len() || span.rank() == point.len();
            if is_full || order >= last_gain + self.patience || cancel.is_requested() {
                break;
            }
        }
        Some(effort)
    }
}

/// Adds one coefficient of a product, as far as both series go, and returns the work done.
#[inline]
fn convolve(sum: &mut [Residue], left: &[Residue], right: &[Residue], order: usize, sign: Residue) -> usize {
    let width = sum.len();
    let orders = (order + 1).saturating_sub(right.len() / width)..(left.len() / width).min(order + 1);
    for (a, b) in orders.clone().map(|own| (&left[own * width..][..width], &right[(order - own) * width..][..width])) {
        let (first, second) = (sign * a[0], sign * b[0]);
        sum[0] = sum[0] + first * b[0];
        (1..sum.len()).for_each(|lane| sum[lane] = sum[lane] + first * b[lane] + second * a[lane]);
    }
    (1 + orders.len()) * sum.len()
}
