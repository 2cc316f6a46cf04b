//! The renderers, the `plot` cell and the report.

#[path = "../support/mod.rs"]
pub mod support;

mod cell;
mod gallery;
mod report;
mod svg;
mod text;
mod view;
