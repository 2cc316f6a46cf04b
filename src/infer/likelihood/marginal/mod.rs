//! The likelihood of a model with random effects, which are integrated out.
//!
//! Rows form a tree for each subject, with a unit for each level of the effects' columns. A unit's effects are
//! `η = μ + C u` on their normal scale, where `u` is standard normal. Given those of the units above it, a unit is
//! independent of its siblings, so both the search for the mode and the quadrature recurse through the tree.

mod conditional;
mod draws;
mod hierarchy;
mod individuals;
mod jumps;
mod laplace;
mod law;
mod likelihood;
mod mode;
mod population;
mod quadrature;
mod residuals;
mod rules;
mod scan;
mod subject;
mod sums;

pub use hierarchy::split;
pub use individuals::{Individuals, Level};
pub use likelihood::{Integration, MarginalLikelihood};
pub use population::{Population, RandomEffects, law_readouts};
pub use rules::MOST_FOR_PRODUCTS;
