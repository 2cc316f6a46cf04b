//! Profile likelihood: how far a quantity can move before the fit, with all else re-optimised, gets worse.

mod constrained;
mod continuation;
mod path;
mod request;
mod rivals;
mod side;
mod summary;
mod trace;

pub use constrained::{ConstrainedFit, Point, least_deviance};
pub use path::{Ending, Sample, between};
pub use request::{Detail, ProfileRequest};
pub use summary::{Interval, Limit, Profile, Verdict};
pub use trace::{outline, parameter_profiles, profiles};
