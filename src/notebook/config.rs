//! The user's own settings. Nothing in a session can change them.

use std::path::{Path, PathBuf};

use directories::ProjectDirs;
use serde::Deserialize;

use super::toml_edits::set_in;
use super::toml_text::Source;
use super::{Slurm, disk};
use crate::work::{Error, Result};

const MOST_BYTES: u64 = 1_000_000;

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

    /// Sets one key under `[workbench]` in a config file. The rest of its text stays as it is.
    pub fn keep_choice(path: &Path, key: &str, value: &str) -> Result<()> {
        let failed = |cause: &dyn std::fmt::Display| Error::cannot("write", path, cause);
        let text = disk::read_text_if_any(path, MOST_BYTES)?.unwrap_or_default();
        let mut document = text.parse::<toml_edit::DocumentMut>().map_err(|error| failed(&error.message()))?;
        let part = document.entry("workbench").or_insert(toml_edit::table());
        part.as_table_mut().into_iter().for_each(|table| table.set_implicit(false));
        set_in(document.as_table_mut(), &["workbench", key], Some(&value.into()))?;
        std::fs::create_dir_all(disk::folder_of(path)).map_err(|cause| failed(&cause))?;
        disk::save_text(path, &document.to_string())
    }

    pub fn load() -> Result<Config> {
        let Some(path) = Config::folder().map(|folder| folder.join("config.toml")).filter(|path| path.exists()) else {
            return Ok(Config::default());
        };
        let bytes = disk::read_regular(&path, MOST_BYTES).map_err(|cause| Error::cannot("read", &path, cause))?;
        let source = Source { origin: &path.to_string_lossy(), text: String::from_utf8_lossy(&bytes).into() };
        toml::from_str(&source.text).map_err(|error| source.explain(&error, ""))
    }
}

pub(super) fn directories() -> Option<ProjectDirs> {
    ProjectDirs::from("", "", "fitbook")
}
