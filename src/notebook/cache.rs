//! Results on disk, each under a hash of all that it depends on.
//!
//! Entries never change and appear by rename, so processes share a cache without locks.

use std::fs;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::Serialize;

use super::heartbeat::Heartbeat;
use super::sealed::{RESULTS, UNFINISHED, read_sealed, write_sealed};
use super::{Key, disk};
use crate::cells::Output;
use crate::work::{Error, Result};

/// Runs keep renewing the dates of what they use, so anything older is not in use.
const IN_USE: Duration = Duration::from_secs(3600);

#[derive(Debug, Clone, Serialize, serde::Deserialize)]
pub struct Cache {
    pub folder: PathBuf,
    pub most_bytes: u64,
}

/// A result, or the checkpoints of an unfinished cell.
struct Item {
    path: PathBuf,
    bytes: u64,
    used: SystemTime,
}

impl Cache {
    /// `FITBOOK_CACHE`, or else the user's cache directory.
    pub fn default_folder() -> Option<PathBuf> {
        let chosen = std::env::var_os("FITBOOK_CACHE").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        chosen.or_else(|| Some(super::config::directories()?.cache_dir().to_owned()))
    }

    fn entry(&self, address: Key) -> PathBuf {
        self.folder.join(RESULTS).join(address.to_string())
    }

    /// The folder for a cell's checkpoints.
    pub(super) fn unfinished(&self, address: Key) -> PathBuf {
        self.folder.join(UNFINISHED).join(address.to_string())
    }

    pub(super) fn has(&self, address: Key) -> bool {
        self.entry(address).is_file()
    }

    pub(super) fn load(&self, address: Key) -> Option<Output> {
        let output = read_sealed(&self.entry(address), address)?;
        // This marks it as in use. In a cache that cannot be written, nothing is evicted either.
        fs::File::open(self.entry(address)).and_then(|file| file.set_modified(SystemTime::now())).ok();
        Some(output)
    }

    pub(super) fn store(&self, address: Key, output: &Output) -> io::Result<()> {
        write_sealed(&self.entry(address), address, output, self.most_bytes)
    }

    /// Trimming looks at every entry, which would outweigh a quick cell. So each new entry calls for it by a chance
    /// that grows with its size: on average, once in every 200th of the cap.
    pub(super) fn calls_for_trim(&self, address: Key) -> bool {
        let bytes = self.entry(address).metadata().map_or(0, |entry| entry.len());
        let lot = address.as_ref().first_chunk().map_or(0, |start| u64::from_le_bytes(*start));
        lot % (self.most_bytes / 200 + 1) < bytes
    }

    /// The number of results, and the bytes that the cache holds.
    pub fn usage(&self) -> (usize, u64) {
        let results = self.items(RESULTS);
        (results.len(), results.iter().chain(&self.items(UNFINISHED)).map(|item| item.bytes).sum())
    }

    pub fn clear(&self) -> Result<()> {
        for item in self.items(RESULTS).iter().chain(&self.items(UNFINISHED)) {
            item.remove().map_err(|cause| Error::cannot("remove", &item.path, cause))?;
        }
        Ok(())
    }

    /// Evicts what was used longest ago, down to the cap, except what this run or an unfinished cell depends on.
    pub(super) fn trim(&self, spared: &[Key]) {
        let (mut items, unfinished) = (self.items(RESULTS), self.items(UNFINISHED));
        let is_live = |item: &Item| item.used.elapsed().map_or(true, |idle| idle < IN_USE);
        let mut bytes: u64 = items.iter().chain(&unfinished).map(|item| item.bytes).sum();
        if bytes <= self.most_bytes {
            return;
        }
        let (live, abandoned): (Vec<_>, Vec<_>) = unfinished.into_iter().partition(is_live);
        let held = live.iter().filter_map(|item| Heartbeat::read(&item.path)).flat_map(|heartbeat| heartbeat.inputs);
        let spared: Vec<PathBuf> = held.chain(spared.iter().copied()).map(|address| self.entry(address)).collect();
        let is_draft = |item: &Item| item.path.file_name().is_some_and(|name| name.as_encoded_bytes()[0] == b'.');
        items.retain(|item| !(spared.contains(&item.path) || is_draft(item) && is_live(item)));
        items.extend(abandoned);
        items.sort_by_cached_key(|item| item.used);
        for item in items {
            if bytes > self.most_bytes && item.remove().is_ok() {
                bytes -= item.bytes;
            }
        }
    }

    fn items(&self, part: &str) -> Vec<Item> {
        let item = |entry: fs::DirEntry| {
            let (path, metadata) = (entry.path(), entry.metadata().ok()?);
            let inside = || disk::entries_of(&path).flat_map(|file| file.metadata()).map(|file| file.len()).sum();
            let bytes = if metadata.is_dir() { inside() } else { metadata.len() };
            Some(Item { path, bytes, used: metadata.modified().ok()? })
        };
        // Whatever else someone has put here is theirs.
        let is_ours = |entry: &fs::DirEntry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            name.starts_with(disk::DRAFT_PREFIX)
                || name.len() >= 32 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        disk::entries_of(&self.folder.join(part)).filter(is_ours).filter_map(item).collect()
    }
}

impl Item {
    fn remove(&self) -> io::Result<()> {
        let removed = if self.path.is_dir() { fs::remove_dir_all(&self.path) } else { fs::remove_file(&self.path) };
        removed.or_else(|cause| if cause.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(cause) })
    }
}
