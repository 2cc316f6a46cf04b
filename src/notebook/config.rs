//! The user's own settings. Nothing in a session can change them.

use std::path::PathBuf;

use directories::ProjectDirs;
use serde::Deserialize;

use super::session::Source;
use super::{Slurm, disk};
use crate::work::{Error, Result};

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Threads; by default the cores that the process may use.
    pub jobs: Option<usize>,
    pub cache_gigabytes: f64,
    pub executor: Site,
    pub slurm: Slurm,
    /// The workbench reads this part itself.
    pub workbench: toml::Table,
}

/// Where long cells run.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Site {
    Local,
    Slurm,
}

impl Default for Config {
    fn default() -> Self {
        let (slurm, workbench) = Default::default();
        Config { jobs: None, cache_gigabytes: 5.0, executor: Site::Local, slurm, workbench }
    }
}

impl Config {
    /// Holds `config.toml` and the user's themes.
    pub fn folder() -> Option<PathBuf> {
        Some(directories()?.config_dir().to_owned())
    }

    /// Holds what fitbook remembers between starts.
    pub fn state_folder() -> Option<PathBuf> {
        let directories = directories()?;
        Some(directories.state_dir().unwrap_or(directories.data_local_dir()).to_owned())
    }

    pub fn load() -> Result<Config> {
        let Some(path) = Config::folder().map(|folder| folder.join("config.toml")).filter(|path| path.exists()) else {
            return Ok(Config::default());
        };
        let bytes = disk::read_regular(&path, 1_000_000).map_err(|cause| Error::cannot("read", &path, cause))?;
        let source = Source { origin: &path.to_string_lossy(), text: String::from_utf8_lossy(&bytes).into() };
        toml::from_str(&source.text).map_err(|error| source.explain(&error, ""))
    }
}

pub(super) fn directories() -> Option<ProjectDirs> {
    ProjectDirs::from("", "", "fitbook")
}
