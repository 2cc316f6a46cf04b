//! Rounds of tasks as Slurm job arrays.

use serde::Deserialize;

/// The `[slurm]` part of the config file.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Slurm {
    pub args: Vec<String>,
}
