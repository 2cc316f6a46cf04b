//! Confidence bands for a prediction, and prediction intervals for new data.
//!
//! The band of a prediction `g(θ)` at a row runs from the least to the greatest `g` over the region
//! `deviance(θ) ≤ threshold`. With one degree of freedom that is the profile-likelihood interval of `g`.
//!
//! `prediction` runs the steps: `delta_method` gives each row's threshold, `landmarks` explores the region once, `sweep`
//! goes from row to row of a `stretch`, `extremes` and its `corrector` solve for one end, `limits` says what holds it back,
//! and `new_data` adds the noise. `draws` and `subjects` take quantiles over a distribution instead.

mod band;
mod barrier;
mod corrector;
mod delta_method;
mod draws;
mod extremes;
mod forecast;
mod goal;
mod landmarks;
mod limits;
mod new_data;
mod newton;
mod prediction;
mod shared_points;
mod stretch;
mod subjects;
mod sweep;
mod valleys;

pub use band::{Band, Method, Options};
pub use draws::{central_bands, quantile_bands};
pub use forecast::{Sites, Targets};
pub use prediction::{Prediction, predict};
pub use subjects::{own_bands, population_bands};
