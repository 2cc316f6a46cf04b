//! Confidence bands for a prediction, and prediction intervals for new data.

mod band;
mod bands;
mod draws;
mod extremes;
mod forecast;
mod landmarks;
mod linearised;
mod new_data;
mod shared_points;
mod stretch;
mod subjects;

pub use band::{Band, Method, Options};
pub use bands::{Prediction, predict};
pub use draws::{central_bands, quantile_bands};
pub use forecast::{Sites, Target, Targets};
pub use linearised::Linearised;
pub use subjects::{own_bands, population_bands};
