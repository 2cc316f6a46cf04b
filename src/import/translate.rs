//! The last steps from a system to model text, for what SBML and the language mean differently.

use rustc_hash::{FxHashMap, FxHashSet};

use super::math::{Math, Operator};
use super::system::{Quantity, System};
use crate::model::Binary;
use crate::work::Result;

/// Model text, and what its reader should know about how it was made.
#[derive(Debug, Clone)]
pub struct Translation {
    pub text: String,
    pub warnings: Vec<String>,
}

impl System {
    pub fn translate(mut self) -> Result<Translation> {
        self.spell_out_delays()?;
        self.freeze_constants();
        self.drop_idle_triggered();
        self.complete_settling();
        for name in self.formulas().into_iter().flat_map(Math::names) {
            if let Some(Quantity::Unset(fault)) = self.quantities.get(name) {
                return Err(fault.clone().into());
            }
        }
        Ok(Translation { text: self.text(), warnings: self.warnings })
    }

    /// The time that initial assignments read: pre-equilibration starts at 0, whenever the run itself does.
    fn initial_time(&self) -> Math {
        match (self.start.clone(), self.settling.as_ref().map(|settling| &settling.test)) {
            (None, _) | (_, Some(None)) => Math::Number(0.0),
            (Some(start), None) => start,
            (Some(start), Some(Some(settles))) => settles.clone().inverted().join(Binary::Multiply, start),
        }
    }

    /// Makes constants read `x_0`, a constant of its own, in place of any `x` that varies.
    fn freeze_constants(&mut self) {
        let (varying, time) = (self.varying(), self.initial_time());
        let mut initial_names: FxHashMap<String, String> = FxHashMap::default();
        // An initial value in the language reads the run's start time, and cannot look back.
        let looks_back = self.called().contains("value");
        if looks_back || (self.start.is_some() && self.settling.is_some()) {
            for name in Vec::from_iter(self.quantities.keys().cloned()) {
                if matches!(&self.quantities[&name], Quantity::State { initial, .. } if varies(initial, &varying)) {
                    initial_names.insert(name.clone(), self.name_initial(&name));
                }
            }
        }
        let mut index = 0;
        // The list grows as it is walked: the new constants are frozen in their turn.
        while index < self.quantities.len() {
            if let Quantity::Constant(value) = &self.quantities[index] {
                let mut value = value.clone();
                value.replace(&mut |part| match part {
                    Math::Time => Some(time.clone()),
                    Math::Name(name) if varying.contains(name) => {
                        Some(Math::name(initial_names.entry(name.clone()).or_insert_with(|| self.name_initial(name))))
                    }
                    _ => None,
                });
                self.quantities[index] = Quantity::Constant(value);
            }
            index += 1;
        }
    }

    fn name_initial(&mut self, name: &str) -> String {
        let constant = self.add(&format!("{name}_0"), Quantity::Column);
        let value = match &mut self.quantities[name] {
            Quantity::State { initial, .. } => std::mem::replace(initial, Math::name(&constant)),
            other => other.definition().unwrap_or(Math::name(name)),
        };
        self.quantities[&constant] = Quantity::Constant(value);
        constant
    }

    /// What does not vary is the same when an event is triggered and when it is executed.
    fn drop_idle_triggered(&mut self) {
        let varying = self.varying();
        self.replace(&mut |part| match part {
            Math::Apply(Operator::Call(name), of) if name == "triggered" && !varies(&of[0], &varying) => {
                Some(of[0].clone())
            }
            _ => None,
        });
    }

    /// The language refuses pre-equilibration without states, and an override that nothing reads.
    fn complete_settling(&mut self) {
        let has_states = self.quantities.values().any(|quantity| matches!(quantity, Quantity::State { .. }));
        let Some(mut settling) = self.settling.take().filter(|_| has_states) else { return };
        let mut read: FxHashSet<&str> = self.formulas().into_iter().flat_map(Math::names).collect();
        for quantity in self.quantities.values() {
            if let Quantity::Concentration { compartment, .. } = quantity {
                read.insert(compartment);
            }
        }
        settling.overrides.retain(|(name, _)| read.contains(name.as_str()));
        // PEtab settles as time goes to infinity, with all events. By default the language's clock stands still.
        settling.has_clock = !self.events.is_empty() || self.formulas().into_iter().any(Math::reads_time);
        self.settling = Some(settling);
    }
}

fn varies(math: &Math, varying: &FxHashSet<String>) -> bool {
    math.reads_time() || math.names().any(|name| varying.contains(name))
}
