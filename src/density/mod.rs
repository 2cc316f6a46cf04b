//! Joint distributions from samples: kernel marginals, copulas, mixtures and highest-density regions.

mod archimedean;
mod atoms;
mod bandwidth;
mod calibration;
mod checks;
mod contour;
mod copula;
mod counts;
mod distribution;
mod elliptical;
mod em;
mod exact;
mod fit;
mod folds;
mod intervals;
mod joint;
mod marginal;
mod median;
mod mixture;
mod multivariate;
mod ranks;
mod region;
mod scale;
mod search;
mod selection;
mod significance;
mod student;
mod validation;
mod variable;

pub use checks::fewest_rows;
pub use copula::{Copula, Family};
pub use distribution::Latent;
pub use exact::Normal;
pub use fit::{Fitted, MixtureFit, fit};
pub use joint::Joint;
pub use median::geometric_median;
pub use region::{Region, Regions};
pub use scale::{Link, UNBOUNDED};
pub use significance::Test;
pub use validation::{Validation, validate};
pub use variable::{Variable, evident_bounds};
#[cfg(feature = "internals")]
pub use {archimedean::Archimedean, marginal::Marginal, ranks::kendall, scale::Scale};
