//! Reading and writing whole files safely.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use rustix::fs::OFlags;

use crate::work::{Error, Result, locked, significant};

pub const DRAFT_PREFIX: &str = ".draft";

/// The drafts that exist. A process that ends by a signal runs no destructors.
static DRAFTS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
static PUBLISHING: Mutex<()> = Mutex::new(());

/// Reads a regular file of at most `limit` bytes. A device or a pipe might never end, so it is not even opened.
pub fn read_regular(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other(if metadata.is_dir() { "it is a folder" } else { "it is not a regular file" }));
    }
    if metadata.len() > limit {
        return Err(io::Error::other(format!("it is larger than the limit of {}", byte_count(limit))));
    }
    let file = File::options().read(true).custom_flags(OFlags::NONBLOCK.bits() as i32).open(path)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(metadata.len() as usize)?;
    // The kernel's own files claim a length of 0, whatever they would yield.
    file.take(metadata.len()).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    String::from_utf8(read_regular(path, limit)?).map_err(|_| io::Error::other("it is not UTF-8 text"))
}

/// `None` if there is no such file.
pub fn read_text_if_any(path: &Path, limit: u64) -> Result<Option<String>> {
    match read_text(path, limit) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(|cause| Error::cannot("read", path, cause)),
    }
}

/// Writes a file of the user's own, through any link to it, whole or not at all.
pub fn save_text(path: &Path, text: &str) -> Result<()> {
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    if target.metadata().is_ok_and(|old| old.permissions().readonly() || !old.is_file()) {
        return Err(Error::cannot("write", path, "it is read-only, or not a regular file"));
    }
    let written = replace(&target, |file| {
        file.write_all(text.as_bytes())?;
        file.flush()?;
        file.get_ref().sync_all()
    });
    written.map_err(|cause| Error::cannot("write", path, cause))
}

/// The next contents of a file, under a hidden name beside it. Dropping it removes it.
pub struct Draft {
    path: PathBuf,
    target: PathBuf,
}

/// Replaces what is at `path` in one step, once `write` has succeeded. Until then it is untouched.
pub fn replace(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> io::Result<()> {
    Draft::write(path, DRAFT_PREFIX, write)?.publish()
}

impl Draft {
    pub fn write(
        target: &Path,
        prefix: &str,
        write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> io::Result<Draft> {
        let mut drafts = locked(&DRAFTS);
        let mut builder = tempfile::Builder::new();
        let made = builder.prefix(prefix).permissions(Permissions::from_mode(0o666)).tempfile_in(folder_of(target));
        // The draft's name would only puzzle the reader of the message.
        let made = made.map_err(|error| match error.kind() {
            kind @ io::ErrorKind::NotFound => io::Error::new(kind, "its folder does not exist"),
            kind => kind.into(),
        });
        let (file, path) = made?.keep()?;
        drafts.insert(path.clone());
        drop(drafts);

        let draft = Draft { path, target: target.to_owned() };
        if let Ok(old) = fs::symlink_metadata(target)
            && old.is_file()
            && !old.permissions().readonly()
        {
            file.set_permissions(old.permissions())?;
        }
        let mut writer = BufWriter::with_capacity(1 << 16, &file);
        write(&mut writer)?;
        writer.flush()?;
        Ok(draft)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn publish(self) -> io::Result<()> {
        fs::rename(&self.path, &self.target)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
        locked(&DRAFTS).remove(&self.path);
    }
}

/// While this is held, `abandon_drafts` waits, so that drafts which belong together are all published.
pub fn hold_off_exit() -> MutexGuard<'static, ()> {
    locked(&PUBLISHING)
}

/// The last thing before the process ends: removes all drafts, and halts any thread that would start another.
pub fn abandon_drafts() {
    let held = (locked(&PUBLISHING), locked(&DRAFTS));
    for path in held.1.iter() {
        fs::remove_file(path).ok();
    }
    std::mem::forget(held);
}

/// What can be read of a folder's entries; nothing if it is not there.
pub fn entries_of(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    folder.read_dir().into_iter().flatten().flatten()
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A path that is relative to the folder `from`, as seen from the folder `to`.
pub fn rebased(path: &str, from: &Path, to: &Path) -> String {
    let (Ok(from), Ok(to)) = (from.canonicalize(), to.canonicalize()) else {
        let whole = from.join(path);
        return std::path::absolute(&whole).unwrap_or(whole).to_string_lossy().into_owned();
    };
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = to.components().skip(shared).map(|_| Component::ParentDir);
    let between: PathBuf = up.chain(from.components().skip(shared)).collect();
    let start = if shared > 1 || from == to { between } else { from };
    start.join(path).to_string_lossy().into_owned()
}

/// `12 kB`, `3.4 GB`.
pub fn byte_count(bytes: u64) -> String {
    let units = [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    let (scale, unit) = units.into_iter().find(|(scale, _)| bytes as f64 >= *scale).unwrap_or((1.0, "bytes"));
    format!("{} {unit}", significant(bytes as f64 / scale, 3))
}
