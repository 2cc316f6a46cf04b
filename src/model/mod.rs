//! The model language: text, checked model, expression graph, machine code.

mod operators;
pub mod syntax;
mod text;

pub use operators::{Binary, Unary};
pub use text::{canonical, overlay, tables_named};
