//! Estimates and their standard errors.
