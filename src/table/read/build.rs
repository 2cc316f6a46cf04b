//! From a file's records to the table that is meant.

use std::sync::Arc;

use super::body::{Body, Head};
use super::boundary::{Seen, first_block};
use super::choice::Choice;
use super::header::{Layout, is_plain_data, is_unit};
use super::records::{Origin, Record, Records};
use super::splitter::{Splitter, Step};
use crate::table::size::check_limits;
use crate::table::{ReadOptions, Reading, Table};
use crate::work::{Diagnostic, Error, Result, count, listed};

const MOST_TABLES: usize = 10_000;

pub fn build(origin: Origin, records: &mut dyn Records, options: &ReadOptions) -> Result<Reading> {
    let bodies = bodies(origin, records, options)?;
    if bodies.is_empty() {
        return Err(Error::new(match options.skip {
            Some(skip @ 1..) => format!("{} has nothing below the {}", origin.name, count(skip, "skipped line")),
            _ => format!("{} is empty", origin.name),
        }));
    }
    let blocks = bodies.iter().map(Body::outline).collect();
    let choice = Choice::new(blocks, options.table.as_deref(), options.skip.is_some(), origin.name)?;

    let (mut reading, mut tables) = (Reading::default(), Vec::new());
    for (index, body) in bodies.into_iter().enumerate().filter(|(index, _)| choice.chosen.contains(index)) {
        let Reading { table, notes, warnings } = body.finish(options)?;
        reading.notes = if tables.is_empty() { notes } else { reading.notes };
        reading.warnings.extend(warnings.into_iter().filter(|_| tables.len() < 5));
        tables.push((choice.label(index), table));
    }
    if options.table.as_ref().is_some_and(|table| table.eq_ignore_ascii_case("all")) {
        let stacked = Table::stack_labelled("table", tables)?;
        reading.table = stacked.table;
        reading.warnings.extend(stacked.warnings);
    } else {
        reading.table = tables.swap_remove(0).1;
    }

    if options.table.is_none() {
        reading.warnings.extend(choice.warning(origin.name));
    } else if choice.tables.len() > 1 {
        reading.notes.push(format!("The file holds {}.", choice.listing()));
    }
    if let Some(last) = choice.closing_block() {
        let (file, place) = (origin.name, &last.place);
        reading.warnings.push(format!("what follows the tables of {file}, as on {place}, was passed over"));
    }
    Ok(reading)
}

/// All that stands under each header.
fn bodies<'a>(origin: Origin<'a>, records: &mut dyn Records, options: &ReadOptions) -> Result<Vec<Body<'a>>> {
    let (mut splitter, mut bodies, mut rows) = (Splitter::new(records), Vec::<Body>::new(), 0usize);
    loop {
        let ahead = splitter.sample()?;
        let sample = &ahead[..first_block(ahead)];
        // `skip` points at the first header, and so at the row that starts alike in each later table.
        let header = options.skip.and_then(|_| match bodies.first() {
            None => Some(0),
            Some(first) => {
                sample.iter().take(8).position(|row| row.cell(0) == first.head.names[0] && !row.cell(0).is_empty())
            }
        });
        let Some(layout) = Layout::find(sample, origin.separator, header) else { return Ok(bodies) };
        check_limits(0, layout.names.len())?;
        let is_below = !bodies.is_empty();
        let (head, first_line) =
            (Arc::new(describe(&layout, sample, origin, is_below)), sample[layout.head.start].line);
        let mut titles = splitter.take(layout.head.end);
        let head_rows = titles.split_off(layout.head.start);
        let mut seen = Seen::below(&titles, head_rows);
        let mut body = Body::new(origin, head.clone(), titles, first_line);
        loop {
            match splitter.next(&mut seen)? {
                Step::Row(_) | Step::Aside(_) if options.rows.is_some_and(|most| body.rows >= most) => {}
                Step::Row(record) => body.push(record),
                Step::Aside(record) => body.pass_over(record),
                Step::Again(titles) => {
                    seen = seen.again(&titles);
                    let next = Body::new(origin, head.clone(), titles, splitter.next_line());
                    add(&mut bodies, std::mem::replace(&mut body, next), origin)?;
                }
                Step::End => break,
            }
            rows += 1;
            if rows.is_multiple_of(4096) {
                options.cancel.check()?;
                check_limits(rows, head.names.len())?;
            }
        }
        add(&mut bodies, body, origin)?;
        options.cancel.check()?;
    }
}

fn add<'a>(bodies: &mut Vec<Body<'a>>, body: Body<'a>, origin: Origin) -> Result<()> {
    // Even without rows a table takes room for each column, so it counts as a hundred.
    check_limits(bodies.len() * 100, body.head.names.len())?;
    bodies.push(body);
    if bodies.len() > MOST_TABLES {
        let many = Diagnostic::new(format!("{} holds more than {MOST_TABLES} tables, the limit", origin.name));
        return Err(many.hint("give it one header, and a column that says which table a row is from").into());
    }
    Ok(())
}

fn describe(layout: &Layout, sample: &[Record], origin: Origin, is_below_others: bool) -> Head {
    let units = &sample[layout.units..layout.head.end];
    let mut head = Head { names: layout.names.clone(), units: units.first().cloned(), ..Head::default() };
    let (above, line) = (&sample[..layout.head.start], sample[layout.head.start].line);
    if !layout.has_header {
        let hint = "`rename` names them, and `skip` marks a header";
        head.warnings.push(format!("{} holds only values, so the columns are numbered; {hint}", origin.place(line)));
    } else if layout.units > layout.head.start + 1 {
        head.notes.push(format!("The header is on {} {line} and the next, whose names were joined.", origin.unit()));
    } else if is_below_others || above.iter().any(|record| !record.is_comment()) {
        head.notes.push(format!("The header is on {} {line}.", origin.unit()));
    }
    if above.iter().filter(|row| row.filled().count() > 1 && is_plain_data(row)).count() > 1 {
        let place = origin.place(line);
        head.warnings
            .push(format!("rows of numbers above the header on {place} were passed over; `skip` marks another header"));
    }
    if layout.has_row_names {
        let name = origin.name;
        head.warnings
            .push(format!("the header of {name} is one name short, so the first column is taken for row names"));
    }
    for row in units {
        let (place, units) = (origin.place(row.line), listed(row.filled()));
        if row.filled().any(is_unit) {
            head.notes.push(format!("The units below the header are {units}."));
        } else {
            head.warnings.push(format!("{place} holds no numbers and was taken for units: {units}"));
        }
    }
    head
}
