//! What a reduction adds to the result of its fit.

use itertools::Itertools;
use serde_json::json;

use super::figures;
use crate::cells::{Block, Output};
use crate::infer::reparameterise::{Reduction, Spectrum};
use crate::table::{Column, Table};
use crate::work::{count, listed, quoted, significant};

/// A change in the log-likelihood that no interval would show.
const SLIGHT: f64 = 1e-3;

/// `lost` is the log-likelihood that the `refit` has lost against the original fit.
pub fn extend(is_grouped: bool, reduction: &Reduction, lost: f64, mut refit: Output) -> Output {
    let Reduction { spectrum, rank, kept, combinations, model, .. } = reduction;
    let fields = [
        ("names", json!(spectrum.names)),
        ("eigenvalues", json!(spectrum.eigenvalues)),
        ("eigenvectors", json!(spectrum.eigenvectors)),
        ("rank", json!(rank)),
        ("combinations", combinations.iter().map(|entry| entry.1.as_str()).collect()),
        ("combination_names", combinations.iter().map(|entry| entry.0.as_str()).collect()),
        ("exact", json!(reduction.is_exact)),
        ("held", json!(model.held)),
        ("model", json!(model.text)),
        ("loglik_lost", json!(lost)),
    ];
    fields.into_iter().for_each(|(name, value)| refit.fields[name] = value);
    refit.tables.insert("directions".to_owned(), directions(spectrum));
    if combinations.iter().any(|(name, formula)| name != formula) || reduction.drops_directions() {
        refit.summary.push(Block::ModelText(model.text.clone()));
    }
    let first = [figures::eigenvalues(spectrum, *rank, *kept), figures::loadings(spectrum, *rank)];
    Output {
        badge: format!("{kept} of {}", count(spectrum.names.len(), "parameter")),
        verdict: format!("{} {}", verdict(reduction, lost), refit.verdict),
        method: format!("{} {}", crate::cells::methods::reduction(*kept, spectrum.names.len()), refit.method),
        figures: first.into_iter().chain(refit.figures).collect(),
        warnings: [warnings(is_grouped, reduction, lost), refit.warnings].concat(),
        better: Vec::from_iter(reduction.better.clone().map(|optimum| (0, optimum))),
        ..refit
    }
}

/// Puts another spelling of the reduced model into its result.
pub fn respell(output: &mut Output, model: &str) {
    output.fields["model"] = model.into();
    for block in &mut output.summary {
        if let Block::ModelText(text) = block {
            model.clone_into(text);
        }
    }
}

/// One row for each parameter in each direction.
fn directions(spectrum: &Spectrum) -> Table {
    let count = spectrum.names.len();
    let rows = || (0..count).cartesian_product(0..count);
    Table::new([
        Column::of_numbers("direction", rows().map(|(i, _)| i as f64 + 1.0)),
        Column::of_numbers("eigenvalue", rows().map(|(i, _)| spectrum.eigenvalues[i])),
        Column::of_text("parameter", rows().map(|(_, j)| &spectrum.names[j])),
        Column::of_numbers("loading", rows().map(|(i, j)| spectrum.eigenvectors[i][j])),
    ])
}

fn verdict(reduction: &Reduction, lost: f64) -> String {
    let Reduction { rank, kept, combinations, .. } = reduction;
    let all = reduction.spectrum.names.len();
    let shown = |(name, formula): &(String, String)| {
        if name == formula || formula.len() > 40 { format!("`{name}`") } else { format!("`{name} = {formula}`") }
    };
    let new = listed(combinations.iter().map(shown));
    let stays = *kept == all && combinations.iter().all(|(name, formula)| name == formula);
    let offer = match kept.min(&reduction.structural_rank).saturating_sub(*rank) {
        0 => String::new(),
        weak => format!(
            " At this estimate only, {} flat; `keep = {rank}` would hold that, and make later intervals conditional.",
            if weak == 1 { "one direction is".to_owned() } else { format!("{weak} directions are") }
        ),
    };
    let verdict = if stays && !offer.is_empty() {
        "There is no exact reduction, so the model stays as it is.".to_owned()
    } else if stays {
        let further = if all > 1 { format!(" `keep = {}` would drop the weakest.", all - 1) } else { String::new() };
        format!("No direction is flat, so the model stays as it is.{further}")
    } else if *kept == all {
        format!("The same model, in {new}.")
    } else if reduction.is_exact {
        format!("The data see the {all} parameters only through {new}. This is exact: it holds at other values too.")
    } else {
        let lost = if lost.abs() < SLIGHT { "no".to_owned() } else { significant(lost, 2) };
        format!(
            "Kept {new}, with {rank} of {all} directions informed. This is approximate: it holds near the estimate, and loses {lost} log-likelihood."
        )
    };
    verdict + &offer
}

fn warnings(is_grouped: bool, reduction: &Reduction, lost: f64) -> Vec<String> {
    let Reduction { spectrum, rank, kept, model, unsolved, lost_priors, .. } = reduction;
    let mut warnings = Vec::new();
    if !reduction.is_exact {
        warnings.push("the dropped directions stay at the estimate, so intervals and bands from this fit leave out their uncertainty; those that they move are marked conditional".to_owned());
    } else if !model.held.is_empty() {
        let verb = if model.held.len() == 1 { "stays at its estimate" } else { "stay at their estimates" };
        warnings.push(format!("{} {verb}, an arbitrary choice; trust the combinations and what was measured, not hidden states, other definitions or other experiments", quoted(&model.held)));
    } else if reduction.drops_directions() && reduction.defines {
        warnings.push(
            "the flat directions stay at the estimate, so profile the original parameters in the original fit"
                .to_owned(),
        );
    }
    if !unsolved.is_empty() {
        warnings.push(format!(
            "no parameter could give way to {}, so the reduced model derives what the data determine; name it in a profile's `of`",
            quoted(unsolved)
        ));
    }
    if reduction.combinations.len() < *kept {
        let lacking = kept - reduction.combinations.len();
        warnings.push(format!("no formula was found for {lacking} of the {kept} combinations"));
    }
    if !model.left_out.is_empty() {
        let left_out = quoted(&model.left_out);
        warnings.push(format!("the reduced model leaves out {left_out}, which only the held values would decide"));
    }
    if !lost_priors.is_empty() {
        warnings.push(format!(
            "the reduced model has lost the priors of {}; give the new parameters their own",
            quoted(lost_priors)
        ));
    } else if lost < -SLIGHT {
        warnings.push(format!(
            "the reduced model fits better than the original by {}: that fit stopped short, or bounds held it that the new parameters do not keep",
            significant(-lost, 2)
        ));
    }
    if spectrum.eigenvalues[..*rank].iter().any(|&value| value < 0.0) {
        warnings
            .push("an eigenvalue is negative: the estimate is not a peak of the likelihood, as on a bound".to_owned());
    }
    if is_grouped {
        warnings.push("the eigenvalues are those of the first group that was fitted".to_owned());
    }
    warnings
}
