//! Follows the directions that an approximate reduction drops, by their profiles in the full model.

use super::change::{Change, FullModel};
use crate::infer::fit::{Optimum, Threshold};
use crate::infer::groups::unless_cancelled;
use crate::infer::held::HeldDirections;
use crate::infer::identify::algebra::largest;
use crate::infer::identify::combine::Combination;
use crate::infer::intervals::{ProfileOptions, Profiles};
use crate::infer::profile::{Ending, Profile};
use crate::numeric::ordered;
use crate::work::{Result, Work};

/// `exact` are the combinations that the data depend on. Also gives any better optimum that the profiles meet.
pub fn follow(
    full: &mut FullModel,
    change: &Change,
    exact: Vec<Combination>,
    work: &Work,
) -> Result<(HeldDirections, Option<Optimum>)> {
    let (point, mut span) = (full.generic.clone(), full.gradients(&change.combinations, 1e-5));
    let mut gradients: Vec<_> = exact.iter().map(|own| (own.node, full.gradient(own.node, &point))).collect();
    // Those that the new parameters explain least come first, and stand for the rest.
    let unexplained = |gradient: &Vec<f64>| largest(&span.reduce(gradient.clone()).0) / largest(gradient);
    gradients.sort_by_cached_key(|gradient| ordered(-unexplained(&gradient.1)));
    gradients.retain(|(_, gradient)| span.add(gradient.clone()).is_none());
    let (study, model) = (&full.fit.problem.study, &full.cases.model);
    let dropped: Vec<String> = gradients.iter().map(|(node, _)| model.show(*node)).collect();
    let traced = study.formulas(&dropped).and_then(|formulas| {
        let (levels, threshold) = (vec![0.95], Threshold::Auto);
        let options = ProfileOptions { formulas: Some(formulas), levels, threshold, grid: Vec::new() };
        options.single(full.fit.clone(), &work.part(2), &|_| ())
    });
    let traced = unless_cancelled(traced)?.ok();

    let held = holding(full, change, traced.as_ref().and_then(points).unwrap_or_default());
    Ok((held, traced.and_then(|traced| traced.better())))
}

pub fn holding(full: &FullModel, change: &Change, points: Vec<Vec<f64>>) -> HeldDirections {
    let (study, model) = (&full.fit.problem.study, &full.cases.model);
    let new = change.combinations.iter().zip(&change.names).filter(|(own, _)| own.name.is_none());
    let definitions: String = new.map(|(own, name)| format!("\n{name} = {}", model.show(own.node))).collect();
    HeldDirections { model: format!("{}{definitions}", study.model.text), setup: study.setup.clone(), points }
}

/// Those under the threshold; `None` if a profile was not followed to its end.
fn points(traced: &Profiles) -> Option<Vec<Vec<f64>>> {
    let of = |profile: &Profile| {
        let interval = profile.intervals.first().filter(|own| own.ends.iter().all(|end| end.ending != Ending::Lost))?;
        let under = profile.samples.iter().filter(|sample| sample.deviance <= interval.threshold);
        Some(under.map(|sample| sample.x.clone()).collect::<Vec<_>>())
    };
    Some(traced.profiles.iter().map(of).collect::<Option<Vec<_>>>()?.concat())
}
