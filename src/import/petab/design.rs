//! What is done to the model for each measurement, which is where the two versions differ most.

use super::columns::Draft;
use super::tsv::{ById, Row};
use crate::import::math::identifier;
use crate::import::system::Quantity;
use crate::work::Result;

pub trait Design {
    /// For each measurement, the number of its experiment.
    fn index(&self) -> &[usize];

    /// For each experiment.
    fn labels(&self) -> Vec<String>;

    /// The ids that change after a run has begun.
    fn changed(&self) -> Vec<String> {
        Vec::new()
    }

    fn targets(&self) -> Result<Vec<Target<'_>>>;

    /// Called once the targets have been admitted.
    fn apply(&self, draft: &mut Draft) -> Result<()>;
}

/// An id that a condition sets, and the cell that names it.
pub struct Target<'a> {
    pub id: &'a str,
    pub row: Row<'a>,
    pub column: &'a str,
}

impl Target<'_> {
    /// Checks that conditions may set it, and notes that they do.
    pub fn admit(&self, draft: &mut Draft, parameters: &ById, observables: &ById) -> Result<()> {
        let fault = |message: &str| self.row.fault(self.column, format!("`{}` {message}", self.id));
        let (id, quantities) =
            (identifier(self.id).ok_or_else(|| fault("is not a valid id"))?, &mut draft.system.quantities);
        if parameters.contains_key(self.id) {
            return Err(fault("is set both here and in the parameter table").into());
        }
        match quantities.get(&id) {
            Some(Quantity::Rule(_) | Quantity::Reaction { .. }) => {
                return Err(fault("is defined by a rule or a reaction, so a condition cannot set it").into());
            }
            Some(_) => {}
            None if observables.values().any(|row| mentions(*row, self.id)) => {
                quantities.insert(id.clone(), Quantity::Unset(fault("has no value in some condition")));
            }
            None => {
                let fault = fault("is no parameter, species or compartment of the model");
                return Err(fault.suggest(self.id, quantities.keys().map(String::as_str)).into());
            }
        }
        draft.conditioned.insert(id);
        Ok(())
    }
}

/// An observable's formulas may bring in a parameter that the model lacks.
fn mentions(observable: Row, id: &str) -> bool {
    let formulas = ["observableFormula", "noiseFormula"].into_iter().filter_map(|column| observable.get(column));
    formulas.flat_map(|formula| formula.split(|c: char| c != '_' && !c.is_alphanumeric())).any(|word| word == id)
}
