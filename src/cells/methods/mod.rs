//! What ran, in sentences for the methods section of a paper.

mod fitting;
mod inference;
mod posterior;
mod sources;

pub use fitting::{fit, simulation};
pub use inference::{bootstrap, comparison, prediction, profiles, reduction, region, ridge, structure, surface};
pub use posterior::posterior;
pub use sources::cited_in;
