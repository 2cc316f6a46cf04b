//! Noise families, and the likelihood of a model on a table.
//!
//! A [`Study`] pairs a model with a table, a [`Problem`] is its likelihood on some rows, and an [`Objective`]
//! evaluates that at one position after another.

mod density;
mod exactness;
mod layout;
mod noise;
mod objective;
mod prior;
mod problem;
mod quantity;
mod rows;
mod setup;
pub mod special;
mod structure;
mod study;
mod sums;
mod tails;

pub use density::{Derivatives, Order};
pub use exactness::SPIKE;
pub use layout::Layout;
pub use noise::{Noise, Unfit};
pub use objective::Objective;
pub use problem::Problem;
pub use quantity::{Formulas, Quantity};
pub use rows::{Residual, Residuals};
pub use setup::{Setup, declared_name};
pub use study::{Study, bind};
