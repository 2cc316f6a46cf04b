//! Likelihood and all that is inferred from it.

pub mod design;
pub mod fit;
pub mod identify;
pub mod likelihood;
pub mod predict;
pub mod profile;
pub mod reparameterise;
pub mod ridge;
pub mod sample;
pub mod search;
pub mod surface;
