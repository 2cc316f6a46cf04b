//! The kinds of start, and the order in which they take turns.

use super::hops::Hop;

/// The starts before the first hop.
const BEFORE_HOPS: usize = 16;

/// Where a start comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StartKind {
    /// The user's values.
    First,
    /// The best end so far, whose search goes on.
    Resumed,
    /// Within a decade of the user's values.
    Near,
    /// Across the bounds, or the likely magnitudes.
    Anywhere,
    /// In the middle of those.
    Central,
    /// The best of several draws.
    Screened,
    Hop(Hop),
}

impl StartKind {
    /// Of the start with that number. After the first few, every other one hops.
    pub fn of(number: usize, has_leaders: bool) -> StartKind {
        use Hop::{Redraw, Revive, Sloppy};
        use StartKind::{Anywhere, Central, Near, Screened};
        const FRESH: [StartKind; 4] = [Anywhere, Screened, Near, Central];
        const HOPS: [Hop; 8] = [Sloppy, Redraw, Sloppy, Revive, Sloppy, Sloppy, Redraw, Sloppy];
        match number {
            0 => StartKind::First,
            _ if number < BEFORE_HOPS || !has_leaders => FRESH[number % FRESH.len()],
            _ if number.is_multiple_of(2) => StartKind::Hop(HOPS[number / 2 % HOPS.len()]),
            _ => FRESH[number / 2 % FRESH.len()],
        }
    }

    /// It owes nothing to other starts, so its reaching their optimum is fresh evidence.
    pub fn is_independent(self) -> bool {
        !matches!(self, StartKind::Resumed | StartKind::Hop(_))
    }

    /// For an ODE, it fits the early rows first.
    pub fn grows_window(self) -> bool {
        matches!(self, StartKind::Screened | StartKind::Central)
    }
}
