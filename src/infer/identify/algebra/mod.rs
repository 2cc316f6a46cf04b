//! Arithmetic that works alike on floating-point numbers and on exact residues.

mod groebner;
mod polynomial;
mod scalar;
mod span;

pub use groebner::{Ideal, MOST_VARIABLES};
pub use polynomial::{Polynomial, product, sum};
pub use scalar::{Residue, Scalar, Values, fraction, is_short, rounded};
pub use span::{Span, largest};
