//! Bundles the examples, and fingerprints the build so that a cache never serves another program's results.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut hasher = DefaultHasher::new();
    for path in files(&["src", "Cargo.toml", "Cargo.lock"])? {
        (fs::read(&path)?, path).hash(&mut hasher);
    }
    let compiler = std::process::Command::new(env::var("RUSTC")?).arg("--version").output()?.stdout;
    (compiler, env::var("TARGET")?).hash(&mut hasher);
    println!("cargo::rustc-env=FITBOOK_BUILD={:016x}", hasher.finish());

    let mut list = String::new();
    for path in files(&["sessions", "data"])? {
        // Another copy of the sources may share this output, so it names no folder.
        writeln!(list, r#"({path:?}, include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/", {path:?}))),"#)?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("bundled.rs"), format!("&[{list}]"))?)
}

/// The files at or under these paths, sorted. Cargo runs this script again when any changes.
fn files(roots: &[&str]) -> io::Result<Vec<PathBuf>> {
    let mut unvisited: Vec<PathBuf> = roots.iter().map(PathBuf::from).filter(|root| root.exists()).collect();
    unvisited.iter().for_each(|root| println!("cargo::rerun-if-changed={}", root.display()));
    let mut found = Vec::new();
    while let Some(path) = unvisited.pop() {
        if path.is_dir() {
            for entry in path.read_dir()? {
                unvisited.push(entry?.path());
            }
        } else {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}
