//! A model between its files and its text: SBML fills it in, and PEtab's tables amend it.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Translation;
use super::math::Math;
use crate::model::Binary;
use crate::work::{Diagnostic, Result};

/// Later than any switch, but finite, so that `t * exp(-t)` is 0.
const LATE: f64 = 1e30;

#[derive(Default)]
pub struct System {
    pub title: Option<String>,
    pub quantities: IndexMap<String, Quantity>,
    /// Those of the quantities that are species.
    pub species: FxHashSet<String>,
    pub functions: IndexMap<String, Function>,
    pub events: Vec<Event>,
    pub settling: Option<Settling>,
    /// Each observed column's family, with its arguments.
    pub observations: IndexMap<String, Math>,
    pub warnings: Vec<String>,
}

pub enum Quantity {
    /// With the clauses that follow its name.
    Estimated(String),
    /// Keeps the value that the formula has at the start.
    Constant(Math),
    /// Has no value: an error if anything reads it.
    Unset(Diagnostic),
    Column,
    /// Equals the formula at all times.
    Rule(Math),
    Reaction {
        rate: Math,
        scheme: String,
    },
    State {
        initial: Math,
        rate: Math,
    },
    /// A species in a compartment that changes in size, where the state is its amount.
    Concentration {
        amount: String,
        compartment: String,
    },
}

pub struct Function {
    pub arguments: Vec<String>,
    pub body: Math,
}

pub type Assignments = Vec<(String, Math)>;

pub struct Event {
    pub trigger: Math,
    pub assignments: Assignments,
}

/// Pre-equilibration.
#[derive(Default)]
pub struct Settling {
    /// Which rows have it, if not all do.
    pub test: Option<Math>,
    pub overrides: Assignments,
    pub resets: Assignments,
}

impl Quantity {
    /// The formula that it equals at all times, if it is a definition.
    pub fn definition(&self) -> Option<Math> {
        match self {
            Quantity::Rule(value) | Quantity::Reaction { rate: value, .. } => Some(value.clone()),
            Quantity::Concentration { amount, compartment } => {
                Some(Math::name(amount).join(Binary::Divide, Math::name(compartment)))
            }
            _ => None,
        }
    }
}

impl System {
    pub fn is_taken(&self, name: &str) -> bool {
        self.quantities.contains_key(name) || self.functions.contains_key(name) || self.observations.contains_key(name)
    }

    fn free_name(&self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while self.is_taken(&name) {
            name.push('_');
        }
        name
    }

    /// Adds a quantity under the wanted name, or else one like it that is free.
    pub fn add(&mut self, wanted: &str, quantity: Quantity) -> String {
        let name = self.free_name(wanted);
        self.quantities.insert(name.clone(), quantity);
        name
    }

    /// The assignment to a state that gives `name` that value.
    pub fn assignment(&self, name: &str, value: Math) -> (String, Math) {
        match self.quantities.get(name) {
            Some(Quantity::Concentration { amount, compartment }) => {
                (amount.clone(), value.join(Binary::Multiply, Math::name(compartment)))
            }
            _ => (name.to_owned(), value),
        }
    }

    /// The states, and the definitions that read one or the time.
    pub fn varying(&self) -> FxHashSet<String> {
        let mut readers: FxHashMap<String, Vec<&str>> = FxHashMap::default();
        let mut pending = Vec::new();
        for (name, quantity) in &self.quantities {
            let definition = quantity.definition();
            let reads_time = definition.iter().flat_map(Math::parts).any(|part| *part == Math::Time);
            if reads_time || matches!(quantity, Quantity::State { .. }) {
                pending.push(name.as_str());
            }
            for read in definition.iter().flat_map(Math::names) {
                readers.entry(read.to_owned()).or_default().push(name);
            }
        }
        let mut varying = FxHashSet::default();
        while let Some(name) = pending.pop() {
            if varying.insert(name.to_owned()) {
                pending.extend(readers.get(name).into_iter().flatten());
            }
        }
        varying
    }

    /// Makes constants read `x_0`, a constant of its own, in place of any `x` that varies.
    fn freeze_constants(&mut self) {
        let varying = self.varying();
        let mut initial_names: FxHashMap<String, String> = FxHashMap::default();
        let mut index = 0;
        // The list grows as it is walked: the new constants are frozen in their turn.
        while index < self.quantities.len() {
            if let Quantity::Constant(value) = &self.quantities[index] {
                let mut value = value.clone();
                value.replace(&mut |part| match part {
                    Math::Time => Some(Math::Number(0.0)),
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

    /// Every formula outside the functions.
    fn formulas(&self) -> Vec<&Math> {
        let mut formulas: Vec<&Math> = self.observations.values().collect();
        for quantity in self.quantities.values() {
            match quantity {
                Quantity::Constant(value) | Quantity::Rule(value) | Quantity::Reaction { rate: value, .. } => {
                    formulas.push(value);
                }
                Quantity::State { initial, rate } => formulas.extend([initial, rate]),
                _ => {}
            }
        }
        for event in &self.events {
            formulas.extend(event.assignments.iter().map(|assignment| &assignment.1).chain([&event.trigger]));
        }
        if let Some(settling) = &self.settling {
            formulas.extend(settling.overrides.iter().chain(&settling.resets).map(|assignment| &assignment.1));
        }
        formulas
    }

    /// The functions that are called, directly or by another.
    pub fn called(&self) -> IndexSet<&str> {
        let mut called: IndexSet<&str> = self.formulas().into_iter().flat_map(Math::calls).collect();
        let mut index = 0;
        while let Some(&name) = called.get_index(index) {
            called.extend(self.functions.get(name).into_iter().flat_map(|function| function.body.calls()));
            index += 1;
        }
        called
    }

    /// The language refuses pre-equilibration without states, and an override that nothing reads.
    fn drop_idle_settling(&mut self) {
        let has_states = self.quantities.values().any(|quantity| matches!(quantity, Quantity::State { .. }));
        let Some(mut settling) = self.settling.take().filter(|_| has_states) else { return };
        let mut read: FxHashSet<&str> = self.formulas().into_iter().flat_map(Math::names).collect();
        for quantity in self.quantities.values() {
            if let Quantity::Concentration { compartment, .. } = quantity {
                read.insert(compartment);
            }
        }
        settling.overrides.retain(|(name, _)| read.contains(name.as_str()));
        self.settling = Some(settling);
    }

    /// PEtab settles as time goes to infinity, while the language's clock stands still before the start.
    /// So rates that read the time get a clock of their own.
    fn settle_late(&mut self) {
        let Some(mut settling) = self.settling.take() else { return };
        let varying = self.varying();
        let clock = self.free_name("time");
        let mut is_read = false;
        for index in 0..self.quantities.len() {
            if let Quantity::Rule(value)
            | Quantity::Reaction { rate: value, .. }
            | Quantity::State { rate: value, .. } = &mut self.quantities[index]
            {
                is_read |= value.parts().any(|part| *part == Math::Time);
                value.replace(&mut |part| (*part == Math::Time).then(|| Math::name(&clock)));
            }
        }
        if is_read {
            self.add(&clock, Quantity::Rule(Math::Time));
            settling.overrides.push((clock, Math::Number(LATE)));
            // As constants, initial values keep reading the start time.
            for index in 0..self.quantities.len() {
                if let Some((name, Quantity::State { initial, .. })) = self.quantities.get_index(index)
                    && initial.names().any(|read| varying.contains(read))
                {
                    self.name_initial(&name.clone());
                }
            }
        }
        self.settling = Some(settling);
    }

    pub fn translate(mut self) -> Result<Translation> {
        self.settle_late();
        self.freeze_constants();
        self.drop_idle_settling();
        if self.settling.is_some() && !self.events.is_empty() {
            self.warnings.push("the model's events do not fire during pre-equilibration".to_owned());
        }
        for name in self.formulas().into_iter().flat_map(Math::names) {
            if let Some(Quantity::Unset(fault)) = self.quantities.get(name) {
                return Err(fault.clone().into());
            }
        }
        Ok(Translation { text: self.text(), warnings: self.warnings })
    }
}
