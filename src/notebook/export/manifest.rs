//! The record of what fitbook wrote in a folder: a BLAKE3 hash and a name on each line, as `b3sum` lists them.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use blake3::Hash;

use crate::notebook::disk;

pub const NAME: &str = ".fitbook-written";
const MOST_BYTES: u64 = 100_000_000;

/// While one run's files replace another's, a name has the hashes of both.
#[derive(Default)]
pub struct Manifest(BTreeMap<String, Vec<Hash>>);

impl Manifest {
    /// Empty if the folder has none, and `None` if some other file has its name.
    pub fn read(folder: &Path) -> Option<Manifest> {
        let (path, mut manifest) = (folder.join(NAME), Manifest::default());
        if path.symlink_metadata().is_err() {
            return Some(manifest);
        }
        for line in disk::read_text(&path, MOST_BYTES).ok()?.lines() {
            let (hash, name) = line.split_once("  ").filter(|(_, name)| is_plain(name))?;
            manifest.add(name, hash.parse().ok()?);
        }
        Some(manifest)
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.0.iter().try_for_each(|(name, hashes)| hashes.iter().try_for_each(|hash| writeln!(out, "{hash}  {name}")))
    }

    pub fn add(&mut self, name: &str, hash: Hash) {
        self.0.entry(name.to_owned()).or_default().push(hash);
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn lists(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// The hash of a listed file, if it is still as it was written. To make one read-only is to change it.
    pub fn unchanged(&self, folder: &Path, name: &str) -> Option<Hash> {
        let (hashes, path) = (self.0.get(name)?, folder.join(name));
        path.symlink_metadata().ok().filter(|file| file.is_file() && !file.permissions().readonly())?;
        hash_of(&path).ok().filter(|hash| hashes.contains(hash))
    }
}

/// Whether a name can only mean a visible file in the folder itself.
pub fn is_plain(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('.') && !name.contains(|c: char| c == '/' || c.is_control())
}

pub fn hash_of(path: &Path) -> io::Result<Hash> {
    Ok(blake3::Hasher::new().update_reader(std::fs::File::open(path)?)?.finalize())
}
