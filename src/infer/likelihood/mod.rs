//! Noise families, and the likelihood of a model on a table.
//!
//! A [`Study`] pairs a model with a table, a [`Problem`] picks rows and free parameters from it, and a [`Likelihood`]
//! evaluates that at one position after another. The families' densities are in `density`, and the integral over random
//! effects is in `marginal`.

mod accumulator;
mod adjustment;
mod beta_binomial;
mod chain_rule;
mod data;
mod degenerate;
mod density;
mod derivatives;
mod dimensions;
mod edge;
mod explain;
mod formulas;
mod hints;
mod innovations;
mod interface;
mod layout;
mod least_squares;
mod limits;
mod marginal;
mod noise;
mod posing;
mod prior;
mod problem;
mod quantity;
mod roles;
mod rows;
mod serial;
mod setup;
mod shape;
mod special;
mod structure;
mod study;
mod subjects;
mod sums;
mod tails;
mod wrappers;

pub use adjustment::{Adjustment, Tabulated};
pub use degenerate::Degenerate;
pub use derivatives::Derivatives;
pub use formulas::{Expansion, Formulas};
pub use hints::{Pivot, Pivots, zeros};
pub use interface::{Likelihood, Statistics};
pub use layout::Layout;
pub use marginal::{Individuals, Integration, Level, law_readouts, split};
pub use noise::Noise;
pub use problem::{Expense, Problem};
pub use quantity::Quantity;
pub use roles::Role;
pub use rows::{Residual, Residuals};
pub use serial::{Timeline, correlate};
pub use setup::{Setup, declared_name};
pub use structure::centre_roots;
pub use study::{Study, bind, predictors};
