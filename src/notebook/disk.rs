//! Reading and writing whole files safely.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use rustix::fs::OFlags;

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

/// Replaces what is at `path` in one step, once `write` has succeeded. Until then it is untouched.
pub fn replace(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> io::Result<()> {
    let mut builder = tempfile::Builder::new();
    let draft = builder.prefix(".draft").permissions(Permissions::from_mode(0o666)).tempfile_in(folder_of(path));
    // The draft's name would only puzzle the reader of the message.
    let draft = draft.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => io::Error::other("its folder does not exist"),
        kind => kind.into(),
    })?;
    if let Ok(old) = fs::symlink_metadata(path)
        && old.is_file()
    {
        draft.as_file().set_permissions(old.permissions())?;
    }
    let mut writer = BufWriter::with_capacity(1 << 16, draft.as_file());
    write(&mut writer)?;
    writer.flush()?;
    drop(writer);
    draft.persist(path)?;
    Ok(())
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
    let (scale, unit) = [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")]
        .into_iter()
        .find(|(scale, _)| bytes as f64 >= *scale)
        .unwrap_or((1.0, "bytes"));
    format!("{} {unit}", crate::work::significant(bytes as f64 / scale, 3))
}
