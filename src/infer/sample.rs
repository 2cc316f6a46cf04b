//! Parameter vectors that the data support.
