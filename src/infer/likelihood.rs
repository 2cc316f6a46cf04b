//! The likelihood of a model for a table.
