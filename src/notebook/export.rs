//! A run's results as files for other programs and for people.

use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::report::{self, Section};
use super::{Outcome, Plan, Reference, Results, disk};
use crate::table::Table;
use crate::work::{Error, Result};

const DOCUMENT: &str = "results.json";

type Writer<'a> = Box<dyn Fn(&mut dyn Write) -> io::Result<()> + 'a>;

/// Writes the results document, the report, and each cell's tables, figures and maps. Returns the paths written.
pub fn export(plan: &Plan, outcomes: &[Option<Outcome>], folder: &Path) -> Result<Vec<PathBuf>> {
    let results = Results { session: &plan.session, outcomes };
    let mut files: Vec<(PathBuf, Writer)> = Vec::new();
    for (entry, output) in results.cells().filter_map(|(entry, outcome)| Some((entry, outcome.output()?))) {
        for (name, table) in &output.tables {
            files.push((folder.join(table_file(&entry.id, name)), Box::new(|file| table.write_csv(file))));
        }
        // A map of each column of the main table, if its rows are an image's voxels.
        for (name, map) in output.tables.get("table").into_iter().flat_map(Table::maps) {
            let path = folder.join(format!("{}.{}.nii.gz", entry.id, file_safe(&name)));
            files.push((path, Box::new(move |file| file.write_all(&map))));
        }
        for (index, figure) in output.figures.iter().enumerate() {
            let number = if index == 0 { String::new() } else { format!(".{}", index + 1) };
            let path = folder.join(format!("{}{number}.svg", entry.id));
            files.push((path, Box::new(|file| file.write_all(figure.svg().as_bytes()))));
        }
    }
    files.push((folder.join("report.html"), Box::new(|file| file.write_all(report(&results).as_bytes()))));
    files.push((folder.join(DOCUMENT), Box::new(|file| results.write(file))));

    let identity = |file: std::fs::Metadata| (file.dev(), file.ino());
    let inputs: Vec<_> = plan.files().flat_map(|path| path.metadata()).map(identity).collect();
    let is_input = |path: &Path| path.metadata().is_ok_and(|file| inputs.contains(&identity(file)));
    if let Some((path, _)) = files.iter().find(|(path, _)| is_input(path)) {
        return Err(Error::cannot("write", path, "the session reads that file; choose another folder"));
    }
    std::fs::create_dir_all(folder).map_err(|cause| Error::cannot("make the folder", folder, cause))?;
    for path in outdated(&results, folder).into_iter().filter(|path| path.is_file() && !is_input(path)) {
        std::fs::remove_file(&path).map_err(|cause| Error::cannot("remove", &path, cause))?;
    }
    for (path, write) in &files {
        disk::replace(path, |file| write(file)).map_err(|cause| Error::cannot("write", path, cause))?;
    }
    Ok(files.into_iter().map(|(path, _)| path).collect())
}

fn report(results: &Results) -> String {
    let sections = results.cells().map(|(entry, outcome)| {
        let settings = entry.settings.iter().map(|(key, value)| format!("{key} = {value}\n")).collect();
        Section { id: &entry.id, kind: entry.kind.name, settings, outcome: outcome.result() }
    });
    let name = results.session.path().file_stem().unwrap_or_default().to_string_lossy();
    let title = Some(results.session.title()).filter(|title| !title.is_empty());
    report::html(title.unwrap_or(&name), &sections.collect::<Vec<_>>())
}

/// The tables that an earlier export wrote here for cells that have now failed. A pipeline would take them for today's.
fn outdated(results: &Results, folder: &Path) -> Vec<PathBuf> {
    let failed: Vec<_> = results.cells().filter(|(_, outcome)| outcome.output().is_none()).collect();
    let earlier = (!failed.is_empty()).then(|| Reference::read(&folder.join(DOCUMENT)).ok()).flatten();
    let mut paths = Vec::new();
    for (entry, _) in failed {
        let fields = earlier.as_ref().and_then(|earlier| earlier.0.get(&entry.id)?["result"].as_object());
        let is_table = |field: &Value| field.as_object().is_some_and(|columns| columns.values().all(Value::is_array));
        let tables = fields.into_iter().flatten().filter(|(_, field)| is_table(field));
        paths.extend(tables.map(|(name, _)| folder.join(table_file(&entry.id, name))));
    }
    paths
}

fn table_file(id: &str, table: &str) -> String {
    if table == "table" { format!("{id}.csv") } else { format!("{id}.{}.csv", file_safe(table)) }
}

/// A name that stays one short part of a file's name, and differs from that of any other.
fn file_safe(name: &str) -> String {
    let fits = |c: char| c.is_alphanumeric() || "_-[]".contains(c);
    if name.len() <= 100 && name.chars().all(fits) {
        return name.to_owned();
    }
    let kept: String = name.chars().take(25).map(|c| if fits(c) { c } else { '_' }).collect();
    format!("{kept}-{}", &blake3::hash(name.as_bytes()).to_hex()[..6])
}
