//! The YAML file that lists a problem's other files.

use std::path::Path;

use indexmap::IndexSet;
use yaml_rust2::parser::{Event, Parser};

use crate::import::source::Source;
use crate::work::{Diagnostic, Result};

const DEEPEST: usize = 32;

/// Paths from where the YAML file's own path starts.
pub struct Index {
    pub model: Listed,
    pub parameters: Vec<Listed>,
    pub conditions: Vec<Listed>,
    pub observables: Vec<Listed>,
    pub measurements: Vec<Listed>,
}

pub struct Listed {
    pub path: String,
    /// Points at its line, for when the file cannot be read.
    pub mention: Diagnostic,
}

/// A value, under the keys that lead to it: `problems.sbml_files`.
struct Entry {
    keys: String,
    value: String,
    line: usize,
}

impl Index {
    pub fn read(source: &Source) -> Result<Index> {
        let entries = entries(source)?;
        let fault = |message: String, entry: &Entry| source.fault(message, source.position(entry.line, 0));
        let lacks = |key: &str| source.fault(format!("this PEtab problem has no `{key}`"), source.position(1, 0));
        let version = entries.iter().find(|entry| entry.keys == "format_version");
        let version = version.ok_or_else(|| lacks("format_version"))?;
        if version.value.split('.').next() != Some("1") {
            let message = format!("PEtab {} is not supported", version.value);
            return Err(fault(message, version).hint("fitbook reads `format_version: 1`").into());
        }
        for (start, what) in [("extensions.", "PEtab extensions"), ("problems.mapping_files", "mapping tables")] {
            if let Some(entry) = entries.iter().find(|entry| entry.keys.starts_with(start)) {
                return Err(fault(format!("{what} are not supported: `{}`", entry.keys), entry).into());
            }
        }
        let folder = Path::new(&source.name).parent().unwrap_or(Path::new(""));
        let files = |keys: &str| -> Result<Vec<Listed>> {
            let mut seen = IndexSet::new();
            let named = entries.iter().filter(|entry| entry.keys == keys && seen.insert(&entry.value));
            let files: Vec<_> = named
                .map(|entry| Listed {
                    path: folder.join(&entry.value).to_string_lossy().into_owned(),
                    mention: fault(String::new(), entry),
                })
                .collect();
            if files.is_empty() { Err(lacks(keys.trim_start_matches("problems.")).into()) } else { Ok(files) }
        };
        let mut models = files("problems.sbml_files")?;
        if let Some(second) = models.drain(1..).next() {
            let message = "a problem with several SBML models is not supported".to_owned();
            return Err(Diagnostic { message, ..second.mention }.into());
        }
        Ok(Index {
            model: models.remove(0),
            parameters: files("parameter_file")?,
            conditions: files("problems.condition_files")?,
            observables: files("problems.observable_files")?,
            measurements: files("problems.measurement_files")?,
        })
    }

    pub fn all(&self) -> impl Iterator<Item = &Listed> {
        let tables = [&self.parameters, &self.conditions, &self.observables, &self.measurements];
        std::iter::once(&self.model).chain(tables.into_iter().flatten())
    }
}

enum Open {
    List,
    /// With the key whose value is being read.
    Mapping(Option<String>),
}

/// Read as events, not as a tree: they have lines, and aliases cannot multiply.
fn entries(source: &Source) -> Result<Vec<Entry>> {
    let mut parser = Parser::new_from_str(&source.text);
    let mut open: Vec<Open> = Vec::new();
    let mut entries = Vec::new();
    loop {
        let (event, mark) = parser.next_token().map_err(|error| {
            let place = source.position(error.marker().line(), error.marker().col());
            source.fault(format!("this is not valid YAML: {}", error.info()), place)
        })?;
        let refuse = |message: &str| Err(source.fault(message, source.position(mark.line(), mark.col())).into());
        let ends_value = matches!(event, Event::Scalar(..) | Event::SequenceEnd | Event::MappingEnd);
        match (event, open.last_mut()) {
            (Event::StreamEnd, _) => return Ok(entries),
            (Event::Alias(_), _) => return refuse("YAML aliases are not supported"),
            (Event::Scalar(key, ..), Some(Open::Mapping(wanted @ None))) => {
                *wanted = Some(key);
                continue;
            }
            (Event::Scalar(value, ..), _) if !matches!(value.as_str(), "" | "~" | "null") => {
                let keys =
                    open.iter().filter_map(|level| if let Open::Mapping(key) = level { key.as_deref() } else { None });
                entries.push(Entry { keys: keys.collect::<Vec<_>>().join("."), value, line: mark.line() });
            }
            (Event::SequenceStart(..), _) => open.push(Open::List),
            (Event::MappingStart(..), _) => open.push(Open::Mapping(None)),
            (Event::SequenceEnd | Event::MappingEnd, _) => drop(open.pop()),
            _ => {}
        }
        if open.len() > DEEPEST {
            return refuse("the YAML is nested too deeply for a PEtab problem");
        }
        if let Some(Open::Mapping(key)) = open.last_mut().filter(|_| ends_value) {
            *key = None;
        }
    }
}
