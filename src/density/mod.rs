//! Marginals, copulas and highest-density regions.
