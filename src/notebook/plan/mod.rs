//! The graph of a session's cells and the keys of their results, found without running anything.

mod declare;
mod key;
mod mentions;

use std::cell::RefCell;
use std::collections::HashMap;
use std::iter::successors;
use std::path::PathBuf;

pub use declare::Input;
use declare::{Declaration, Reads};
use itertools::Itertools;
pub use key::Key;

use super::files::{self, Snapshots, Stamp};
use super::{Session, guard};
use crate::cells::profile::ProfileCell;
use crate::cells::styling::FIGURE;
use crate::cells::{Cell, Role};
use crate::work::{Diagnostic, Error, Result};

/// The setting under which a cell reads the profiles above it.
pub const PROFILES: &str = "profiles";

/// A session together with the files that it reads, as they were at one moment.
pub struct Plan {
    pub session: Session,
    /// One for each cell.
    pub steps: Vec<Step>,
    /// Every cell after its inputs, and otherwise as written.
    order: Vec<usize>,
}

pub struct Step {
    /// A result is current if it was made under this key.
    pub key: Key,
    pub inputs: Vec<Input>,
    /// Why the cell cannot run.
    pub error: Option<Error>,
    pub(super) reads: Reads,
    /// The cell's own share of its address: settings, files, seed and the build.
    digest: Key,
    /// Where the cache has the result if all inputs succeed. Unlike `key`, it ignores ids, and comments in a
    /// model. Under another key at the same address, a result needs only [`Cell::refresh`].
    pub address: Key,
    /// The settings and files as written.
    spelling: Key,
}

impl Step {
    /// The address of the result, given those of the cells that have one.
    pub(super) fn address_from(&self, address: impl Fn(usize) -> Option<Key>) -> Key {
        self.inputs.iter().fold(self.digest, |key, input| {
            let part = &input.name[input.id().len()..];
            address(input.cell).map_or(key, |address| key.and(input.setting).and(part).and(address))
        })
    }
}

impl Plan {
    pub(super) fn new(session: &Session, snapshots: &Snapshots) -> Plan {
        let seen = RefCell::default();
        let declared = |index| {
            let (reads, inputs) = Default::default();
            step(Declaration { session, index, snapshots, seen: &seen, reads, inputs, meaning: None })
        };
        let steps = (0..session.cells().len()).map(declared).collect();
        snapshots.keep_only(seen.into_inner());
        let mut plan = Plan { session: session.clone(), steps, order: Vec::new() };
        plan.bring_profiles();
        plan.sort();
        for &index in &plan.order {
            let step = &plan.steps[index];
            let address = step.address_from(|input| Some(plan.steps[input].address));
            let address = step.error.as_ref().map_or(address, |error| address.and(error.brief()));
            let with_input = |key: Key, input: &Input| key.and(&input.name).and(plan.steps[input.cell].key);
            let key = step.inputs.iter().fold(address.and(step.spelling), with_input);
            (plan.steps[index].address, plan.steps[index].key) = (address, key);
        }
        plan
    }

    /// A profile may have found a better optimum than its fit, which later readers of that fit should know.
    /// Each reads the latest one, and through it those before.
    fn bring_profiles(&mut self) {
        let mut latest = HashMap::<usize, usize>::new();
        for (index, step) in self.steps.iter_mut().enumerate() {
            let fits = step.inputs.iter().filter(|input| input.role == Some(Role::Fit));
            let fits: Vec<usize> = fits.map(|input| input.cell).collect();
            for &cell in fits.iter().filter_map(|fit| latest.get(fit)) {
                let (setting, name) = (PROFILES, self.session.cells()[cell].id.clone());
                step.inputs.push(Input { setting, name, cell, role: None, defaulted: false, optional: true });
            }
            if self.session.cells()[index].kind.name == ProfileCell::NAME {
                latest.extend(fits.first().map(|&fit| (fit, index)));
            }
        }
    }

    /// The profiles above a cell of the fits that it reads, in their order.
    pub fn profiles_before(&self, cell: usize) -> Vec<usize> {
        let read_by =
            |cell: usize| self.steps[cell].inputs.iter().filter(|own| own.setting == PROFILES).map(|own| own.cell);
        read_by(cell).flat_map(|last| successors(Some(last), move |&cell| read_by(cell).next())).sorted().collect()
    }

    /// A depth-first search. A cell that closes a cycle fails and loses its inputs, which opens the cycle.
    fn sort(&mut self) {
        let mut placed = vec![false; self.steps.len()];
        for root in 0..self.steps.len() {
            let mut trail = vec![root];
            while let Some(&index) = trail.last().filter(|&&index| !placed[index]) {
                let Some(input) = self.steps[index].inputs.iter().find(|input| !placed[input.cell]) else {
                    placed[index] = true;
                    self.order.extend(trail.pop());
                    continue;
                };
                let Some(start) = trail.iter().position(|&cell| cell == input.cell) else {
                    trail.push(input.cell);
                    continue;
                };
                let cycle = std::iter::once(&index).chain(&trail[start..]);
                let ids = cycle.map(|&cell| &self.session.cells()[cell].id).join(" needs ");
                let fault = Diagnostic::new(format!("these cells form a cycle: {ids}"));
                self.steps[index].error = Some(self.session.point(fault, index, input.setting));
                self.steps[index].inputs.clear();
            }
        }
    }

    /// These cells and all that they need, in the order in which they run.
    pub fn needed(&self, cells: &[usize]) -> Vec<usize> {
        let mut needed = vec![false; self.steps.len()];
        cells.iter().for_each(|&cell| needed[cell] = true);
        for &index in self.order.iter().rev() {
            if needed[index] {
                self.steps[index].inputs.iter().for_each(|input| needed[input.cell] = true);
            }
        }
        self.order.iter().copied().filter(|&index| needed[index]).collect()
    }

    /// The session with its default inputs written out, so that adding or moving a cell rewires nothing.
    pub fn pinned(&self) -> Result<Session> {
        self.session.set_all(self.steps.iter().enumerate().flat_map(|(index, step)| {
            let defaulted = step.inputs.iter().filter(|input| input.defaulted);
            defaulted.map(move |input| (index, input.setting, input.name.as_str().into()))
        }))
    }

    /// The session with a cell under a new id, which the settings that name it follow.
    ///
    /// With `keeps_results`, the cell goes on drawing the random numbers of its old id.
    pub fn renamed(&self, cell: usize, id: &str, keeps_results: bool) -> Result<Session> {
        let entry = &self.session.cells()[cell];
        let mut session = self.session.set(cell, &["id"], Some(id.into()))?;
        let can_draw = !entry.kind.cheap || entry.kind.serves_as.contains(&Role::Data);
        if entry.seeded_as.is_some() || (keeps_results && can_draw) {
            session = session.set(cell, &["seeded_as"], (entry.stream() != id).then(|| entry.stream().into()))?;
        }
        for (reader, step) in self.steps.iter().enumerate() {
            for input in step.inputs.iter().filter(|input| input.cell == cell) {
                for (key, value) in session.cells()[reader].settings.clone() {
                    let renamed = mentions::renamed(&key, &value, input, id);
                    if renamed != value {
                        session = session.set(reader, &[&key], Some(renamed))?;
                    }
                }
            }
        }
        Ok(session)
    }

    /// The files that the cells read.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.steps.iter().flat_map(|step| step.reads.files.keys()).map(|path| self.session.folder().join(path))
    }

    /// Whether a new plan of the same session might differ. It reads no file's contents.
    pub fn files_changed(&self) -> bool {
        let folder = self.session.folder();
        self.steps.iter().any(|Step { reads, .. }| {
            reads.files.iter().any(|(path, snapshot)| snapshot.stamp != Stamp::of(&folder.join(path)))
                || reads.globs.iter().any(|(pattern, paths)| *paths != files::glob(folder, pattern))
        })
    }

    /// In a few words, why a cell's key is not what it was in an older plan.
    pub fn change_since(&self, old: &Plan, index: usize) -> String {
        let (entry, step) = (&self.session.cells()[index], &self.steps[index]);
        let Some(before) = old.session.position(&entry.id) else { return "it is new".to_owned() };
        let (old_settings, old_step) = (&old.session.cells()[before].settings, &old.steps[before]);
        let mut keys = entry.settings.keys().chain(old_settings.keys());
        let setting = keys.find(|&key| {
            let is_pinned = |input: &Input| input.setting == key && input.role.is_some();
            entry.settings.get(key) != old_settings.get(key) && !step.inputs.iter().any(is_pinned)
        });
        let old_hash = |path: &str| old_step.reads.files.get(path).and_then(files::Snapshot::hash);
        let file = step.reads.files.iter().find(|(path, now)| old_hash(path) != now.hash());
        let input = step.inputs.iter().find(|now| {
            let same = |was: &Input| old.steps[was.cell].address == self.steps[now.cell].address;
            !old_step.inputs.iter().any(same)
        });
        let quoted = |name: &String| format!("`{name}`");
        let what =
            setting.map(quoted).or(file.map(|(path, _)| path.clone())).or(input.map(|input| quoted(&input.name)));
        let seeded_alike = self.session.seed_of(index) == old.session.seed_of(before);
        format!("{} changed", what.as_deref().unwrap_or(if seeded_alike { "its inputs" } else { "the seed" }))
    }
}

fn step(mut declaration: Declaration) -> Step {
    let (session, index) = (declaration.session, declaration.index);
    let entry = &session.cells()[index];
    let parsed = entry.parsed.as_ref().map_err(Error::clone);
    let error = parsed.and_then(|settings| guard(|| settings.list_needs(&mut declaration))).err();
    let Declaration { reads, inputs, meaning, .. } = declaration;
    let reads = reads.into_inner();

    // Inputs enter the address by themselves, whether they are named or found by default.
    let names_input = |key: &str, value: &toml::Value| {
        inputs.iter().any(|input| input.role.is_some() && input.setting == key && value.as_str() == Some(&input.name))
    };
    let mut settings: Vec<_> = entry.settings.iter().filter(|(key, value)| !names_input(key, value)).collect();
    settings.sort_by_cached_key(|(key, _)| *key);
    let with_file = |sum: Key, (path, snapshot): (&String, &files::Snapshot)| {
        sum.and(path).and(snapshot.hash().map_or([0; 32], Into::into))
    };
    let read =
        reads.globs.values().flatten().flatten().fold(reads.files.iter().fold(Key::default(), with_file), Key::and);
    let spelling = settings.iter().fold(read, |sum, (key, value)| with_value(sum.and(key), value));
    // It acts on the finished result.
    settings.retain(|(key, _)| *key != FIGURE);

    // Ids in a list label the result, and so do those in a cell that only shows its inputs. Others say only which input.
    let anonymous = |key: &str, value: &toml::Value| {
        let is_label = |input: &Input| value.is_array() || (input.role.is_none() && entry.kind.serves_as.is_empty());
        let unseen = inputs.iter().enumerate().filter(|(_, input)| !is_label(input));
        unseen
            .fold(value.clone(), |value, (number, input)| mentions::renamed(key, &value, input, &format!("#{number}")))
    };
    let own = match meaning {
        Some(meaning) => Key::default().and(meaning),
        None => {
            let meant =
                settings.iter().fold(read, |sum, (key, value)| with_value(sum.and(key), &anonymous(key, value)));
            meant.and(session.seed_of(index).0.to_le_bytes())
        }
    };
    let digest = own.and(env!("FITBOOK_BUILD")).and(entry.kind.name);
    Step { key: digest, inputs, error, reads, digest, address: digest, spelling }
}

/// The order within a table counts: grids and derived columns follow it.
fn with_value(key: Key, value: &toml::Value) -> Key {
    let key = key.and(value.type_str());
    match value {
        toml::Value::String(text) => key.and(text),
        toml::Value::Array(items) => items.iter().fold(key.and(items.len().to_le_bytes()), with_value),
        toml::Value::Table(table) => {
            table.iter().fold(key.and(table.len().to_le_bytes()), |key, (name, item)| with_value(key.and(name), item))
        }
        plain => key.and(plain.to_string()),
    }
}
