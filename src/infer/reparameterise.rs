//! Reduced models.
