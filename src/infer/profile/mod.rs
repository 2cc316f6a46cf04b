//! Profile likelihood: how far a quantity can move before the fit, with all else re-optimised, gets worse.

mod constrained;
mod continuation;
mod holds;
mod path;
mod point;
mod request;
mod rivals;
mod side;
mod summary;
mod trace;

pub use constrained::ConstrainedFit;
pub use path::{Ending, Sample, between};
pub use point::{Point, least_deviance};
pub use request::{Detail, ProfileRequest};
pub use summary::{Interval, Limit, Profile, Verdict};
pub use trace::{outline, parameter_profiles, profiles};
