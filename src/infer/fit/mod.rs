//! Maximum-likelihood estimates, and how far they can be trusted.
//!
//! [`Search::estimate`] is the way in. `multistart` runs rounds of rough searches (`explore`) from `starts` until
//! `stopping` is satisfied, and `conclusion` finishes the best of them. `population` does the same for random effects.
//! `uncertainty` gives the standard errors, and `threshold` the deviance at which intervals end.

mod candidates;
mod carry_over;
mod checks;
mod conclusion;
mod cox_reid;
mod curves;
mod designs;
mod draw;
mod estimates;
mod explore;
mod hops;
mod incidental;
mod information;
mod local;
mod multistart;
mod optimum;
mod population;
mod projection;
mod race;
mod saddle;
mod satterthwaite;
mod search;
mod spacing;
mod start_kind;
mod starts;
mod stopping;
mod threshold;
mod ties;
mod uncertainty;

pub use checks::residual_warnings;
pub use conclusion::Found;
pub use cox_reid::NUDGE;
pub use designs::Designs;
pub use estimates::{Estimate, Role};
pub use information::Information;
pub use local::{Method, polish};
pub use multistart::Search;
pub use optimum::{Fit, Optimum, include};
pub use population::Variation;
pub use starts::frequency_range;
pub use stopping::MultistartOptions;
pub use threshold::{Reference, Threshold};
pub use uncertainty::Uncertainty;
