//! The `identify` cell.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, json};

use super::model::with_effects_as_parameters;
use super::{Block, Cell, Context, Needs, Output, Role};
use crate::infer::identify::{Identified, Verdict, identify, reads_columns};
use crate::model::tables_named;
use crate::plot::{Axis, Figure, Mark, Panel};
use crate::table::{Column, Table};
use crate::work::{Diagnostic, Result, count, quoted};

/// Which parameters, or combinations of them, ideal data could determine.
///
/// Time and space count as fully observed and inputs as any known functions; other columns have the values that
/// the data give them. Parameters that only set the noise are left out.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IdentifyCell {
    /// The model cell; by default the nearest above.
    model: Option<String>,
    /// The cell with the columns that the model reads; by default the nearest above. It need not hold observations.
    data: Option<String>,
}

impl Cell for IdentifyCell {
    const NAME: &'static str = "identify";

    fn declare(&self, needs: &mut dyn Needs) -> Result<()> {
        needs.input("model", self.model.as_deref(), Role::Model)?;
        needs.optional(self.data.as_deref(), Role::Data)
    }

    fn run(&self, context: &dyn Context) -> Result<Output> {
        let text = context.model()?;
        let model = with_effects_as_parameters(&text)?;
        let data = context.inputs("data").first().map(|id| context.table(id)).transpose()?;
        if reads_columns(&model) && data.as_ref().is_none_or(|table| table.rows() == 0) {
            let mut fault = Diagnostic::new("the model reads columns, so this cell needs data with their values");
            fault.place = model.columns.first().map(|column| column.place.clone());
            return Err(fault.hint("add a data cell above; it need not hold the observed columns").into());
        }
        // An exact rank needs no input's samples, so a missing table is an error only where it is read.
        let table = |name: String| context.table(&name).ok().map(|table| (name, table));
        let tables: IndexMap<String, Table> = tables_named(&text).into_iter().filter_map(table).collect();
        let mut output = report(&identify(&model, data, &tables, context.work())?);
        if !model.effects.is_empty() {
            let names = Vec::from_iter(model.effects.iter().map(|effect| &effect.name));
            output.fields["effects_of_one_subject"] = json!(names);
            let names = quoted(names);
            output.verdict += &format!(
                " The random effects ({names}) are treated as parameters of one subject; their distribution is not examined."
            );
        }
        Ok(output)
    }
}

fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Globally => "globally",
        Verdict::Locally(_) => "locally",
        Verdict::No => "no",
        Verdict::Undecided => "undecided",
    }
}

fn meaning(verdict: Verdict) -> String {
    match verdict {
        Verdict::Globally => "one value".to_owned(),
        Verdict::Locally(Some(values)) => format!("{values} values give the same outputs"),
        Verdict::Locally(None) => "one value, or a few separate ones".to_owned(),
        Verdict::No => "a whole range gives the same outputs".to_owned(),
        Verdict::Undecided => "cannot tell".to_owned(),
    }
}

fn report(found: &Identified) -> Output {
    let Identified { rank, verdicts, combinations, equation, singular_values, unseen_thresholds } = found;
    let is_decided = verdicts.iter().all(|entry| entry.1 != Verdict::Undecided);
    let table = Table::new([
        Column::of_text("parameter", verdicts.iter().map(|entry| &entry.0)),
        Column::of_text("identifiable", verdicts.iter().map(|entry| word(entry.1))),
        Column::of_text("meaning", verdicts.iter().map(|entry| meaning(entry.1))),
    ]);
    let mut summary = vec![Block::Table(table.clone())];
    if *rank < verdicts.len() && !combinations.is_empty() {
        summary.push(Block::Table(Table::new([Column::of_text("identifiable combinations", combinations)])));
    }
    if let Some(equation) = equation {
        summary.extend([Block::Markdown("The input-output equation:".to_owned()), Block::ModelText(equation.clone())]);
    }
    let mut warnings = Vec::new();
    if !unseen_thresholds.is_empty() {
        warnings.push(format!(
            "derivatives miss the effect of {} on a jump, or on a threshold that is never crossed; try other start values, or a profile",
            quoted(unseen_thresholds)
        ));
    } else if !is_decided {
        warnings
            .push("the singular values fall off without a gap; start values nearer the truth may give one".to_owned());
    } else if combinations.len() < *rank {
        warnings.push(format!("no formula was found for {} of the {rank} combinations", rank - combinations.len()));
    }
    let parameters: Map<_, _> = verdicts.iter().map(|(name, verdict)| (name.clone(), word(*verdict).into())).collect();
    Output {
        fields: json!({
            "method": if singular_values.is_some() { "numerical" } else { "exact" },
            "rank": is_decided.then_some(rank), "parameters": parameters, "combinations": combinations,
            "equation": equation, "singular_values": singular_values,
        }),
        badge: if is_decided { format!("rank {rank} of {}", verdicts.len()) } else { "undecided".to_owned() },
        verdict: verdict(found, is_decided),
        figures: singular_values.iter().map(|values| figure(values, *rank)).collect(),
        method: super::methods::structure(singular_values.is_none(), equation.is_some()),
        summary,
        warnings,
        ..Output::of_table(table)
    }
}

fn verdict(found: &Identified, is_decided: bool) -> String {
    let (rank, all) = (found.rank, found.verdicts.len());
    let names = |pick: fn(Verdict) -> bool| quoted(found.verdicts.iter().filter(|own| pick(own.1)).map(|own| &own.0));
    let (lost, several) = (names(|own| own == Verdict::No), names(|own| matches!(own, Verdict::Locally(Some(_)))));
    let how = if found.singular_values.is_some() { "numerical" } else { "exact" };
    let mut text = if !is_decided {
        format!("Cannot tell. Ideal data determine at least {} of the {all} parameters", count(rank, "combination"))
    } else if !lost.is_empty() {
        let (all, rank) = (count(all, "parameter"), count(rank, "combination"));
        format!("No data of this kind can determine {lost}: {all} leave only {rank}")
    } else if found.verdicts.iter().all(|own| own.1 == Verdict::Globally) {
        "Ideal data determine every parameter uniquely".to_owned()
    } else {
        "Ideal data determine every parameter, at least locally".to_owned()
    };
    text += &format!(" ({how} rank).");
    if !several.is_empty() {
        text += &format!(" Separate values of {several} give the same outputs, unless bounds rule them out.");
    }
    text
}

/// The singular values that decide a numerical rank.
fn figure(singular_values: &[f64], rank: usize) -> Figure {
    let points: Vec<[f64; 2]> = singular_values.iter().zip(0..).map(|(&value, i)| [i.into(), value]).collect();
    let x = Axis::of_names("Direction", (1..=points.len()).map(|i| i.to_string()));
    let mut panel = Panel::new(x, Axis::new("Singular value").log(true));
    panel = panel.with(0, "moves the outputs", Mark::Points(points[..rank].to_vec()));
    if rank < points.len() {
        panel = panel.with(1, "within the solver's error", Mark::Points(points[rank..].to_vec()));
    }
    Figure::new("Singular values of the sensitivities", vec![panel]).named("singular-values")
}
