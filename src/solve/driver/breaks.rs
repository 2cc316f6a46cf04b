//! Takes a solution across the events and switches that fall on the present time.

use super::events::Side;
use super::protocol::Instants;
use super::schedule::{Action, MOST_EVENTS, load_row};
use super::state::{Lingering, Scratch, roundoff};
use super::switches::Motion;
use super::{Body, By, Driver};
use crate::numeric::add_scaled;
use crate::solve::engine::{Failure, Job};
use crate::solve::step::Integrator;
use crate::work::significant;

impl<B: Body, S: Integrator<B>> Driver<B, S> {
    /// Holds every switch as it is after a `nudge` in time, but for those that wait their turn.
    pub(super) fn hold_switches(&mut self, nudge: f64) {
        let frame = self.body.frame_at(self.t, &self.y);
        self.pieces.resize(self.protocol.switches.len(), 0.0);
        for (index, (switch, piece)) in self.protocol.switches.iter().zip(&mut self.pieces).enumerate() {
            if !self.scratch.waiting.contains(&index) {
                *piece = match self.scratch.lingering.iter().find(|lingering| lingering.switch == index) {
                    Some(&Lingering { piece, margin, .. }) if switch.margin(frame, piece) == margin => piece,
                    _ => switch.piece(frame, nudge),
                };
                switch.hold(frame, *piece);
            }
        }
    }

    fn next_nudge(&mut self) -> f64 {
        self.body.frame().frozen.map_or(roundoff(self.t), |start| -roundoff(start))
    }

    /// Holds the switches as they are at the start, and triggers the events whose tests hold there. It is a break
    /// before which all rates are zero. Parameters can move it in the main run, but not while the system settles.
    pub(super) fn cross_start(&mut self, job: &Job, is_main: bool) -> Result<(), Failure> {
        let frame = self.body.frame_at(self.t, &self.y);
        let nudge = roundoff(frame.frozen.unwrap_or(self.t));
        self.pieces.clear();
        for (switch, &instants) in self.protocol.switches.iter().zip(&self.protocol.instants) {
            let mut piece = switch.piece(frame, -nudge);
            if instants == Instants::Always && frame.frozen.is_none() {
                piece = switch.instant(piece, switch.piece(frame, nudge));
            }
            switch.hold(frame, piece);
            self.pieces.push(piece);
        }
        self.scratch.shift.clear();
        self.scratch.shift.push(0.0);
        self.scratch.shift.extend(frame.start[1..].iter().filter(|_| is_main));
        self.scratch.shift.resize(job.width, 0.0);
        self.queue.read_tests(&self.protocol.whens, frame, &self.scratch.shift);
        self.follow_shift(-1.0);
        self.propagate(1)?;
        self.trigger(job, Side::At)
    }

    /// Handles all that is due on one side of the present time: switches and scheduled events, and then `when`
    /// events. Breaks that fall together but move apart with the parameters go one by one.
    pub(super) fn cross(&mut self, job: &Job, side: Side) -> Result<(), Failure> {
        let outcome = self.cross_in_turn(job, side);
        self.scratch.waiting.clear();
        self.scratch.lingers = !self.scratch.lingering.is_empty();
        self.scratch.lingering.clear();
        outcome
    }

    /// Whether anything is left for [`Side::After`].
    pub(super) fn lingers(&self) -> bool {
        self.scratch.lingers || self.queue.next_time() <= self.now()
    }

    fn cross_in_turn(&mut self, job: &Job, side: Side) -> Result<(), Failure> {
        self.find_waiting(job, side)?;
        let (width, now, mut has_crossed) = (job.width, self.now(), false);
        loop {
            let due = self.schedule.take_due(now);
            let Scratch { shift, waiting, shifts, .. } = &mut self.scratch;
            let next = match due {
                Some(entry) => &self.schedule.lanes[entry.shift..][..width],
                None if waiting.is_empty() => break,
                None => &shifts[waiting[0] * width..][..width],
            };
            next.clone_into(shift);
            let order = match due.map(|entry| entry.action) {
                Some(Action::Return { order, .. }) if waiting.is_empty() => order,
                _ => 1,
            };
            let first = waiting.first().copied().filter(|_| due.is_none());
            waiting.retain(|&switch| Some(switch) != first && shifts[switch * width..][..width] != shift[..]);
            self.jump(order, |driver| due.map_or(Ok(()), |entry| driver.act(job, entry.action)))?;
            has_crossed = true;
        }
        while let Some(pending) = self.next_event(job, side)? {
            self.scratch.shift.clone_from(&pending.shift);
            self.jump(1, |driver| driver.execute(job, pending))?;
            has_crossed = true;
        }
        if has_crossed {
            self.consider_peaks(true);
        }
        Ok(())
    }

    /// Takes the solution across one break, whose time moves by the shift at hand. If no state jumps, then
    /// `order` is the lowest derivative that may.
    fn jump(&mut self, order: usize, act: impl FnOnce(&mut Self) -> Result<(), Failure>) -> Result<(), Failure> {
        self.consider_peaks(false);
        if self.protocol.delays.any() {
            self.body.frame().past.approach(&self.y);
        }
        self.follow_shift(1.0);
        act(self)?;
        let nudge = self.next_nudge();
        self.hold_switches(nudge);
        self.queue.read_tests(&self.protocol.whens, self.body.frame(), &self.scratch.shift);
        self.follow_shift(-1.0);
        self.consider_peaks(false);
        self.propagate(order)
    }

    fn find_waiting(&mut self, job: &Job, side: Side) -> Result<(), Failure> {
        let (width, nudge) = (job.width, self.next_nudge());
        self.scratch.shifts.resize(self.pieces.len() * width, 0.0);
        self.body.frame_at(self.t, &self.y);
        let mut is_unforeseen = false;
        for index in 0..self.pieces.len() {
            let switch = &self.protocol.switches[index];
            let piece = switch.piece(self.body.frame(), nudge);
            if piece == self.pieces[index] || (piece.is_nan() && self.pieces[index].is_nan()) {
                continue;
            }
            if side == Side::At {
                is_unforeseen |= !switch.is_clockwork();
                let instant = switch.instant(self.pieces[index], piece);
                if instant != piece && !piece.is_nan() && self.protocol.instants[index] != Instants::Never {
                    let margin = switch.margin(self.body.frame(), instant);
                    self.scratch.lingering.push(Lingering { switch: index, piece: instant, margin });
                }
            }
            self.scratch.waiting.push(index);
            if width > 1 {
                self.find_shift(index, width);
            }
        }
        if is_unforeseen { self.count_event() } else { Ok(()) }
    }

    /// The argument of a switch stays on its threshold as the parameters move, which fixes how the time moves.
    fn find_shift(&mut self, index: usize, width: usize) {
        let switch = &self.protocol.switches[index];
        if switch.formula.entries.iter().all(|entry| entry.1 == By::Time) {
            return self.scratch.shifts[index * width..][..width].fill(0.0);
        }
        if switch.motion == Motion::WithStates {
            self.find_rates();
        }
        let (formula, frame) = (&self.protocol.switches[index].formula, self.body.frame());
        formula.total(frame, &self.y, &[], &mut self.scratch.totals);
        let speed = |(&(_, by), partial): (&(usize, By), &f64)| match by {
            By::Time => *partial,
            By::State(state) => partial * self.scratch.rates[state],
            _ => 0.0,
        };
        let speed: f64 = formula.entries.iter().zip(&frame.run(&formula.linearised)[1..]).map(speed).sum();
        let shift = &mut self.scratch.shifts[index * width..][..width];
        for (shift, total) in shift.iter_mut().zip(&self.scratch.totals) {
            *shift = Some(-total / speed).filter(|shift| shift.is_finite()).unwrap_or(0.0);
        }
        shift[0] = 0.0;
    }

    pub(super) fn find_rates(&mut self) {
        let Scratch { states, rates, .. } = &mut self.scratch;
        states.clear();
        states.extend(self.y.iter().step_by(self.body.frame().width));
        rates.resize(states.len(), 0.0);
        self.body.rates(self.t, states, rates);
    }

    /// Turns sensitivities at a fixed time into those that follow the break, or with `sign` -1 back again.
    pub(super) fn follow_shift(&mut self, sign: f64) {
        if self.scratch.shift.iter().any(|&lane| lane != 0.0) {
            self.find_rates();
            let Scratch { shift, rates, .. } = &self.scratch;
            for (row, rate) in self.y.chunks_exact_mut(shift.len()).zip(rates) {
                add_scaled(&mut row[1..], sign * rate, &shift[1..]);
            }
        }
    }

    fn consider_peaks(&mut self, is_settled: bool) {
        let now = self.now();
        for index in 0..self.peaks.all.len() {
            // A window opens on the state after all that happens at its start.
            let [from, to] = self.peaks.all[index].window;
            if (from + roundoff(from) < self.t || (is_settled && from <= now)) && self.t <= to + roundoff(to) {
                let frame = self.body.frame_at(self.t, &self.y);
                self.peaks.consider(index, &self.protocol.peaks, frame, &self.y, Some(&self.scratch.shift));
            }
        }
    }

    fn act(&mut self, job: &Job, action: Action) -> Result<(), Failure> {
        let model = job.model;
        let rows_at = |at: usize| self.schedule.lanes[at..].chunks_exact(job.width);
        match action {
            Action::Look => return Ok(()),
            Action::Return { delay, epoch, .. } => {
                let held = &mut self.body.frame().past.epochs[delay];
                *held = epoch.max(*held);
                return Ok(());
            }
            Action::Assign { event, row } => {
                row.into_iter().for_each(|row| load_row(&self.protocol, job, self.body.frame(), event, row));
                return self.assign(job, event, row);
            }
            Action::Add { event, amounts } => {
                for (&(state, _), amount) in model.events[event].assignments.iter().zip(rows_at(amounts)) {
                    let rows = self.y.chunks_exact_mut(job.width).skip(state).step_by(model.states.len());
                    rows.for_each(|row| add_scaled(row, 1.0, amount));
                }
                return Ok(());
            }
            Action::Impose { values, adds } => {
                let imposed = self.y.iter_mut().zip(&self.schedule.lanes[values..]);
                imposed.for_each(|(y, value)| *y = if adds { *y + value } else { *value });
                return Ok(());
            }
            Action::Infuse { event, rates } => self.infusions.push((event, rates)),
            Action::StopInfusing { rates } => self.infusions.retain(|running| running.1 != rates),
        }
        self.sum_infusions(job);
        Ok(())
    }

    /// Afresh each time, so that no rounding error keeps flowing after the last infusion.
    pub(super) fn sum_infusions(&mut self, job: &Job) {
        let model = job.model;
        let rows_at = |at: usize| self.schedule.lanes[at..].chunks_exact(job.width);
        let frame = self.body.frame();
        frame.inflow.fill(0.0);
        for &(event, rates) in &self.infusions {
            for (&(state, _), rate) in model.events[event].assignments.iter().zip(rows_at(rates)) {
                add_scaled(&mut frame.inflow[state * job.width..], 1.0, rate);
            }
        }
        let values = frame.values[self.protocol.settling_at + 1..].iter_mut();
        values.zip(frame.inflow.iter().step_by(job.width)).for_each(|(value, inflow)| *value = *inflow);
    }

    pub(super) fn assign(&mut self, job: &Job, event: usize, row: Option<usize>) -> Result<(), Failure> {
        self.check_assignments(job, event)?;
        self.assign_in_proportion(event, job.width)?;
        if self.check_states(job, "").is_ok() {
            return Ok(());
        }
        let place = row.map_or(String::new(), |row| format!(" ({})", job.condition.events[event].table.place(row)));
        self.check_states(job, &format!("after the event at t = {}{place},", significant(self.t, 6)))
    }

    pub(super) fn count_event(&mut self) -> Result<(), Failure> {
        self.events += 1;
        if self.events <= MOST_EVENTS {
            return Ok(());
        }
        Err(Failure::Undefined(format!(
            "there were {MOST_EVENTS} events or switches by t = {}; if a switch flips back and forth, smooth it with `tanh`",
            significant(self.t, 6)
        )))
    }
}
