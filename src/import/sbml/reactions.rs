use indexmap::IndexMap;

use super::declarations::value_of;
use super::mathml::Scope;
use super::xml::Element;
use crate::import::math::Math;
use crate::import::system::{Quantity, System};
use crate::model::Binary;
use crate::work::Result;

/// For each species, the terms of the rate at which reactions change its amount.
pub type Changes = IndexMap<String, Vec<Math>>;

/// A reaction's references to species, each with -1 for a reactant or 1 for a product.
pub fn participants(reaction: Element<'_>) -> impl Iterator<Item = (Element<'_>, f64)> {
    let reactants = reaction.list("listOfReactants").map(|reference| (reference, -1.0));
    reactants.chain(reaction.list("listOfProducts").map(|reference| (reference, 1.0)))
}

impl System {
    pub(super) fn read_reactions(&mut self, model: Element) -> Result<Changes> {
        let species = model.list("listOfSpecies").map(|species| Ok((species.id("id")?, Vec::new())));
        let mut changes: Changes = species.collect::<Result<_>>()?;
        for reaction in model.list("listOfReactions") {
            let id = reaction.id("id")?;
            let rate = self.kinetic_law(reaction, &id)?;
            let mut sides = [Vec::new(), Vec::new()];
            // A catalyst stands on both sides, and cancels.
            let mut net: IndexMap<String, f64> = IndexMap::new();
            for (reference, sign) in participants(reaction) {
                let species = self.known(reference, reference.id("species")?)?;
                let terms =
                    changes.get_mut(&species).ok_or_else(|| reference.fault(format!("`{species}` is no species")))?;
                let stoichiometry = self.stoichiometry(reference)?;
                sides[usize::from(sign > 0.0)].push(match &stoichiometry {
                    Math::Number(1.0) => species.clone(),
                    other => format!("{other} {species}"),
                });
                match stoichiometry {
                    Math::Number(number) => *net.entry(species).or_default() += sign * number,
                    formula => terms.push(term(sign, formula, &id)),
                }
            }
            for (species, number) in net.into_iter().filter(|entry| entry.1 != 0.0) {
                changes[&species].push(term(number, Math::Number(number.abs()), &id));
            }
            let scheme = format!("{} -> {}", sides[0].join(" + "), sides[1].join(" + ")).trim().to_owned();
            self.quantities[&id] = Quantity::Reaction { rate, scheme };
        }
        Ok(changes)
    }

    fn kinetic_law(&mut self, reaction: Element, id: &str) -> Result<Math> {
        let missing = || reaction.fault(format!("reaction `{id}` has no kinetic law"));
        let law = reaction.child("kineticLaw").ok_or_else(missing)?;
        let mut locals = IndexMap::new();
        for parameter in law.list("listOfParameters").chain(law.list("listOfLocalParameters")) {
            let local = parameter.id("id")?;
            let name = self.add(&format!("{id}_{local}"), value_of(parameter)?);
            locals.insert(local, name);
        }
        Ok(Scope { system: self, locals: &locals, in_function: false }.math_of(law)?.ok_or_else(missing)?)
    }

    fn stoichiometry(&self, reference: Element) -> Result<Math> {
        if let Some(formula) = reference.child("stoichiometryMath") {
            return Ok(self.math_of(formula)?.ok_or_else(|| formula.fault("this holds no formula"))?);
        }
        Ok(match reference.attribute("id") {
            Some(_) => Math::Name(reference.id("id")?),
            None => Math::Number(reference.number("stoichiometry")?.unwrap_or(1.0)),
        })
    }
}

fn term(sign: f64, size: Math, reaction: &str) -> Math {
    let term = size.join(Binary::Multiply, Math::name(reaction));
    if sign < 0.0 { term.negated() } else { term }
}
