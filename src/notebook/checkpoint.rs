//! The finished tasks of an unfinished cell, kept in the cache so that a later run, or another machine, can use them.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::PathBuf;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::heartbeat::Heartbeat;
use super::sealed::{read_sealed, write_sealed};
use super::{Cache, Key, disk};
use crate::work::{Cancel, Executor, Progress, Result, Round, locked};

/// Names a round within a cell: its seed, its size, and how many rounds like it came before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RoundId(u64, usize, usize);

/// A task's index and its encoded result.
type Finished = (usize, Vec<u8>);

#[derive(Default)]
pub struct Journal {
    pub folder: PathBuf,
    pub address: Key,
    rounds_begun: Mutex<HashMap<(u64, usize), usize>>,
    chunks_known: Mutex<HashSet<OsString>>,
    recalled: Mutex<HashMap<RoundId, Vec<Finished>>>,
    unwritten: Mutex<Vec<(RoundId, Finished)>>,
}

impl Journal {
    pub fn open(cache: &Cache, address: Key) -> Journal {
        let journal = Journal { folder: cache.unfinished(address), address, ..Journal::default() };
        journal.read_new_chunks();
        journal
    }

    pub fn read_new_chunks(&self) {
        for entry in disk::entries_of(&self.folder) {
            let name = entry.file_name();
            if name.as_encoded_bytes().starts_with(b"chunk") && locked(&self.chunks_known).insert(name) {
                let chunk: Vec<(RoundId, Finished)> = read_sealed(&entry.path(), self.address).unwrap_or_default();
                let mut recalled = locked(&self.recalled);
                chunk.into_iter().for_each(|(id, task)| recalled.entry(id).or_default().push(task));
            }
        }
    }

    /// Names a round and gives it the results that are known.
    pub fn begin(&self, round: &Round) -> RoundId {
        let mut begun = locked(&self.rounds_begun);
        let earlier = begun.entry((round.seed.0, round.total)).and_modify(|count| *count += 1).or_default();
        let id = RoundId(round.seed.0, round.total, *earlier);
        drop(begun);
        self.restore(id, round);
        id
    }

    pub fn restore(&self, id: RoundId, round: &Round) {
        let recalled = locked(&self.recalled).remove(&id);
        recalled.into_iter().flatten().for_each(|(index, encoded)| round.restore(index, &encoded));
    }

    /// Runs tasks here. Their results wait in memory for the next `flush`, so a quick cell never touches the disk.
    pub fn compute(&self, id: RoundId, round: &Round, indices: &[usize], stop: &Cancel) {
        round.compute(indices, stop, &|index| {
            let finished = round.encode(index).map(|encoded| (id, (index, encoded)));
            locked(&self.unwritten).extend(finished);
        });
    }

    pub fn flush(&self) -> io::Result<()> {
        // Held throughout, so that when any flush returns, all that was finished before it is on the disk.
        let mut known = locked(&self.chunks_known);
        let chunk = std::mem::take(&mut *locked(&self.unwritten));
        if chunk.is_empty() {
            return Ok(());
        }
        let name = unique("chunk");
        known.insert(name.clone().into());
        unless_discarded(write_sealed(&self.folder.join(name), self.address, &chunk, u64::MAX))
    }

    /// Shows other processes how far the cell is, and keeps its inputs from being evicted.
    pub fn announce(&self, progress: Option<Progress>, inputs: &[Key]) -> io::Result<()> {
        unless_discarded(Heartbeat { progress, inputs: inputs.to_vec() }.write(&self.folder))
    }

    /// What cannot be removed now is evicted later.
    pub fn discard(&self) {
        std::fs::remove_dir_all(&self.folder).ok();
    }
}

impl Executor for Journal {
    fn execute(&self, round: &Round) -> Result<()> {
        let id = self.begin(round);
        self.compute(id, round, &round.missing(), round.cancel);
        Ok(())
    }
}

/// Another process may finish the same cell, and remove the folder, in the middle of a write.
fn unless_discarded(written: io::Result<()>) -> io::Result<()> {
    use io::ErrorKind::{AlreadyExists, NotFound};
    written.or_else(|cause| if matches!(cause.kind(), NotFound | AlreadyExists) { Ok(()) } else { Err(cause) })
}

/// A file name that no other process, on any machine, will pick.
pub fn unique(prefix: &str) -> String {
    format!("{prefix}-{:016x}", RandomState::new().hash_one(std::process::id()))
}
