//! Confidence regions of two quantities.
