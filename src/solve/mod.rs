//! Solvers: from parameter values to predictions and their derivatives.
