//! Events (Level 3 Version 2 Core, section 4.12).

use super::xml::Element;
use crate::import::math::{Math, Operator};
use crate::import::system::{Assignments, Event, System};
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
        let is_alone = model.list("listOfEvents").nth(1).is_none();
        for event in model.list("listOfEvents") {
            let Some(element) = event.child("trigger") else { continue };
            let Some(trigger) = self.math_of(element)?.map(as_test) else { continue };
            let math_in = |tag: &str| event.child(tag).map_or(Ok(None), |child| self.math_of(child));
            let (delay, priority) = (math_in("delay")?.filter(|lag| *lag != Math::Number(0.0)), math_in("priority")?);
            // Only a delay or another event can come between triggering and execution.
            let keeps_values = event.flag("useValuesFromTriggerTime") != Some(false) && !(is_alone && delay.is_none());
            let mut values = Assignments::new();
            for assignment in event.list("listOfEventAssignments") {
                let Some(value) = self.math_of(assignment)? else { continue };
                let id = assignment.id("variable")?;
                if values.iter().any(|earlier| earlier.0 == id) {
                    return Err(assignment.fault(format!("this event assigns `{id}` twice")).into());
                }
                values.push((id, if keeps_values { Math::call("triggered", vec![value]) } else { value }));
            }
            if !values.is_empty() {
                self.events.push(Event {
                    trigger,
                    delay,
                    priority,
                    sustained: element.flag("persistent") == Some(false),
                    initially: element.flag("initialValue") == Some(false),
                    assignments: self.conserving_amounts(values)?,
                });
            }
        }
        Ok(())
    }

    /// The assignments to states that give ids these values. A new concentration is one in the compartment as it
    /// was, and a compartment that changes in size keeps the amounts in it.
    fn conserving_amounts(&self, values: Assignments) -> Result<Assignments> {
        let mut assignments: Assignments = values.into_iter().map(|(id, value)| self.assignment(&id, value)).collect();
        for (species, compartment) in &self.ruled_concentrations {
            self.dilute(species, compartment, &mut assignments)?;
        }
        Ok(assignments)
    }
}

/// A number counts as true unless it is 0. Spelled as a comparison, that has a crossing for the solver to find.
fn as_test(math: Math) -> Math {
    match math {
        Math::Apply(logic @ (Operator::Not | Operator::Infix(Binary::And | Binary::Or)), operands) => {
            Math::Apply(logic, operands.into_iter().map(as_test).collect())
        }
        Math::Apply(Operator::Infix(operator), _) if operator.is_comparison() => math,
        _ => math.join(Binary::NotEqual, Math::Number(0.0)),
    }
}
