//! Joint distributions from samples: kernel marginals, copulas and highest-density regions.

mod archimedean;
mod bandwidth;
mod centre;
mod contour;
mod copula;
mod elliptical;
mod fit;
mod joint;
mod marginal;
mod outline;
mod ranks;
mod region;
mod search;
mod student;
mod validation;

pub use archimedean::Archimedean;
pub use centre::{geometric_median, mean, quantile, sorted, standard_deviation};
pub use copula::{Copula, Family};
pub use fit::{Candidate, Fitted, Variable, fewest_rows, fit};
pub use joint::Joint;
pub use marginal::Marginal;
pub use ranks::kendall;
pub use region::{Region, Regions};
pub use validation::{Test, Validation, validate};
