//! The model language: text, checked model, expression graph, machine code.

mod check;
mod checked;
pub mod compile;
mod complement;
mod derivative;
mod dosing;
mod effects;
mod family;
mod graph;
mod library;
mod node;
mod operators;
mod print;
mod special;
pub mod syntax;
mod term;
mod text;

pub use check::FUNCTIONS;
pub use checked::*;
pub use derivative::Partials;
pub use dosing::{Dosing, Route};
pub use effects::{Correlation, Effect, Form};
pub use family::Family;
pub use graph::Graph;
pub use library::{LIBRARY, LibraryModel};
pub use node::{Coefficient, Node, NodeId, Reads, Variable};
pub use operators::{Binary, Unary};
pub use print::literal;
pub use text::{canonical, overlay, tables_named};
