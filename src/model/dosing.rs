//! A `doses` line, checked.

/// Each state that the line feeds has an infusion among the model's events, which the records of that state set off.
#[derive(Debug, Clone)]
pub struct Dosing {
    pub table: String,
    /// In the order of the line, which `CMT` counts. Never empty.
    pub routes: Vec<Route>,
}

#[derive(Debug, Clone)]
pub struct Route {
    pub state: usize,
    pub event: usize,
    /// Whether the model has a `rate` line for it.
    pub has_rate: bool,
    pub has_duration: bool,
}

impl Dosing {
    /// What the events read of each record.
    pub const COLUMNS: [&str; 4] = ["TIME", "AMT", "RATE", "DUR"];

    pub fn has_event(&self, event: usize) -> bool {
        self.routes.iter().any(|route| route.event == event)
    }

    /// The event that holds the records of all routes.
    pub fn first_event(&self) -> usize {
        self.routes[0].event
    }
}
