//! What the process that works on a cell tells others, in a file beside its checkpoints.

use std::io;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Key;
use super::sealed::{read_sealed, write_sealed};
use crate::work::Progress;

const FILE: &str = "heartbeat";
/// A run that has not written its heartbeat for this long has ended.
const SILENCE: Duration = Duration::from_secs(6);

#[derive(Serialize, Deserialize)]
pub struct Heartbeat {
    pub progress: Option<Progress>,
    /// The results that the cell needs, which the cache must not evict.
    pub inputs: Vec<Key>,
}

impl Heartbeat {
    pub fn read(folder: &Path) -> Option<Heartbeat> {
        read_sealed(&folder.join(FILE), Key::default())
    }

    /// How far the cell is, if its process is still heard from.
    pub fn live_progress(folder: &Path) -> Option<Progress> {
        let written = folder.join(FILE).metadata().ok()?.modified().ok()?;
        Heartbeat::read(folder).filter(|_| written.elapsed().map_or(true, |silent| silent < SILENCE))?.progress
    }

    pub fn remove(folder: &Path) {
        std::fs::remove_file(folder.join(FILE)).ok();
    }

    pub fn write(&self, folder: &Path) -> io::Result<()> {
        write_sealed(&folder.join(FILE), Key::default(), self, u64::MAX)
    }
}
