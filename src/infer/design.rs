//! The expected information of an experiment.
