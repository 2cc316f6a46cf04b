//! PEtab 1.0 (Schmiester et al. 2021) and 2.0: an SBML model with tables of parameters, conditions, observables and
//! measurements.

mod columns;
mod conditions;
mod design;
mod experiments;
mod formula;
mod grammar;
mod index;
mod mapping;
mod measurements;
mod observables;
mod parameters;
mod phases;
mod priors;
mod problem;
mod tsv;

pub use problem::{Problem, petab, petab_files};
