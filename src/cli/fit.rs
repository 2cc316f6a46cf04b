//! `fitbook fit`: the session that a table and a formula stand for.

use std::path::Path;

use super::args::Replay;
use super::run::Replayer;
use super::{Failure, console};
use crate::notebook::{Event, Outcome, Request, Session, formula_model};
use crate::table::Table;
use crate::work::{Error, Result, listed};

pub fn fit(data: &str, formula: &str, save: Option<&Path>, options: &Replay) -> Result<(), Failure> {
    let replayer = Replayer::new(options)?;
    let session_of = |model: &str| {
        let session = Session::blank(Path::new("fit.toml"))
            .insert(0, "data", &[("path", data.into())])?
            .insert(1, "model", &[("text", model.into())])?
            .insert(2, "fit", &[])?
            .insert(3, "profile", &[])?;
        options.amended(session)
    };
    // Which names are columns depends on `--set data.…` too.
    let draft = session_of("")?;
    let table = match first_table(&replayer, &draft) {
        Some(table) => table,
        None => return replayer.replay(&draft.remove(3)?.remove(2)?.remove(1)?),
    };
    let model = formula_model(formula, &table).map_err(Failure::Unreadable)?;
    let roles = format!("Columns: {}. Parameters: {}.", listed(&model.columns), listed(&model.parameters));
    if options.json {
        console::say(&roles);
    } else {
        console::print(&format!("{roles}\n"))?;
    }
    model.warnings.iter().for_each(|warning| console::say(&format!("warning: {warning}")));

    let session = session_of(&model.text)?;
    if let Some(path) = save {
        keep(&session.saved_as(path)?)?;
    }
    replayer.replay(&session)
}

/// `None` if the data cannot be read, which a replay then reports like any failed cell.
fn first_table(replayer: &Replayer, session: &Session) -> Option<Table> {
    let plan = replayer.engine.plan(session);
    let request = Request { cells: vec![0], ..Request::all(&plan) };
    let outcomes = replayer.engine.run(&plan, &request, &replayer.interrupt.cancel, &mut |_: Event| ());
    replayer.obey_interrupt();
    outcomes[0].as_ref().and_then(Outcome::output)?.tables.get("table").cloned()
}

fn keep(session: &Session) -> Result<()> {
    let path = session.path();
    if !Session::is_file(path) {
        return Err(Error::cannot("save", path, "a session's name ends in .toml"));
    }
    if path.symlink_metadata().is_ok() && !Session::open(path).is_ok_and(|old| old.text() == session.text()) {
        return Err(Error::cannot("save", path, "a different file is there; remove it or choose another name"));
    }
    session.save().map(|()| console::say(&format!("saved the session as {}", path.display())))
}
