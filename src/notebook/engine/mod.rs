//! The one runner behind the workbench, `fitbook run` and cluster jobs.

mod context;
mod events;
mod monitor;
mod run;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

pub use events::{Event, Mode, Outcome, Request};

use super::files::Snapshots;
use super::heartbeat::Heartbeat;
use super::slurm::Assignment;
use super::{Cache, Config, Key, Plan, Session, Site, Slurm};
use crate::cells::Output;
use crate::work::{Progress, locked};

/// Clones share what is in memory.
#[derive(Clone)]
pub struct Engine {
    pub cache: Option<Cache>,
    pub jobs: usize,
    /// If set, long rounds go to the cluster.
    pub slurm: Option<Slurm>,
    /// Set in a job on a cluster.
    pub(super) assignment: Option<Arc<Assignment>>,
    snapshots: Arc<Snapshots>,
    memory: Arc<Mutex<Memory>>,
}

/// The outputs of the latest run's plan, by the addresses in that plan.
type Memory = HashMap<Key, Remembered>;

#[derive(Clone)]
struct Remembered {
    key: Key,
    /// It differs from the plan's if an optional input failed.
    address: Key,
    output: Arc<Output>,
}

impl Engine {
    pub fn new(config: &Config, cache: Option<PathBuf>) -> Engine {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        Engine {
            cache: cache.map(|folder| Cache { folder, most_bytes: (config.cache_gigabytes * 1e9) as u64 }),
            jobs: config.jobs.unwrap_or_else(cores).clamp(1, 1024),
            slurm: (config.executor == Site::Slurm).then(|| config.slurm.clone()),
            assignment: None,
            snapshots: Arc::default(),
            memory: Arc::default(),
        }
    }

    /// For throwaway runs: it starts with what this engine has in memory, and leaves no trace in it or on disk.
    pub fn without_cache(&self) -> Engine {
        let memory = Arc::new(Mutex::new(locked(&self.memory).clone()));
        Engine { cache: None, slurm: None, memory, ..self.clone() }
    }

    pub fn plan(&self, session: &Session) -> Arc<Plan> {
        Arc::new(Plan::new(session, &self.snapshots))
    }

    pub fn is_cached(&self, plan: &Plan, cell: usize) -> bool {
        let step = &plan.steps[cell];
        locked(&self.memory).get(&step.address).is_some_and(|known| known.address == step.address)
            || self.cache.as_ref().is_some_and(|cache| cache.has(step.address))
    }

    /// How far some process that shares the cache is with a cell, if one is working on it.
    pub fn progress_elsewhere(&self, plan: &Plan, cell: usize) -> Option<Progress> {
        Heartbeat::live_progress(&self.cache.as_ref()?.unfinished(plan.steps[cell].address))
    }
}
