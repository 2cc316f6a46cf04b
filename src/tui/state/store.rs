//! What outlives the workbench in the user's state folder: unsaved edits and the list of recent sessions.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::editor::{with_edit, with_remark};
use crate::notebook::{Session, entries_of, replace_file};
use crate::work::{Error, Result};

const MOST_RECENT: usize = 12;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Edits {
    /// The session's file, as an absolute path.
    pub path: PathBuf,
    pub text: String,
    /// What that file held when the edits began.
    pub base: Option<String>,
    pub in_editor: Option<InEditor>,
}

/// A cell that is open in `$EDITOR`, which may save its file at any time, even after the workbench has gone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct InEditor {
    pub cell: usize,
    pub file: PathBuf,
}

impl Edits {
    /// The session's text with what the editor has saved, if one was open and its file is still there.
    fn text_from_editor(&self) -> Option<String> {
        let InEditor { cell, file } = self.in_editor.as_ref()?;
        let session = Session::parse(&self.text, &self.path).ok().filter(|session| *cell < session.cells().len())?;
        let edit = String::from_utf8_lossy(&std::fs::read(file).ok()?).into_owned();
        let edited = with_edit(&session, *cell, &edit).or_else(|_| with_remark(&session, *cell, &edit)).ok()?;
        Some(edited.text().to_owned())
    }
}

/// Edits left by a workbench that has gone.
#[derive(Debug, Clone)]
pub struct Leftover {
    pub edits: Edits,
    file: PathBuf,
    pub written: SystemTime,
}

impl Leftover {
    pub fn remove(&self) -> Result<()> {
        std::fs::remove_file(&self.file).map_err(|cause| Error::cannot("remove", &self.file, cause))?;
        if let Some(InEditor { file, .. }) = &self.edits.in_editor {
            let _ = std::fs::remove_file(file);
        }
        Ok(())
    }
}

struct Kept {
    edits: Edits,
    file: PathBuf,
    /// Holds a lock, by which another workbench sees that these edits are still being made.
    _open: File,
}

pub struct Store {
    folder: PathBuf,
    kept: Option<Kept>,
}

/// One spelling for a file, which need not exist yet.
pub fn absolute(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolved = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    resolved().unwrap_or(path)
}

impl Store {
    pub fn new(folder: PathBuf) -> Self {
        Store { folder, kept: None }
    }

    /// A new file that only the user can read.
    pub fn new_file(&self, folder: &str, suffix: &str) -> io::Result<NamedTempFile> {
        let folder = self.folder.join(folder);
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        tempfile::Builder::new().prefix("").rand_bytes(10).suffix(suffix).tempfile_in(folder)
    }

    /// Makes the recovery file hold these edits, or removes it if there are none.
    pub fn keep(&mut self, edits: Option<Edits>) -> io::Result<()> {
        let Some(edits) = edits else {
            let kept = self.kept.take().filter(|kept| kept.file.exists());
            return kept.map_or(Ok(()), |kept| std::fs::remove_file(kept.file));
        };
        if self.kept.as_ref().is_some_and(|kept| kept.edits == edits && kept.file.exists()) {
            return Ok(());
        }
        let mut new = self.new_file("recovery", ".part")?;
        new.write_all(toml::to_string(&edits).map_err(io::Error::other)?.as_bytes())?;
        // Without locks, as on some cluster file systems, another workbench merely offers these edits too.
        let _ = new.as_file().try_lock();
        let file = self.kept.as_ref().map_or_else(|| new.path().with_extension("toml"), |kept| kept.file.clone());
        self.kept = Some(Kept { edits, _open: new.persist(&file)?, file });
        Ok(())
    }

    /// The newest first.
    pub fn leftovers(&self) -> Vec<Leftover> {
        let read = |file: PathBuf| {
            let open = File::open(&file).ok().filter(|_| file.extension().is_some_and(|end| end == "toml"))?;
            if matches!(open.try_lock_shared(), Err(TryLockError::WouldBlock)) {
                return None;
            }
            let mut edits: Edits = toml::from_str(&io::read_to_string(&open).ok()?).ok()?;
            edits.text = edits.text_from_editor().unwrap_or(edits.text);
            // An editor may have been opened on a saved session, and have saved nothing.
            if edits.in_editor.is_some() && edits.base.as_ref() == Some(&edits.text) {
                return None;
            }
            Some(Leftover { edits, written: open.metadata().ok()?.modified().ok()?, file })
        };
        let leftovers = entries_of(&self.folder.join("recovery")).filter_map(|entry| read(entry.path()));
        leftovers.sorted_by_cached_key(|leftover| std::cmp::Reverse(leftover.written)).collect()
    }

    /// Those that still exist, the latest first.
    pub fn recent(&self) -> Vec<PathBuf> {
        let list = std::fs::read_to_string(self.folder.join("recent.txt")).unwrap_or_default();
        list.lines().map(PathBuf::from).filter(|path| path.is_file()).collect()
    }

    /// The list is a convenience, so failing to write it is not worth a message.
    pub fn note_recent(&self, path: &Path) {
        let path = absolute(path);
        let older = self.recent().into_iter().filter(|other| *other != path);
        let paths = [path.clone()].into_iter().chain(older).take(MOST_RECENT);
        let list = paths.map(|path| path.display().to_string()).join("\n");
        let write = |()| replace_file(&self.folder.join("recent.txt"), |file| file.write_all(list.as_bytes()));
        let _ = std::fs::create_dir_all(&self.folder).and_then(write);
    }
}
