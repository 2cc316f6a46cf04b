//! SBML Levels 2 and 3 (core), as a system of differential equations.

mod declarations;
mod events;
mod mathml;
mod reactions;
mod species;
mod support;
mod xml;

use indexmap::IndexMap;

use super::math::{Math, identifier};
use super::source::Source;
use super::system::{Quantity, System};
use crate::work::Result;
use mathml::Scope;
use xml::Element;

pub fn read(source: &Source) -> Result<System> {
    let document = xml::parse(source)?;
    let model = support::supported_model(Element { node: document.root_element(), source })?;
    let mut system = System { title: model.attribute("id").and_then(identifier), ..System::default() };
    if model.list("listOfConstraints").next().is_some() {
        system.warnings.push(format!("the constraints in {} are not checked", source.name));
    }
    system.declare_all(model)?;
    let assigned = system.read_initial_assignments(model)?;
    let ruled = system.read_rules(model)?;
    let changes = system.read_reactions(model)?;
    system.make_states_of_event_targets(model)?;
    system.read_species(model, &assigned, &ruled, changes)?;
    system.read_events(model)?;
    Ok(system)
}

impl System {
    fn math_of(&self, owner: Element) -> Result<Option<Math>> {
        Scope { system: self, locals: &IndexMap::new(), in_function: false }.math_of(owner)
    }

    /// The id, if the model declares it.
    fn known(&self, element: Element, id: String) -> Result<String> {
        if self.quantities.contains_key(&id) {
            return Ok(id);
        }
        let known = self.quantities.keys().map(String::as_str);
        Err(element.fault(format!("the model declares no `{id}`")).suggest(&id, known).into())
    }

    /// The quantity that an attribute names for a change, which no assignment rule may define.
    fn target(&self, element: Element, attribute: &str) -> Result<String> {
        let id = self.known(element, element.id(attribute)?)?;
        match self.quantities[&id] {
            Quantity::Rule(_) | Quantity::Reaction { .. } => Err(element
                .fault(format!("`{id}` is defined by a rule or a reaction, so nothing can change it"))
                .into()),
            _ => Ok(id),
        }
    }

    /// Lets a constant change from its value on. A state stays as it is.
    fn make_state(&mut self, id: &str, rate: Math) {
        let initial = match &self.quantities[id] {
            Quantity::Constant(value) => value.clone(),
            Quantity::Unset(fault) => Math::Name(self.add(&format!("{id}_0"), Quantity::Unset(fault.clone()))),
            _ => return,
        };
        self.quantities[id] = Quantity::State { initial, rate };
    }
}
