//! Profile likelihood: how far a quantity can move before the fit, with all else re-optimised, gets worse.
//!
//! The profile of `ψ(θ)` is `D(v) = 2 (min { cost(θ) : ψ(θ) = v } - min cost)`, and its confidence interval is the set
//! of `v` with `D(v) ≤ threshold`. From the inside out: `constrained` finds `D` at one value, `continuation` follows one
//! valley, `crossing` finds its end, `side` looks for lower valleys with `rivals` and a `survey`, `lifting` asks whether
//! a bound made the end, `summary` reads off the intervals, and `trace` runs all sides as tasks.

mod constrained;
mod continuation;
mod crossing;
mod holds;
mod lattice;
mod lifting;
mod path;
mod places;
mod point;
mod request;
mod rivals;
mod side;
mod summary;
mod survey;
mod trace;

pub use constrained::ConstrainedFit;
pub use lattice::{Lattice, Node};
pub use path::{Ending, Sample, between};
pub use point::{Point, least_deviance};
pub use request::{Detail, ProfileRequest};
pub use summary::{Interval, Limit, Profile, Verdict};
pub use survey::Survey;
pub use trace::{outline, parameter_profiles, profiles};
