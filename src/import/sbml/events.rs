use super::xml::Element;
use crate::import::math::{Math, Operator};
use crate::import::system::{Event, Quantity, System};
use crate::model::Binary;
use crate::work::Result;

impl System {
    pub(super) fn make_states_of_event_targets(&mut self, model: Element) -> Result<()> {
        for assignment in model.list("listOfEvents").flat_map(|event| event.list("listOfEventAssignments")) {
            let id = self.target(assignment, "variable")?;
            self.make_state(&id, Math::Number(0.0));
        }
        Ok(())
    }

    pub(super) fn read_events(&mut self, model: Element) -> Result<()> {
        let several = model.list("listOfEvents").nth(1).is_some();
        for event in model.list("listOfEvents") {
            if let Some(delay) = event.child("delay")
                && self.math_of(delay)?.is_some_and(|time| time != Math::Number(0.0))
            {
                return Err(delay.fault("events with a delay are not supported").into());
            }
            if let Some(priority) = event.child("priority").filter(|_| several) {
                return Err(priority.fault("event priorities are not supported").into());
            }
            self.read_event(event)?;
        }
        Ok(())
    }

    fn read_event(&mut self, event: Element) -> Result<()> {
        let Some(element) = event.child("trigger") else { return Ok(()) };
        let Some(trigger) = self.math_of(element)?.map(from_that_time_on) else { return Ok(()) };
        // A `when` fires if it holds at the start. SBML's events do so only if they ask for it.
        let guard = match element.flag("initialValue") == Some(false) || is_false_at_start(&trigger) {
            true => None,
            false => Some(self.has_turned_true(&trigger)),
        };
        let mut assignments = Vec::new();
        for assignment in event.list("listOfEventAssignments") {
            let Some(value) = self.math_of(assignment)? else { continue };
            let (state, value) = self.assignment(&assignment.id("variable")?, value);
            let value = match &guard {
                Some(guard) => Math::choice(guard.clone(), value, Math::name(&state)),
                None => value,
            };
            assignments.push((state, value));
        }
        // Two `when` lines act in turn, while the assignments of one all read the values from before.
        let reads_before = event.flag("useValuesFromTriggerTime") != Some(false);
        if let Some(twin) = self.events.iter_mut().find(|other| reads_before && other.trigger == trigger) {
            twin.assignments.retain(|earlier| assignments.iter().all(|later| later.0 != earlier.0));
            twin.assignments.extend(assignments);
        } else if !assignments.is_empty() {
            self.events.push(Event { trigger, assignments });
        }
        Ok(())
    }

    /// Tells a trigger that has just turned true from one that held from the start.
    fn has_turned_true(&mut self, trigger: &Math) -> Math {
        let later = Math::Time.join(Binary::Greater, Math::Number(0.0));
        let is_strict = |part: &Math| matches!(part, Math::Apply(Operator::Infix(Binary::Greater | Binary::Less), _));
        let reads_time = trigger.parts().any(|part| *part == Math::Time);
        if !(reads_time && trigger.parts().any(is_strict)) {
            return later;
        }
        // `t > onset` with an onset of 0 turns true without time passing.
        let name = format!("event_{}_held", self.events.len() + 1);
        later.join(Binary::Or, Math::Name(self.add(&name, Quantity::Constant(trigger.clone()))).inverted())
    }
}

/// `t == 5` and `t >= 5` turn true at the same moment, and a solver can find only the second.
fn from_that_time_on(trigger: Math) -> Math {
    match &trigger {
        Math::Apply(Operator::Infix(Binary::Equal), sides) => match sides.as_slice() {
            [Math::Time, time] | [time, Math::Time] => Math::Time.join(Binary::GreaterOrEqual, time.clone()),
            _ => trigger,
        },
        _ => trigger,
    }
}

/// Whether that is plain from comparing time with a number.
fn is_false_at_start(trigger: &Math) -> bool {
    let at_start = |operand: &Math| match operand {
        Math::Time => Some(0.0),
        Math::Number(number) => Some(*number),
        _ => None,
    };
    match trigger {
        Math::Apply(Operator::Infix(Binary::And), tests) => tests.iter().any(is_false_at_start),
        Math::Apply(Operator::Infix(operator), operands) if operator.is_comparison() => {
            at_start(&operands[0]).zip(at_start(&operands[1])).is_some_and(|(a, b)| operator.apply(a, b) == 0.0)
        }
        _ => false,
    }
}
