//! Maximum-likelihood estimates, and how far they can be trusted.

mod candidates;
mod checks;
mod conclusion;
mod curves;
mod designs;
mod draw;
mod estimates;
mod explore;
mod hops;
mod incidental;
mod information;
mod kind;
mod local;
mod multistart;
mod optimum;
mod projection;
mod race;
mod saddle;
mod starts;
mod stopping;
mod threshold;
mod ties;
mod uncertainty;

pub use checks::residual_warnings;
pub use conclusion::{Alias, Found};
pub use designs::Designs;
pub use estimates::{Estimate, Estimates, Role};
pub use information::Information;
pub use local::{Method, polish};
pub use multistart::Search;
pub use optimum::{Fit, Optimum, include};
pub use stopping::MultistartOptions;
pub use threshold::{Reference, Threshold};
pub use uncertainty::{NUDGE, Uncertainty};
