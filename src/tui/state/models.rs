//! A model for bare data: a formula, or one from the library with its names matched to the columns.

use indexmap::IndexMap;
use itertools::Itertools;

use super::menu::Action;
use super::records::{doses_line, is_records, subjects};
use super::wiring::Wiring;
use super::{Item, Menu, Purpose, Workbench};
use crate::cells::Role;
use crate::model::syntax::quoted_if_needed;
use crate::model::{LIBRARY, Model, Reads, literal};
use crate::notebook::{FormulaModel, Session, formula_model};
use crate::table::{Column, Survey, Table};
use crate::tui::commands::Command;
use crate::work::{Error, Result, nearest};

/// The settings of a new cell.
type Keys<'a> = [(&'a str, toml::Value)];

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Time,
    Coordinate,
    Input,
    Condition,
    Observed,
}

/// The columns that a model reads, in the order in which tables usually have them.
fn columns_read(model: &Model) -> IndexMap<String, Part> {
    let arguments = || model.observations.iter().flat_map(|observation| &observation.arguments);
    let reads = |what| arguments().any(|&node| model.graph.reads(node).any(what));
    let has_time = reads(Reads::TIME) || (!model.states.is_empty() && !model.steady);
    let axes =
        model.space.iter().flat_map(|space| &space.axes).filter(|_| reads(Reads::STATE) || reads(Reads::COORDINATE));
    let mut parts = IndexMap::new();
    parts.extend(has_time.then(|| ("t".to_owned(), Part::Time)));
    parts.extend(axes.map(|axis| (axis.name.clone(), Part::Coordinate)));
    parts.extend(model.inputs.iter().map(|input| (input.column.clone(), Part::Input)));
    parts.extend(model.columns.iter().map(|column| (column.name.clone(), Part::Condition)));
    parts.extend(model.observations.iter().flat_map(|o| &o.columns).map(|name| (name.clone(), Part::Observed)));
    parts
}

fn first_values(table: &Table, name: &str) -> String {
    let mut values = table.find(name).into_iter().flat_map(|own| (0..own.len().min(6)).map(|row| own.display(row, 4)));
    values.join(", ") + if table.rows() > 6 { ", …" } else { "" }
}

impl Workbench {
    pub(super) fn offer_models(&mut self, data: usize) {
        let own = self.session().cells().iter().enumerate().filter(|(_, entry)| entry.kind.serves_as == [Role::Model]);
        let own =
            own.map(|(model, entry)| Item::new("", &entry.id, "This session's model", Action::Fit { model, data }));
        let has_records = self.table_of(data).is_some_and(is_records);
        let (for_records, others): (Vec<_>, Vec<_>) = LIBRARY.iter().partition(|library| library.reads_records());
        let library = for_records.into_iter().filter(|_| has_records).chain(others).map(|library| {
            let (renames, constants) = Default::default();
            let wiring = Wiring { library, data, renames, constants, may_be_constant: None };
            Item::new("", library.name, library.help(), Action::Wire(wiring))
        });
        let title = format!("Fit a model to {}", self.id(data));
        self.show_menu(Menu::new(&title, "", Purpose::Model(data), own.chain(library).collect()));
    }

    pub(in crate::tui) fn table_to_fit(&self, data: usize) -> Result<&Table> {
        let missing =
            || Error::new(format!("`{}` has no table yet: it is {}.", self.id(data), self.runs.status(data).word()));
        self.table_of(data).ok_or_else(missing)
    }

    /// A formula to start from, in the data's own names.
    pub(in crate::tui) fn example_formula(&self, data: usize) -> String {
        let survey = self.table_of(data).map(Survey::of).unwrap_or_default();
        let name = |name: Option<&String>, other: &str| quoted_if_needed(name.map_or(other, |name| name)).into_owned();
        let (x, y) = (name(survey.predictor.as_ref(), "x"), name(survey.response(), "y"));
        match survey.is_course {
            true => format!("{y} ~ a * exp(-k * {x})"),
            false => format!("{y} ~ a * {x} / (half + {x})"),
        }
    }

    pub(in crate::tui) fn formula(&self, data: usize, typed: &str) -> Result<FormulaModel> {
        let formula = formula_model(typed, self.table_to_fit(data)?)?;
        Model::parse(&formula.text).map(|_| formula)
    }

    pub(super) fn fit_formula(&mut self, data: usize, typed: &str) -> Result<()> {
        let formula = self.formula(data, typed)?;
        let (session, place) = self.room_after(data)?;
        self.add_fit(&session, place, &[("text", formula.text.into())], &[("data", self.id(data).into())])?;
        self.point_out_groups(data, &formula.columns);
        Ok(())
    }

    /// Says so if a fit pools subjects or conditions that its model does not tell apart.
    fn point_out_groups(&mut self, data: usize, read: &[String]) {
        let Some(table) = self.table_of(data) else { return };
        let mut ids = Survey::of(table).ids.into_iter().filter(|id| !read.contains(id) && !id.starts_with("replicate"));
        let head = table.take(&(0..table.rows().min(1000)).collect::<Vec<_>>());
        let recurs =
            |id: &String| head.groups(std::slice::from_ref(id)).is_ok_and(|groups| 2 * groups.len() <= head.rows());
        let Some(id) = ids.find(recurs) else { return };
        let (settings, population) = (self.key_for(Command::Settings), self.key_for(Command::Population));
        self.inform(format!(
            "Every `{id}` is fitted as one. `per {id}` after a parameter gives each its own value, and `by` under {settings} \
            its own fit; {population} then makes a population of them."
        ));
    }

    /// Asks about the next name that the table lacks, or when there is none adds the cells.
    pub(super) fn wire(&mut self, mut wiring: Wiring) -> Result<()> {
        let (model, table) = (Model::parse(wiring.library.text)?, self.table_to_fit(wiring.data)?);
        let read = columns_read(&model);
        let is_settled = |name: &String| {
            table.find(name).is_some()
                || wiring.constants.contains_key(name)
                || wiring.renames.values().any(|new| new == name)
        };
        let Some((name, &part)) = read.iter().find(|(name, _)| !is_settled(name)) else {
            return self.add_wired(&wiring, &model);
        };
        let taken = read.keys().filter_map(|name| table.find(name)).map(|column| &column.name).collect_vec();
        let is_free = |own: &&Column| !taken.contains(&&own.name) && !wiring.renames.contains_key(&own.name);
        let similar = nearest(if part == Part::Time { "time" } else { name }, table.names());
        let survey = Survey::of(table);
        let likeliest = if part == Part::Observed { survey.response() } else { survey.predictor.as_ref() };
        let free = table.columns().iter().filter(is_free).sorted_by_cached_key(|column| {
            let name = &column.name;
            let is_out_of_part = survey.measurements.contains(name) != matches!(part, Part::Observed | Part::Input);
            let is_label = column.is_text() || survey.ids.contains(name);
            let is_unlikely = part != Part::Input && Some(name) != likeliest;
            (is_label, !similar.contains(&name.as_str()), is_out_of_part, is_unlikely)
        });

        wiring.may_be_constant = (part == Part::Condition).then(|| name.clone());
        let items = free.map(|column| {
            let mut answered = wiring.clone();
            answered.renames.insert(column.name.clone(), name.clone());
            Item::new("", &column.name, first_values(table, &column.name), Action::Wire(answered))
        });
        let meaning = match part {
            Part::Time => "the time",
            Part::Coordinate => "the position",
            Part::Input => "the measured input",
            Part::Condition => "or type the one number that it is in all rows",
            Part::Observed => "which the model predicts",
        };
        let observed = model.observations.iter().map(|observation| &model.text[observation.span.clone()]).join("; ");
        let message = format!("`{observed}`\nPick the column for `{name}`, {meaning}.");
        let title = format!("{}: which column is {name}?", wiring.library.name);
        self.show_menu(Menu::new(&title, message, Purpose::Column(wiring.clone()), items.collect()));
        Ok(())
    }

    /// The user's own data cell keeps its names: a second one renames them.
    fn add_wired(&mut self, wiring: &Wiring, model: &Model) -> Result<()> {
        let (mut session, mut place) = self.room_after(wiring.data)?;
        let mut data = self.id(wiring.data);
        if !wiring.renames.is_empty() {
            let renames: toml::Table =
                wiring.renames.iter().map(|(old, new)| (old.clone(), new.as_str().into())).collect();
            session = session.insert(place, "data", &[("from", data.into()), ("rename", renames.into())])?;
            data = session.cells()[place].id.clone();
            place += 1;
        }
        let constants = wiring.constants.iter().map(|(name, &value)| format!("const {name} = {}\n", literal(value)));
        let inputs = model.inputs.iter().filter(|input| input.table != data).map(|input| {
            let table = quoted_if_needed(&data);
            model.text[input.span.clone()].replacen(&format!("{}.", input.table), &format!("{table}."), 1) + "\n"
        });
        let overlay: String =
            constants.chain(inputs).chain(doses_line(model, &data, self.table_to_fit(wiring.data)?)).collect();
        let mut settings = vec![("use", wiring.library.name.into())];
        settings.extend((!overlay.is_empty()).then(|| ("text", overlay.into())));
        let mut fit = vec![("data", data.into())];
        // The plot goes on showing the user's own names. A condition is on an axis only if nothing else could be.
        let read = columns_read(model);
        let is_on_axis = |name: &String| match read.get(name) {
            Some(Part::Condition) => read.values().filter(|&&part| part != Part::Observed).count() == 1,
            part => part != Some(&Part::Input),
        };
        let shown = wiring.renames.iter().filter(|(_, new)| is_on_axis(new));
        let labels: toml::Table = shown.map(|(old, new)| (new.clone(), old.as_str().into())).collect();
        if !labels.is_empty() {
            fit.push(("figure", toml::Table::from_iter([("rename".to_owned(), labels.into())]).into()));
        }
        self.add_fit(&session, place, &settings, &fit)?;
        match self.table_of(wiring.data).and_then(subjects).filter(|_| model.dosing.is_some()) {
            Some(id) => {
                let key = self.key_for(Command::Population);
                self.inform(format!(
                    "Every `{id}` has the same parameters here. {key} lets them vary, as a population."
                ));
            }
            None => self.point_out_groups(wiring.data, &[]),
        }
        Ok(())
    }

    pub(super) fn add_fit(&mut self, session: &Session, place: usize, model: &Keys, fit: &Keys) -> Result<()> {
        let session = session.insert(place, "model", model)?;
        let inputs = [&[("model", session.cells()[place].id.as_str().into())], fit].concat();
        self.commit(session.insert(place + 1, "fit", &inputs)?);
        self.go_to(place + 1);
        self.run(vec![self.focus]);
        Ok(())
    }
}
