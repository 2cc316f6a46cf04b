use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::model::NodeId;
use crate::model::syntax::Statement;

/// What the names mean, kept so that more expressions can be read later.
#[derive(Debug, Clone, Default)]
pub struct Scope {
    pub statements: Arc<Vec<Statement>>,
    pub meanings: FxHashMap<String, Meaning>,
    /// Definitions already lowered, by statement and by whether the overrides of `start steady` applied.
    pub lowered: FxHashMap<(usize, bool), NodeId>,
    /// What each random effect's name stands for.
    pub effects: Vec<NodeId>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Meaning {
    Parameter(usize),
    Effect(usize),
    State(usize),
    Input(usize),
    Coordinate(usize),
    /// A constant or a definition, by its statement.
    Definition(usize),
    Function(usize),
    /// Its statement has a fault of its own.
    Broken,
}
