//! Noise families, and the likelihood of a model on a table.

mod density;
mod noise;
pub mod special;
mod tails;

pub use density::{Derivatives, Order};
pub use noise::{Noise, Unfit};
