//! Requests, switches and events that read low states.

use super::switches::Motion;
use super::{Body, By, Driver};
use crate::model::{Node, Variable};
use crate::solve::engine::{Failure, Job, Quantity, Request};
use crate::solve::step::{Doubt, Harm, Integrator};
use crate::work::significant;

/// A switch may be thrown so many tolerances of the time early or late.
const ALLOWED: f64 = 100.0;

impl<B: Body, S: Integrator<B>> Driver<B, S> {
    /// Takes note if a request was answered from states without digits.
    pub(super) fn note_doubt(&mut self, job: &Job, request: &Request, t: f64) {
        let (graph, start) = (&job.model.graph, self.body.frame().start[0]);
        let mut doubt = |variable| match variable {
            Variable::State(state) => self.stepper.doubt(&mut self.body, &self.scales, t, &self.y, state),
            _ => None,
        };
        let doubt = match job.quantities[request.quantity] {
            Quantity::Value(of) if let Node::Variable(variable) = graph.node(of) => doubt(variable),
            // The whole of a late window may lie where the states have no digits, and how that moves a peak is unknown.
            Quantity::Peak { of, .. } if request.place[0] > start => {
                graph.variables(&[of]).into_iter().find_map(doubt).map(|doubt| Doubt { error: f64::INFINITY, ..doubt })
            }
            _ => None,
        };
        self.doubts.extend(doubt.map(|doubt| (request.answer, doubt)));
    }

    /// At the end of a stretch: has low states followed if their error decides when a switch is thrown.
    pub(super) fn check_thresholds(&mut self, job: &Job) -> Result<(), Failure> {
        let protocol = self.protocol.clone();
        for (index, switch) in protocol.switches.iter().enumerate().filter(|pair| pair.1.motion == Motion::WithStates) {
            for (entry, &(_, by)) in switch.formula.entries.iter().enumerate() {
                let By::State(state) = by else { continue };
                let Some(doubt) = self.stepper.doubt(&mut self.body, &self.scales, self.t, &self.y, state) else {
                    continue;
                };
                self.find_rates();
                let frame = self.body.frame();
                let shift = doubt.error * frame.run(&switch.formula.linearised)[1 + entry].abs();
                let is_slow =
                    ALLOWED * job.tolerance * (self.t - self.origin) * self.scratch.rates[state].abs() < doubt.error;
                if is_slow && switch.margin(frame, self.pieces[index]).abs() < shift {
                    self.scales.lessons.weigh(Harm::Digits).map_err(|_| self.stuck(job))?;
                }
            }
        }
        Ok(())
    }

    /// Fails if a switch would be thrown at the true values of states that are shown higher than they are.
    pub(super) fn check_sunk_switches(&mut self, t: f64) -> Result<(), Failure> {
        let truth = self.stepper.true_values(&self.y);
        if std::ptr::eq(truth, &self.y[..]) {
            return Ok(());
        }
        let kept_from_zero = |(&value, &shown): (&f64, &f64)| {
            if value == 0.0 && shown != 0.0 { f64::MIN_POSITIVE.copysign(shown) } else { value }
        };
        let (truth, frame) = (Vec::from_iter(truth.iter().zip(&self.y).map(kept_from_zero)), self.body.frame());
        frame.set(t, &truth, frame.width);
        let mut switches = self.protocol.switches.iter().zip(&self.pieces);
        let has_left =
            switches.any(|(switch, &piece)| switch.motion == Motion::WithStates && switch.has_left(frame, piece));
        if has_left { Err(too_deep("a test", t)) } else { Ok(()) }
    }

    /// Applies an event. Each value must ignore the states that are shown higher than they are, or be in proportion to them.
    pub(super) fn assign_in_proportion(&mut self, event: usize, width: usize) -> Result<(), Failure> {
        let truth = self.stepper.true_values(&self.y);
        let doubled = (!std::ptr::eq(truth, &self.y[..])).then(|| {
            let lanes = self.y.iter().zip(truth);
            let mut y = Vec::from_iter(lanes.map(|(&shown, &value)| if shown == value { shown } else { 2.0 * shown }));
            self.body.assign(Some(event), self.t, &mut y, &self.scratch.shift);
            y
        });
        self.body.assign(Some(event), self.t, &mut self.y, &self.scratch.shift);
        let is_neither = |(other, own): (&f64, &f64)| {
            [1.0, 2.0].iter().all(|factor| (other - factor * own).abs() > 1e-9 * own.abs())
        };
        let is_bent = doubled.is_some_and(|y| y.iter().zip(&self.y).step_by(width).any(is_neither));
        if is_bent { Err(too_deep("an event", self.t)) } else { Ok(()) }
    }
}

fn too_deep(what: &str, t: f64) -> Failure {
    Failure::Undefined(format!(
        "at t = {}, {what} depends on the size of a state below 1e-115 of its peak; make its logarithm the state",
        significant(t, 6)
    ))
}
