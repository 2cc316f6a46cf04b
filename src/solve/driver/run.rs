//! Carries a solution from its initial values past every request.

use super::accumulation::Recurrence;
use super::events::{Queue, Side};
use super::state::roundoff;
use super::{Body, Driver};
use crate::solve::engine::{Engine, Failure, Job};
use crate::solve::step::{Impasse, Integrator, LinearSolver};
use crate::work::significant;

const MOST_STEPS: usize = 1_000_000;
/// So many samples of the signals cost about as much as a step.
const SAMPLES_IN_A_STEP: usize = 16;
/// After an event on the states, each step is at most this many times the time since.
const GROWTH_AFTER_AN_EVENT: f64 = 30.0;

impl<B: Body, S: Integrator<B> + Send> Engine for Driver<B, S> {
    fn solve(&mut self, job: &Job, answers: &mut [f64]) -> Result<usize, Failure> {
        self.effort = 0;
        self.body.accept(job)?;
        // When a condition comes round again, another evaluation has begun.
        if self.equilibria.iter().any(|known| known.finder == std::ptr::from_ref(job.condition).addr()) {
            self.equilibria.clear();
        }
        let sizes = job.condition.lanes.iter().map(|&(parameter, least)| job.values[parameter].abs().max(least));
        self.scales.reset(job.model.states.len(), B::DEPTH, job.width, job.tolerance, sizes);
        self.scales.may_leap = self.protocol.may_leap;
        loop {
            let mut outcome = self.run(job, answers);
            if outcome.is_ok() && !self.scales.attempt.knows_sizes && self.scales.revise() {
                self.scales.attempt.knows_sizes = true;
                continue;
            }
            if outcome.is_ok() && !self.doubts.is_empty() {
                let harm = (job.harm)(job, answers, &self.doubts);
                outcome = self.scales.attempt.weigh(harm).map_err(|_| self.stuck(job));
            }
            let is_stuck = std::mem::take(&mut self.is_stuck);
            if !(matches!(outcome, Err(Failure::Undefined(_))) && self.scales.try_again(is_stuck)) {
                return outcome.map(|()| self.effort);
            }
        }
    }

    fn steps(&self) -> [usize; 2] {
        self.tally
    }
}

impl<B: Body, S: Integrator<B>> Driver<B, S> {
    fn run(&mut self, job: &Job, answers: &mut [f64]) -> Result<(), Failure> {
        self.begin(job)?;
        self.forget_stretches();
        let start = self.t;
        let finite = job.requests.partition_point(|request| request.time < f64::INFINITY);
        let ends_steady = finite < job.requests.len();
        let horizon = job.requests[..finite].last().map_or(start, |request| request.time.max(start));
        let known_until = if ends_steady { f64::INFINITY } else { horizon };
        let imposed = self.imposed_states(job, known_until)?;
        self.open_past(job)?;
        self.peaks.reset(&self.protocol.peaks, job)?;
        self.answer_until(job, answers, start - roundoff(start), false);
        self.schedule.fill(&self.protocol, job, self.body.frame(), &imposed, known_until)?;
        self.cross_start(job, true)?;
        self.advance(job, answers, horizon)?;
        if ends_steady {
            self.settle(job, answers)?;
            self.answer_until(job, answers, f64::INFINITY, false);
        }
        Ok(())
    }

    /// Sets the initial values, and pre-equilibrates if the model says so.
    fn begin(&mut self, job: &Job) -> Result<(), Failure> {
        self.protocol.load(job, self.body.frame());
        let start = self.body.frame().start[0];
        if !start.is_finite() {
            return Err(Failure::Undefined("the start time is not a finite number".to_owned()));
        }
        (self.origin, self.t, self.steps, self.budget, self.events) = (start, start, 0, MOST_STEPS, 0);
        self.schedule.clear();
        self.infusions.clear();
        self.peaks.all.clear();
        self.queue = Queue::new(&self.protocol.whens);
        self.y.resize(self.body.algebra().states() * job.width, 0.0);
        let settles = self.body.frame().run(&self.protocol.settles)[0] != 0.0;
        self.protocol.begin_phase(self.body.frame(), settles);
        self.body.prepare();
        self.body.initial(&mut self.y);
        self.check_states(job, "the initial value of")?;
        if settles {
            let equilibrium = self.equilibrate(job)?;
            if !self.scales.attempt.knows_sizes {
                self.scales.adopt(&self.equilibria[equilibrium].scales);
            }
            self.protocol.begin_phase(self.body.frame(), false);
            self.body.prepare();
            self.hold_switches(roundoff(start));
            self.body.assign(None, start, &mut self.y, &[]);
            self.check_states(job, "after settling, the value of")?;
        }
        self.answered = 0;
        self.doubts.clear();
        Ok(())
    }

    /// Before a solve and after its pre-equilibration, which another solve may have done in its place.
    pub(super) fn forget_stretches(&mut self) {
        self.stepper.begin();
        self.recurrences.clear();
        self.recurrences.resize(self.protocol.whens.len(), Recurrence::default());
        self.cut_short = None;
    }

    pub(super) fn check_states(&self, job: &Job, what: &str) -> Result<(), Failure> {
        let states = &job.model.states;
        let Some(index) = self.y.iter().step_by(job.width).position(|value| !value.is_finite()) else { return Ok(()) };
        Err(Failure::Undefined(format!("{what} `{}` is not a finite number", states[index % states.len()].name)))
    }

    /// Goes on to `horizon`, and through the breaks there.
    pub(super) fn advance(&mut self, job: &Job, answers: &mut [f64], horizon: f64) -> Result<(), Failure> {
        loop {
            self.answer_between_events(job, answers)?;
            self.cross(job, Side::At)?;
            self.answer_until(job, answers, self.now(), false);
            if self.lingers() {
                self.cross(job, Side::After)?;
            }
            if self.now() >= horizon {
                return Ok(());
            }
            let stop = self.next_stop(horizon);
            self.stretch(job, answers, stop)?;
        }
    }

    pub(super) fn next_stop(&mut self, horizon: f64) -> f64 {
        let (frame, known) = (self.body.frame(), horizon.min(self.queue.next_time()).min(self.schedule.next_time()));
        if frame.frozen.is_some() {
            return known;
        }
        frame.set_time(self.t);
        let switches = self.protocol.switches.iter().zip(&self.pieces);
        switches.fold(known, |stop, (switch, &piece)| switch.next_stop(frame, piece, stop))
    }

    /// Integrates to `stop`, or to a switch that could not be foreseen.
    fn stretch(&mut self, job: &Job, answers: &mut [f64], stop: f64) -> Result<(), Failure> {
        let (may_spike, mut missed) = (self.may_spike(), f64::NEG_INFINITY);
        self.restart(stop);
        let (may_cross, begun) = (!self.protocol.is_clockwork(), self.t);
        let (shortest, cut_short) = ((1e3 * roundoff(begun)).max(1e-15 * (stop - begun)), self.cut_short.take());
        let is_driven = self.protocol.signals.count() > 0 && self.body.frame().frozen.is_none();
        self.stops.restart(cut_short.map_or(f64::INFINITY, |length| (2.0 * length).max(1e-3 * (stop - begun))));
        while self.t < stop {
            self.steps += 1;
            if job.cancel.is_requested() {
                return Err(Failure::Cancelled);
            }
            if self.steps > self.budget {
                let at = significant(self.t, 6);
                return Err(Failure::Undefined(format!("the solver gave up at t = {at}, after {MOST_STEPS} steps")));
            }
            let mut wanted = job.requests.get(self.answered).map_or(f64::INFINITY, |request| request.time);
            if !self.peaks.all.is_empty() {
                wanted =
                    wanted.min(self.t + (0.25 * (self.t - begun)).clamp(1e-6 * (stop - begun), (stop - begun) / 32.0));
            }
            let mut limit = if is_driven { self.next_pulse(begun, stop) } else { stop };
            if cut_short.is_some() {
                // A state starts on its threshold, and may be back there sooner than any look within a long step.
                let reach = (GROWTH_AFTER_AN_EVENT * (self.t - begun)).max(shortest);
                limit = if self.t + 2.0 * reach < limit { self.t + reach } else { limit };
            }
            limit = if self.t < missed { limit.min(missed) } else { limit };
            let Ok(end) = self.stepper.step(&mut self.body, &mut self.scales, limit, wanted) else {
                return Err(self.stuck(job));
            };
            self.effort += self.stepper.cost();
            self.stepper.is_implicit().into_iter().for_each(|is_implicit| self.tally[usize::from(is_implicit)] += 1);
            let crossing = if may_cross { self.find_crossing(end) } else { None };
            if (may_spike || self.scales.has_negative_state)
                && let Some(spike) = self.find_spike(job, crossing.unwrap_or(end))
            {
                // The step is taken again up to the spike, where error control will see it.
                self.stepper.interpolate(self.t, &mut self.y);
                self.restart(stop);
                missed = spike;
                continue;
            }
            if may_cross && crossing.is_none() {
                self.check_sunk_switches(end)?;
            }
            let end = crossing.unwrap_or(end);
            self.find_crests(end);
            let last = crossing.unwrap_or(stop);
            self.answer_until(job, answers, end.min(last - roundoff(last)), true);
            self.t = end;
            if end >= last {
                self.cut_short = crossing.map(|end| end - begun);
                break;
            }
        }
        self.stepper.interpolate(self.t, &mut self.y);
        if may_cross {
            self.check_thresholds(job)?;
        }
        self.check_states(job, "the solution for")
    }

    fn restart(&mut self, stop: f64) {
        self.stepper.restart(&mut self.body, &mut self.scales, self.t, &self.y, stop);
        self.spike_search.restart();
    }

    /// The next time at which a step must end so as not to leap over a pulse.
    fn next_pulse(&mut self, begun: f64, stop: f64) -> f64 {
        if let Some(next) = self.stops.after(self.t) {
            return next;
        }
        if self.t > begun {
            self.stepper.interpolate(self.t, &mut self.y);
        }
        let frame = self.body.frame_at(self.t, &self.y);
        self.steps += self.stops.look_ahead(&self.protocol.signals, frame, stop) / SAMPLES_IN_A_STEP;
        self.stops.after(self.t).unwrap_or(stop)
    }

    pub(super) fn stuck(&mut self, job: &Job) -> Failure {
        self.is_stuck = true;
        let cause = match self.scales.attempt.impasse {
            Some(Impasse::Revival) => {
                "states that can grow back have fallen too low to be told from rounding error".to_owned()
            }
            Some(Impasse::Reading) => {
                let reason =
                    "a result depends on the digits of a delayed state that has fallen below 1e-90 of its peak";
                return Failure::Undefined(reason.to_owned());
            }
            Some(Impasse::Stall(state)) => format!(
                "`{}` is too close to an unstable point to tell when it leaves; make its distance from there the state",
                job.model.states[state].name
            ),
            None => self.body.explain(job, self.t, &self.y).unwrap_or_else(|| {
                "the solution grows without bound, or leaves the range where its rates are defined".to_owned()
            }),
        };
        Failure::Undefined(format!("the solver cannot go on from t = {}: {cause}", significant(self.t, 6)))
    }
}
