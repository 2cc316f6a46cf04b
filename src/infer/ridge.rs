//! The trade-off between two parameters.
