//! Kinds of value that the settings of several cells take.

use schemars::JsonSchema;
use serde::Deserialize;

/// One name or a list of them.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a name in quotes, or a list of them")]
pub enum Names {
    One(String),
    Several(Vec<String>),
}

impl Names {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Names::One(name) => std::slice::from_ref(name),
            Names::Several(names) => names,
        }
    }
}

/// A number, or another fit's estimate: `"refit.b1"`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or a fit's estimate such as \"fit.k\"")]
pub enum Number {
    Given(f64),
    Estimate(String),
}
