//! The model language and the solvers, without any fitting.

mod compiled;
mod digits;
mod events;
mod factorisations;
mod generated;
mod language;
mod low;
mod protocols;
mod pulses;
mod rig;
mod solutions;
mod steady;
mod stiff;
