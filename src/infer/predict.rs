//! Prediction bands.
