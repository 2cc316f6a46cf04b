//! Names, values, functions and rules.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::mathml::Scope;
use super::xml::Element;
use crate::import::math::{Math, function_name};
use crate::import::system::{Function, Quantity, System};
use crate::work::Result;

pub type Ids = FxHashSet<String>;

impl System {
    /// Gives every id its place first, since a formula may read what is declared below it.
    pub(super) fn declare_all(&mut self, model: Element) -> Result<()> {
        for compartment in model.list("listOfCompartments") {
            let size = compartment.number("size")?.unwrap_or(1.0);
            self.compartments.insert(compartment.id("id")?);
            self.declare(compartment, Quantity::Constant(Math::Number(size)))?;
        }
        for species in model.list("listOfSpecies") {
            self.species.insert(species.id("id")?);
            self.declare(species, Quantity::Constant(Math::Number(0.0)))?;
        }
        for parameter in model.list("listOfParameters") {
            self.declare(parameter, value_of(parameter)?)?;
        }
        for reaction in model.list("listOfReactions") {
            self.declare(reaction, Quantity::Reaction { rate: Math::Number(0.0), flows: Vec::new() })?;
            for (reference, _) in participants(reaction).filter(|found| found.0.attribute("id").is_some()) {
                let stoichiometry = reference.number("stoichiometry")?.unwrap_or(1.0);
                self.declare(reference, Quantity::Constant(Math::Number(stoichiometry)))?;
            }
        }
        self.read_functions(model)
    }

    fn new_id(&self, element: Element, id: String) -> Result<String> {
        if self.is_taken(&id) { Err(element.fault(format!("`{id}` is declared twice")).into()) } else { Ok(id) }
    }

    fn declare(&mut self, element: Element, quantity: Quantity) -> Result<()> {
        self.quantities.insert(self.new_id(element, element.id("id")?)?, quantity);
        Ok(())
    }

    fn read_functions(&mut self, model: Element) -> Result<()> {
        let mut bodies = Vec::new();
        for definition in model.list("listOfFunctionDefinitions") {
            let math = definition.child("math").map(|math| math.child("semantics").unwrap_or(math));
            let Some(lambda) = math.and_then(|math| math.child("lambda")) else { continue };
            let (variables, body): (Vec<_>, Vec<_>) = lambda.children().partition(|child| child.tag() == "bvar");
            let arguments =
                variables.into_iter().flat_map(Element::children).map(Element::inner_id).collect::<Result<_>>()?;
            bodies.push(*body.first().ok_or_else(|| lambda.fault("this function has no formula"))?);
            let id = self.new_id(definition, function_name(definition.id("id")?))?;
            self.functions.insert(id, Function { arguments, body: Math::Number(0.0) });
        }
        for (index, &body) in bodies.iter().enumerate() {
            let locals: IndexMap<_, _> =
                self.functions[index].arguments.iter().map(|a| (a.clone(), a.clone())).collect();
            self.functions[index].body = Scope { system: self, locals: &locals, in_function: true }.read(body)?;
        }
        // Only a function that was read already could be written out where it is called.
        for (function, body) in self.functions.values().zip(bodies) {
            let is_written_out = |name: &&str| self.functions.get(*name).is_some_and(Function::reads_model);
            if let Some(name) = function.body.calls().find(is_written_out) {
                let message =
                    format!("`{name}` holds time, `delay` or `rateOf`, so it must be defined before it is called");
                return Err(body.fault(message).into());
            }
        }
        Ok(())
    }

    /// Returns the ids that have one.
    pub(super) fn read_initial_assignments(&mut self, model: Element) -> Result<Ids> {
        let mut assigned = Ids::default();
        for assignment in model.list("listOfInitialAssignments") {
            let Some(value) = self.math_of(assignment)? else { continue };
            let id = self.target(assignment, "symbol")?;
            if !assigned.insert(id.clone()) {
                return Err(assignment.fault(format!("`{id}` has two initial assignments")).into());
            }
            self.quantities[&id] = Quantity::Constant(value);
        }
        Ok(assigned)
    }

    /// Returns the ids that have one.
    pub(super) fn read_rules(&mut self, model: Element) -> Result<Ids> {
        let mut ruled = Ids::default();
        for rule in model.list("listOfRules") {
            let Some(value) = self.math_of(rule)? else { continue };
            let id = self.target(rule, "variable")?;
            if !ruled.insert(id.clone()) {
                return Err(rule.fault(format!("`{id}` has two rules")).into());
            }
            match rule.tag() {
                "assignmentRule" => self.quantities[&id] = Quantity::Rule(value),
                "rateRule" => self.make_state(&id, value),
                other => return Err(rule.fault(format!("`{other}` is not a rule of SBML")).into()),
            }
        }
        Ok(ruled)
    }
}

/// A reaction's references to species, each with -1 for a reactant or 1 for a product.
pub fn participants(reaction: Element<'_>) -> impl Iterator<Item = (Element<'_>, f64)> {
    let reactants = reaction.list("listOfReactants").map(|reference| (reference, -1.0));
    reactants.chain(reaction.list("listOfProducts").map(|reference| (reference, 1.0)))
}

pub fn value_of(parameter: Element) -> Result<Quantity> {
    let id = parameter.id("id")?;
    let unset = || Quantity::Unset(parameter.fault(format!("`{id}` has no value")).hint("give it a `value`"));
    Ok(parameter.number("value")?.map_or_else(unset, |value| Quantity::Constant(Math::Number(value))))
}
