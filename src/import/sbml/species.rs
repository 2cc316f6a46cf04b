//! Amounts and concentrations (Level 3 Version 2 Core, sections 4.6 and 4.11.7).

use super::declarations::Ids;
use super::reactions::Changes;
use super::xml::Element;
use crate::import::math::Math;
use crate::import::system::{Quantity, System};
use crate::model::Binary;
use crate::work::{Result, listed};

impl System {
    /// `assigned` have an initial assignment, and `ruled` a rule.
    pub(super) fn read_species(&mut self, model: Element, assigned: &Ids, ruled: &Ids, changes: Changes) -> Result<()> {
        let mut points = Ids::default();
        for compartment in model.list("listOfCompartments") {
            if compartment.number("spatialDimensions")? == Some(0.0) {
                points.insert(compartment.id("id")?);
            }
        }
        let mut without_value = Vec::new();
        let mut concentrations = Vec::new();
        for (species, (id, terms)) in model.list("listOfSpecies").zip(changes) {
            let compartment = self.known(species, species.id("compartment")?)?;
            let is_amount = species.flag("hasOnlySubstanceUnits") == Some(true) || points.contains(&compartment);
            let declared = declared_value(species, is_amount, &compartment)?;
            if let Quantity::Constant(value) | Quantity::State { initial: value, .. } = &mut self.quantities[&id] {
                match declared {
                    _ if assigned.contains(&id) => {}
                    Some(declared) => *value = declared,
                    None => without_value.push(format!("`{id}`")),
                }
            }
            let rate = self.rate_of_amount(model, species, terms)?;
            if ruled.contains(&id) {
                if rate.is_some() {
                    let fault = species.fault(format!("both a rule and reactions change `{id}`"));
                    return Err(fault.hint("set `boundaryCondition=\"true\"`, if the rule should hold").into());
                }
                continue;
            }
            if let Some(rate) = rate {
                self.make_state(&id, Math::Number(0.0));
                if let Quantity::State { rate: own, .. } = &mut self.quantities[&id] {
                    *own = rate;
                }
            }
            if !is_amount {
                concentrations.push((id, compartment));
            }
        }
        let varying = self.varying();
        for (id, compartment) in concentrations {
            match &mut self.quantities[&id] {
                _ if varying.contains(&compartment) => self.hold_as_amount(&id, compartment),
                Quantity::State { rate, .. } if *rate != Math::Number(0.0) => {
                    *rate = rate.clone().join(Binary::Divide, Math::Name(compartment));
                }
                _ => {}
            }
        }
        if !without_value.is_empty() {
            let (species, file) = (listed(without_value), &model.source.name);
            self.warnings.push(format!("{file} gives no initial value for {species}; where none is set, it is 0"));
        }
        Ok(())
    }

    /// `None` if reactions do not change it.
    fn rate_of_amount(&self, model: Element, species: Element, terms: Vec<Math>) -> Result<Option<Math>> {
        let is_held = ["boundaryCondition", "constant"].iter().any(|flag| species.flag(flag) == Some(true));
        let Some(rate) = Math::chain(Binary::Add, terms).filter(|_| !is_held) else { return Ok(None) };
        Ok(Some(match [species, model].into_iter().find(|owner| owner.attribute("conversionFactor").is_some()) {
            Some(owner) => Math::Name(self.known(owner, owner.id("conversionFactor")?)?).join(Binary::Multiply, rate),
            None => rate,
        }))
    }

    /// Where a compartment changes in size, it is the amount that carries over.
    fn hold_as_amount(&mut self, id: &str, compartment: String) {
        let (initial, rate) = match &self.quantities[id] {
            Quantity::State { initial, rate } => (initial.clone(), rate.clone()),
            Quantity::Constant(value) => (value.clone(), Math::Number(0.0)),
            _ => return,
        };
        let initial = initial.join(Binary::Multiply, Math::name(&compartment));
        let amount = self.add(&format!("{id}_amount"), Quantity::State { initial, rate });
        self.quantities[id] = Quantity::Concentration { amount, compartment };
    }
}

/// The initial value among a species' attributes, in the unit that its id stands for.
fn declared_value(species: Element, is_amount: bool, compartment: &str) -> Result<Option<Math>> {
    let converted = |number: f64, operator: Binary, needed: bool| match needed && number != 0.0 {
        true => Math::Number(number).join(operator, Math::name(compartment)),
        false => Math::Number(number),
    };
    let amount = species.number("initialAmount")?.map(|amount| converted(amount, Binary::Divide, !is_amount));
    let concentration = species.number("initialConcentration")?;
    Ok(amount.or(concentration.map(|concentration| converted(concentration, Binary::Multiply, is_amount))))
}
