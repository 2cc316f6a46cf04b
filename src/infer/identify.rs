//! Structural identifiability.
