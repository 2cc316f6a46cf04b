//! The typed results that cells hand to each other and to the workbench.

use serde::{Deserialize, Serialize};

use super::data::excluded::Origins;
use crate::density::Joint;
use crate::infer::fit::Search;
use crate::infer::groups::GroupFit;
use crate::infer::held::HeldDirections;
use crate::infer::likelihood::Setup;
use crate::infer::profile::Verdict;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[expect(clippy::large_enum_variant, reason = "a cell has one value, and nothing moves it often")]
pub enum Value {
    #[default]
    Nothing,
    Data(Origins),
    /// Model text, with any overlay applied.
    Model(String),
    Fit(Fitted),
    Profile(Profiled),
    Copula(Joint),
    /// The draws are in the table.
    Sample {
        /// The id of the fit.
        fit: String,
    },
}

impl Value {
    /// That of a model, or of the model that was fitted.
    pub fn model_text(&self) -> Option<&str> {
        match self {
            Value::Model(text) => Some(text),
            Value::Fit(fitted) => Some(&fitted.recipe.model),
            _ => None,
        }
    }
}

/// What is fitted to what.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Recipe {
    /// Model text.
    pub model: String,
    /// The cell that holds the table.
    pub data: String,
    pub by: Vec<String>,
    pub setup: Setup,
    pub search: Search,
    /// If the model comes from an approximate reduction.
    pub held: Option<HeldDirections>,
    /// If it comes from an exact one.
    pub flat: Option<HeldDirections>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fitted {
    pub recipe: Recipe,
    /// In order of first appearance; a single one without `by`.
    pub groups: Vec<GroupFit>,
    /// The text that a reduced model was made from.
    pub reduced_from: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Profiled {
    /// The id of the fit.
    pub fit: String,
    /// Of each quantity of a fit without `by`.
    pub verdicts: Vec<Verdict>,
}
