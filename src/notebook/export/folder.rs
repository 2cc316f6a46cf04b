//! The one place that writes an export, and removes an earlier one.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::file::NamedFile;
use super::manifest::{self, Manifest};
use crate::notebook::disk::{self, Draft};
use crate::work::{Diagnostic, Error, Result, listed};

const DRAFT_PREFIX: &str = ".fitbook-export-";

/// What becomes of a file in the way that fitbook did not write, or that has been changed. Inputs always stay.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Overwrite {
    Never,
    /// As `Never`, for a user who could have given `--force`.
    Unforced,
    Forced,
}

#[derive(Clone, Copy, PartialEq)]
enum Obstacle {
    Input,
    Folder,
    Foreign,
    Changed,
}

pub struct Folder<'a> {
    path: &'a Path,
    inputs: HashSet<(u64, u64)>,
    overwrite: Overwrite,
    /// Exports to one folder take turns, where the file system has locks.
    _lock: Option<File>,
}

/// The same for all names of a file, links included.
pub fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

impl<'a> Folder<'a> {
    pub fn open(path: &'a Path, inputs: impl Iterator<Item = PathBuf>, overwrite: Overwrite) -> Result<Self> {
        fs::create_dir_all(path).map_err(|cause| Error::cannot("make the folder", path, cause))?;
        let lock = File::open(path).and_then(|folder| folder.lock().map(|()| folder)).ok();
        if lock.is_some() {
            // No other export is under way, so any drafts are those of a process that was killed.
            let is_draft = |entry: &fs::DirEntry| entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX);
            for entry in disk::entries_of(path).filter(is_draft) {
                fs::remove_file(entry.path()).ok();
            }
        }
        Ok(Folder { path, inputs: inputs.filter_map(|input| identity(&input)).collect(), overwrite, _lock: lock })
    }

    /// Fails as `write` would, as far as that can be known without writing.
    pub fn check(&self, files: &[NamedFile]) -> Result<()> {
        self.clear_way(files)?;
        self.draft(manifest::NAME, &|_| Ok(())).map(drop)
    }

    /// All files are drafted before any is put in place, so a failed write leaves the earlier run whole.
    pub fn write(&self, files: &[NamedFile]) -> Result<Vec<PathBuf>> {
        self.clear_way(files)?;
        let (mut drafts, mut after) = (Vec::new(), Manifest::default());
        for NamedFile { name, write } in files {
            if !manifest::is_plain(name) || after.lists(name) {
                let clash = Diagnostic::new(format!("two results would be written to {}", self.shown(name)));
                return Err(clash.hint("give that cell another id").into());
            }
            let draft = self.draft(name, write)?;
            after.add(name, manifest::hash_of(draft.path()).map_err(self.failure("write", name))?);
            drafts.push((name.as_str(), draft));
        }

        // Drafting can take long enough for someone to save a file here.
        let before = self.clear_way(files)?;
        let mut outdated = Vec::new();
        for name in before.names() {
            match before.unchanged(self.path, name).filter(|_| !after.lists(name)) {
                Some(hash) if self.is_input(name) => after.add(name, hash),
                Some(_) => outdated.push(name),
                None => {}
            }
        }
        // If the process dies part of the way, the next run still knows the files of both.
        let during = self.draft(manifest::NAME, &|file| before.write(file).and_then(|()| after.write(file)))?;
        drafts.push((manifest::NAME, self.draft(manifest::NAME, &|file| after.write(file))?));

        let _uninterrupted = disk::hold_off_exit();
        during.publish().map_err(self.failure("write", manifest::NAME))?;
        // The last file says that the run is complete, so the old one goes first.
        let last = files.last().map(|file| file.name.as_str()).filter(|name| self.path.join(name).exists());
        for name in last.into_iter().chain(outdated) {
            fs::remove_file(self.path.join(name)).map_err(self.failure("remove", name))?;
        }
        drafts.into_iter().try_for_each(|(name, draft)| draft.publish().map_err(self.failure("write", name)))?;
        Ok(files.iter().map(|file| self.path.join(&file.name)).collect())
    }

    fn draft(&self, name: &str, write: &dyn Fn(&mut dyn Write) -> io::Result<()>) -> Result<Draft> {
        Draft::write(&self.path.join(name), DRAFT_PREFIX, |file| write(file)).map_err(self.failure("write", name))
    }

    /// The manifest, if each file may be written; otherwise an error that names all that is in the way.
    fn clear_way(&self, files: &[NamedFile]) -> Result<Manifest> {
        let manifest = Manifest::read(self.path);
        let mut obstacles = Vec::from_iter(manifest.is_none().then_some((manifest::NAME, Obstacle::Foreign)));
        let manifest = manifest.unwrap_or_default();
        obstacles.extend(files.iter().filter_map(|file| Some((&*file.name, self.obstacle(&file.name, &manifest)?))));

        let mut faults = Vec::new();
        for (kind, of_one, of_several, can_be_forced) in [
            (Obstacle::Input, "the session reads that file", "the session reads those files", false),
            (Obstacle::Folder, "it is a folder", "they are folders", false),
            (Obstacle::Foreign, "fitbook has no record of writing it", "fitbook has no record of writing them", true),
            (
                Obstacle::Changed,
                "it was changed after fitbook wrote it",
                "they were changed after fitbook wrote them",
                true,
            ),
        ] {
            let paths: Vec<_> =
                obstacles.iter().filter(|found| found.1 == kind).map(|found| self.shown(found.0)).collect();
            if paths.is_empty() || can_be_forced && self.overwrite == Overwrite::Forced {
                continue;
            }
            let why = if paths.len() == 1 { of_one } else { of_several };
            let hint = match self.overwrite {
                _ if !can_be_forced => "choose another folder",
                Overwrite::Unforced => "choose another folder, or give --force to replace what is in the way",
                _ => "choose another folder, or move what is in the way",
            };
            faults.push(Diagnostic::new(format!("cannot write {}: {why}", listed(paths))).hint(hint));
        }
        if faults.is_empty() { Ok(manifest) } else { Err(Error::Failed(faults)) }
    }

    fn obstacle(&self, name: &str, manifest: &Manifest) -> Option<Obstacle> {
        let found = self.path.join(name).symlink_metadata().ok()?;
        if self.is_input(name) {
            Some(Obstacle::Input)
        } else if found.is_dir() {
            Some(Obstacle::Folder)
        } else if !manifest.lists(name) {
            Some(Obstacle::Foreign)
        } else {
            manifest.unchanged(self.path, name).is_none().then_some(Obstacle::Changed)
        }
    }

    fn is_input(&self, name: &str) -> bool {
        identity(&self.path.join(name)).is_some_and(|file| self.inputs.contains(&file))
    }

    fn shown(&self, name: &str) -> String {
        let path = self.path.join(name);
        path.strip_prefix(".").unwrap_or(&path).display().to_string()
    }

    fn failure(&self, verb: &'static str, name: &str) -> impl Fn(io::Error) -> Error {
        let path = self.shown(name);
        move |cause| Error::cannot(verb, path.as_ref(), cause)
    }
}
