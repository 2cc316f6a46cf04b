//! Profile likelihoods and intervals.
