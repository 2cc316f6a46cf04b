//! Sessions, the graph of their cells, the cache, and the engine that runs them.

mod beaten;
mod cache;
mod checkpoint;
mod compare;
mod config;
mod disk;
mod engine;
mod examples;
mod export;
mod files;
mod formula;
mod heartbeat;
mod panics;
mod plan;
pub mod report;
mod results;
mod sealed;
mod session;
mod slurm;
mod toml_edits;
mod toml_text;

pub use beaten::beaten;
pub use cache::Cache;
pub use compare::Reference;
pub use config::{Config, Site};
pub use disk::{abandon_drafts, byte_count, entries_of, name_of, replace as replace_file};
pub use engine::{Engine, Event, Mode, Outcome, Request};
pub use examples::{Example, examples};
pub use export::{Export, Format, Overwrite};
pub use files::files_named_in;
pub use formula::{FormulaModel, formula_model};
pub use panics::{guard, is_cell_thread};
pub use plan::{Input, Key, Plan};
pub use results::Results;
pub use session::{Entry, Session};
pub use slurm::{Slurm, work_on_cluster};
