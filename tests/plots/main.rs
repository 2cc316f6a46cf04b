//! The renderers, the `plot` cell and the report.

mod gallery;
mod svg;
mod text;
mod view;
