//! The start screen, opening files, and the return of unsaved edits.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use indicatif::HumanDuration;
use itertools::Itertools;

use super::menu::Action;
use super::store::{Edits, InEditor, Leftover, absolute};
use super::{Document, Item, Menu, Purpose, Workbench};
use crate::notebook::{Example, Session, entries_of, examples, name_of};
use crate::tui::commands::Command;
use crate::work::{Error, Result, count};

const EXAMPLES_FOLDER: &str = "fitbook-examples";
const DATA_ENDINGS: [&str; 10] =
    [".feather", ".arrow", ".csv", ".tsv", ".dat", ".xlsx", ".parquet", ".nii", ".nii.gz", ".yaml"];
const MOST_LISTED: usize = 2000;

/// Sorted, and only the first of very many.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    entries_of(folder).take(MOST_LISTED).map(|entry| entry.path()).sorted().collect()
}

fn age(written: SystemTime) -> String {
    format!("{} ago", HumanDuration(written.elapsed().unwrap_or_default()))
}

impl Workbench {
    pub(super) fn show_start(&mut self) {
        let working = absolute(&self.setup.folders.working.join("any")).with_file_name("");
        let place = |path: &Path| match path.parent().unwrap_or(path) {
            folder if folder == working => String::new(),
            folder => format!("in {}", folder.strip_prefix(&working).unwrap_or(folder).display()),
        };
        let mut items = Vec::new();
        for leftover in self.store.leftovers() {
            let path = &leftover.edits.path;
            let detail = format!("edited {} {}", age(leftover.written), place(path));
            items.push(Item::new("unsaved", name_of(path), detail, Action::Restore(leftover.clone())));
        }
        let recent = self.store.recent();
        for path in &recent {
            items.push(Item::new("recent", name_of(path), place(path), Action::Open(path.clone())));
        }

        for path in files_in(&working).into_iter().filter(|path| !recent.contains(path)) {
            let name = name_of(&path);
            let is_data = DATA_ENDINGS.iter().any(|ending| name.to_lowercase().ends_with(ending));
            let session = Session::is_file(&path).then(|| Session::open(&path).ok()).flatten();
            let detail = session.as_ref().map(Session::title).or(is_data.then_some("Start a session from it"));
            let open = Action::Open(self.setup.folders.working.join(&name));
            items.extend(detail.map(|detail| Item::new("here", &name, detail, open)));
        }
        items.push(Item::new("new", "session", "Start with no cells", Action::NewSession));
        for example in examples() {
            items.push(Item::new("example", &example.name, &example.title, Action::Example(example.clone())));
        }
        let message = "Fit a model to data, and find out what the data can tell.\n\
            Pick a line, or type the path of a data file or a session.";
        self.show_menu(Menu::new("", message, Purpose::Start, items));
    }

    fn show(&mut self, session: Session, is_on_disk: bool) {
        if is_on_disk {
            self.store.note_recent(session.path());
        }
        self.document = Document::new(session, is_on_disk);
        self.polling.accesses += 1;
        self.session_changed();
    }

    pub(super) fn open(&mut self, file: &Path) -> Result<()> {
        if file.is_dir() {
            return Err(Error::cannot("open", file, "it is a folder"));
        }
        if Session::is_file(file) {
            self.show(Session::open(file)?, true);
            self.offer_leftover();
        } else {
            self.show(Session::start(file)?, false);
            self.offer_earlier_work(file);
        }
        Ok(())
    }

    /// The sessions that read a data file, and unsaved edits of any that does.
    fn offer_earlier_work(&mut self, file: &Path) {
        let file = absolute(file);
        let reads_it = |session: &Session| {
            let mut paths = session.cells().iter().filter_map(|entry| entry.settings.get("path")?.as_str());
            paths.any(|path| absolute(&session.folder().join(path)) == file)
        };
        let mut leftovers = self.store.leftovers();
        leftovers.retain(|Leftover { edits, .. }| Session::parse(&edits.text, &edits.path).is_ok_and(|s| reads_it(&s)));
        let beside = files_in(file.parent().unwrap_or(&file)).into_iter().filter(|path| Session::is_file(path));
        let paths = self.store.recent().into_iter().chain(beside).unique();
        let saved = paths.filter_map(|path| Session::open(&path).ok()).filter(reads_it).collect_vec();
        let own = absolute(self.session().path());
        if saved.is_empty() && leftovers.iter().all(|leftover| leftover.edits.path == own) {
            return self.offer_leftover();
        }
        let unsaved = leftovers.into_iter().map(|leftover| {
            let label = format!("Restore unsaved edits of {}", name_of(&leftover.edits.path));
            (label, format!("From {}", age(leftover.written)), Action::Restore(leftover))
        });
        let saved = saved.iter().map(|session| {
            let (path, cells) = (session.path(), count(session.cells().len(), "cell"));
            let written = path.metadata().and_then(|file| file.modified()).unwrap_or(SystemTime::now());
            let folder = Some(session.folder()).filter(|&folder| Some(folder) != file.parent());
            let folder = folder.map(|folder| format!(" in {}", folder.display())).unwrap_or_default();
            let detail = format!("{cells}, saved {}{folder}", age(written));
            (format!("Open {}", name_of(path)), detail, Action::Open(path.to_owned()))
        });
        let numbered = unsaved.chain(saved).zip(1..10);
        let mut answers: Vec<_> =
            numbered.map(|((label, detail, action), key)| Item::new(&key.to_string(), label, detail, action)).collect();
        answers.push(Item::new("n", "Start a new session", self.document.name(), Action::Nothing));
        let message = format!("{} has been worked on before.", name_of(&file));
        self.show_menu(Menu::question("Earlier work", message, answers));
    }

    /// An example that was written before is opened as the user left it.
    pub(super) fn open_example(&mut self, example: &Example) -> Result<()> {
        let folder = self.setup.folders.working.join(EXAMPLES_FOLDER);
        let earlier = Some(folder.join(format!("{}.toml", example.name))).filter(|path| path.exists());
        self.open(&earlier.map_or_else(|| example.write(&folder), Ok)?)?;
        self.inform(format!("This copy is in {EXAMPLES_FOLDER}. {} runs every cell.", self.key_for(Command::RunAll)));
        Ok(())
    }

    fn offer_leftover(&mut self) {
        let path = absolute(self.session().path());
        let is_ours = |Leftover { edits, .. }: &Leftover| edits.path == path && edits.text != self.session().text();
        let Some(leftover) = self.store.leftovers().into_iter().find(is_ours) else { return };
        let mut message =
            format!("{} has edits from {} that were never saved.", self.document.name(), age(leftover.written));
        if leftover.edits.base.as_deref() != self.document.base() {
            message += " The file has changed since; saving will ask which to keep.";
        }
        let answers = vec![
            Item::new("r", "Restore them", "", Action::Restore(leftover.clone())),
            Item::new("l", "Decide later", "They are offered again at the next start", Action::Nothing),
            Item::new("D", "Discard them", "For good", Action::Discard(leftover)),
        ];
        self.show_menu(Menu::question("Unsaved edits", message, answers));
    }

    pub(super) fn restore(&mut self, leftover: &Leftover) -> Result<()> {
        let edits = &leftover.edits;
        if edits.path != absolute(self.session().path()) || self.session().cells().is_empty() {
            let saved = Session::open(&edits.path);
            let is_on_disk = saved.is_ok();
            self.show(saved.unwrap_or_else(|_| Session::blank(&edits.path)), is_on_disk);
        }
        let session = Session::parse(&edits.text, self.session().path())?;
        let saved = self.session().clone();
        let differs = |&cell: &usize| {
            cell >= saved.cells().len() || saved.cell_text(cell).trim() != session.cell_text(cell).trim()
        };
        self.focus = (0..session.cells().len()).find(differs).unwrap_or(0);
        self.document.restore(session, edits.base.clone());
        self.session_changed();
        // The old recovery file goes only once a new one holds the same edits.
        if self.keep_edits().is_ok() {
            let _ = leftover.remove();
        }
        let (save, undo) = (self.key_for(Command::Save), self.key_for(Command::Undo));
        self.inform(format!("The edits are back. {save} saves them, and {undo} takes them out."));
        Ok(())
    }

    pub(super) fn discard(&mut self, leftover: &Leftover) -> Result<()> {
        leftover.remove()?;
        self.offer_leftover();
        Ok(())
    }

    /// Brings the recovery file up to date.
    pub fn keep_edits(&mut self) -> Result<()> {
        self.keep_edits_and(None)
    }

    /// Until the next tick, the recovery file also names the file in which `$EDITOR` gets the focused cell.
    pub(in crate::tui) fn keep_editor_file(&mut self, file: &Path) -> Result<()> {
        self.is_touched = true;
        self.keep_edits_and(Some(InEditor { cell: self.focus, file: file.to_owned() }))
    }

    fn keep_edits_and(&mut self, in_editor: Option<InEditor>) -> Result<()> {
        let draft = self.draft().unwrap_or_else(|_| self.session().clone());
        let edits = (self.document.would_lose(&draft) || in_editor.is_some()).then(|| Edits {
            path: absolute(draft.path()),
            text: draft.text().to_owned(),
            base: self.document.base().map(str::to_owned),
            in_editor,
        });
        self.store.keep(edits).map_err(|cause| Error::cannot("keep unsaved edits in", &self.setup.folders.state, cause))
    }
}
