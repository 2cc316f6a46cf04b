//! Matrices, distributions, order statistics and roots, each written once.

mod arrow;
mod cholesky;
mod directions;
mod distributions;
mod roots;
mod shape;
mod soft_logit;
mod statistics;
mod vector;

pub use arrow::Arrow;
pub use cholesky::Cholesky;
pub use directions::{Directions, nonzero};
pub use distributions::*;
pub use roots::{bisect, invert};
pub use shape::Shape;
pub use soft_logit::{Jacobian, SoftLogit};
pub use statistics::{
    distinct, doubled_ranks, log_sum_exp, mean, min_max, ordered, quantile, sorted, standard_deviation,
};
pub use vector::{add_scaled, difference, dot, project_out, replaced};
