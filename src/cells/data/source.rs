//! Where a data cell's rows come from.

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::{DataCell, Written};
use crate::cells::{Context, Files, Names, Needs};
use crate::table::{ReadOptions, Reading, Table, read};
use crate::work::{Diagnostic, Error, Result, count, listed};

enum Source<'a> {
    Path(&'a str),
    Text(&'a str),
    Cells(&'a Names),
}

impl DataCell {
    fn chosen_source(&self) -> Result<Source<'_>> {
        let for_files = [
            ("sheet", self.sheet.is_some()),
            ("table", self.table.is_some()),
            ("rows", self.rows.is_some()),
            ("labels", self.labels.is_some()),
            ("separator", self.separator.is_some()),
            ("decimal", self.decimal.is_some()),
            ("encoding", self.encoding.is_some()),
            ("skip", self.skip.is_some()),
            ("mask", self.mask.is_some()),
        ];
        match (&self.path, &self.text, &self.from) {
            (Some(path), None, None) => Ok(Source::Path(path)),
            (None, Some(text), None) => Ok(Source::Text(text)),
            (None, None, Some(from)) => match for_files.iter().find(|key| key.1) {
                Some((key, _)) => {
                    Err(Error::new(format!("`{key}` belongs in the cell that reads the file, not with `from`")))
                }
                None if from.as_slice().is_empty() => Err(Error::new("`from` names no cell")),
                None => Ok(Source::Cells(from)),
            },
            _ => Err(Diagnostic::new("a data cell needs exactly one of `path`, `text` and `from`")
                .hint("for example `path = \"rates.csv\"`")
                .into()),
        }
    }

    pub(super) fn declare_source(&self, needs: &mut dyn Needs) -> Result<()> {
        match self.chosen_source()? {
            Source::Path(path) => {
                let paths = matches(path, needs)?.unwrap_or_else(|| vec![path.to_owned()]);
                paths.iter().chain(&self.mask).try_for_each(|path| needs.read(path).map(drop))
            }
            Source::Text(_) => Ok(()),
            Source::Cells(from) => from.as_slice().iter().try_for_each(|id| needs.named("from", id)),
        }
    }

    pub(super) fn source(&self, context: &dyn Context) -> Result<Reading> {
        let mask = self.mask.as_deref().map(|path| context.read(path)).transpose()?;
        let options = ReadOptions {
            sheet: self.sheet.as_ref().map(Written::text),
            separator: self.separator.clone(),
            decimal: self.decimal.clone(),
            encoding: self.encoding.clone(),
            skip: self.skip,
            table: self.table.as_ref().map(Written::text),
            rows: self.rows,
            labels: Names::of(&self.labels),
            mask: self.mask.as_deref().zip(mask.as_ref().map(|bytes| bytes.as_slice())),
            cancel: context.work().cancel.clone(),
        };
        let read_file = |path: &str| read(path, &context.read(path)?, &options);
        match self.chosen_source()? {
            Source::Path(path) => match matches(path, context)? {
                Some(paths) => stack_files(&paths, paths.par_iter().map(|path| read_file(path)).collect()),
                None => read_file(path),
            },
            Source::Text(text) => read("the text", text.as_bytes(), &options),
            Source::Cells(Names::One(id)) => Ok(Reading { table: context.table(id)?, ..Reading::default() }),
            Source::Cells(Names::Several(ids)) => {
                let tables = ids.iter().map(|id| Ok((id.clone(), context.table(id)?)));
                Table::stack_labelled("source", tables.collect::<Result<_>>()?)
            }
        }
    }
}

/// The files of a pattern; `None` for a plain path, which a file called `plate [2].csv` also has.
fn matches(path: &str, files: &dyn Files) -> Result<Option<Vec<String>>> {
    if !path.contains(['*', '?', '[']) || files.read(path).is_ok() {
        return Ok(None);
    }
    let paths = files.glob(path)?;
    if paths.is_empty() {
        let fault = Diagnostic::new(format!("no file matches `{path}`"));
        return Err(fault.hint("paths start at the session's folder").into());
    }
    Ok(Some(paths))
}

fn stack_files(paths: &[String], readings: Vec<Result<Reading>>) -> Result<Reading> {
    const MOST_WARNINGS: usize = 5;
    let (mut all, mut tables) = (Reading::default(), Vec::<(String, Table)>::new());
    for (path, reading) in paths.iter().zip(readings) {
        let Reading { table, notes, warnings } = reading?;
        let table = tables
            .first()
            .map(|(_, first)| spelled_like(&table, first, path, &mut all.warnings))
            .unwrap_or(Ok(table))?;
        tables.push((path.clone(), table));
        all.warnings.extend(warnings);
        all.notes.extend(notes);
    }
    all.notes = all.notes.into_iter().unique().take(MOST_WARNINGS).collect();
    if all.warnings.len() > MOST_WARNINGS {
        let more = all.warnings.split_off(MOST_WARNINGS).len();
        all.warnings.push(format!("the other files gave {}", count(more, "more warning")));
    }
    let stacked = Table::stack_labelled("file", tables.clone())?;
    all.table = stacked.table;
    all.warnings.extend(stacked.warnings);
    all.notes.insert(0, format!("They come from {}.", count(paths.len(), "file")));
    all.warnings.extend(tables.iter().find_map(|(path, table)| {
        let absent: Vec<_> = all.table.names().skip(1).filter(|name| table.names().all(|own| own != *name)).collect();
        (!absent.is_empty()).then(|| format!("the files differ in their columns: {path} lacks {}", listed(absent)))
    }));
    Ok(all)
}

/// `Time` in one file is `time` in another. But `T` may be a temperature, so it is `t` only where other names differ too.
fn spelled_like(table: &Table, first: &Table, path: &str, warnings: &mut Vec<String>) -> Result<Table> {
    let other_spelling = |name: &str| {
        let theirs = &first.find(name)?.name;
        (theirs != name && table.find(theirs)?.name == name).then(|| (name.to_owned(), theirs.clone()))
    };
    let names: IndexMap<_, _> = table.names().filter_map(other_spelling).collect();
    if let Ok((own, theirs)) = names.iter().exactly_one()
        && own.eq_ignore_ascii_case("t")
    {
        warnings.push(format!(
            "`{own}` in {path} was not taken for the first file's `{theirs}`; if it is, spell them alike"
        ));
        return Ok(table.clone());
    }
    table.rename(&names)
}
