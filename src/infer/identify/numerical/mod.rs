//! The rank of sensitivities at random points, decided by a gap in their singular values.

mod jumps;
mod placement;
mod points;
mod schedule;
mod sensitivities;

use itertools::Itertools;
use rand::Rng;

pub use points::nearby;

use super::algebra::{largest, mentioned};
use super::cases::Cases;
use super::combine::{NullSpace, NullSpaces};
use crate::infer::fit::Fit;
use crate::infer::scenario::Scenario;
use crate::work::{Error, Result, Work};
use placement::Placement;
use points::anywhere;
use sensitivities::{Sensitivities, Svd};

const PROBES: usize = 12;
/// So many must show the same gap.
const WITNESSES: usize = 3;
/// For each round, the logarithm of the factor within which its points lie.
const RADII: [f64; 5] = [0.3, 0.7, 2.0, 0.2, 4.0];

/// What the points agree on.
pub struct NumericalRank {
    /// If the rank is not clear, the flat directions are those that may be flat.
    pub null_spaces: NullSpaces<f64>,
    pub is_clear: bool,
    /// Parameters of a switch that moved no output at any point, or of a jump that a flat direction moves. Derivatives
    /// see neither the place of a jump nor a threshold that is never crossed, so the true rank may be higher.
    pub unseen_thresholds: Vec<usize>,
    /// At the clearest point, as shares of the largest.
    pub singular_values: Vec<f64>,
}

/// What ideal data would show, at points around the start values.
pub fn ideally(scenario: &Scenario, cases: &mut Cases, work: &Work) -> Result<NumericalRank> {
    // A parameter without a start may be of the size of a column, or of its inverse.
    let mut magnitudes = vec![1.0];
    for name in scenario.model.columns.iter().map(|column| column.name.as_str()).chain(["t"]) {
        let most = largest(&schedule::finite(scenario.table, name));
        magnitudes.extend([0.3 * most, 3.0 / most].into_iter().filter(|size| size.is_normal()));
    }
    let (jumps, placement) = (jumps::jumps(cases), Placement::new(scenario, cases));
    let point = |round: usize, work: &Work| -> Vec<f64> {
        let (magnitudes, mut random) = (if round == 0 { &magnitudes[..1] } else { &magnitudes }, work.seed.random());
        let value = |&i: &usize| anywhere(&scenario.parameters[i], magnitudes, RADII[round], &mut random);
        cases.unknown.iter().map(value).collect()
    };
    let mut found = probe(&schedule::ideal(scenario, cases, &point(0, work), &work.cancel)?, &point, &placement, work)?;
    // A jump that a flat direction moves may be seen all the same, as the lag of a bolus is beside its volume.
    for jump in jumps {
        if !found.null_spaces.is_invariant(&mut cases.model.graph, jump) {
            found.unseen_thresholds.extend(mentioned(&cases.model.graph, jump));
        }
    }
    found.unseen_thresholds = found.unseen_thresholds.into_iter().unique().collect();
    Ok(found)
}

/// What a fit's own rows show, at points around its estimate and around the start values. The second kind
/// keeps a limit that the estimate has run to from passing for a property of the model.
pub fn as_measured(fit: &Fit, cases: &mut Cases, work: &Work) -> Result<NumericalRank> {
    let (scenario, estimate) = (Scenario::of(&fit.problem), &fit.best().values);
    let experiment = fit.problem.experiment_of(&scenario.bind(&cases.outputs)?, &fit.problem.rows)?;
    let sensitivities =
        Sensitivities::new(cases, vec![experiment], vec![(0, 0); scenario.table.rows()], estimate.clone());
    let placement = Placement::new(&scenario, cases);
    let point = |round: usize, work: &Work| -> Vec<f64> {
        let mut random = work.seed.random();
        let is_near = round == 0 || random.random_bool(0.6);
        let value = |&i: &usize| match &scenario.parameters[i] {
            parameter if is_near => nearby(parameter, estimate[i], RADII[round], &mut random),
            parameter => anywhere(parameter, &[1.0], RADII[round], &mut random),
        };
        cases.unknown.iter().map(value).collect()
    };
    probe(&sensitivities, &point, &placement, work)
}

/// `point` gives the parameters for each attempt, and from its round. A rank counts wherever it is highest, since
/// at any point an effect may be too small to see, but none can be seen that is not there. Every other attempt has
/// its features placed among the data.
fn probe(
    sensitivities: &Sensitivities,
    point: &(dyn Fn(usize, &Work) -> Vec<f64> + Sync),
    placement: &Placement,
    work: &Work,
) -> Result<NumericalRank> {
    let mut svds: Vec<Svd> = Vec::new();
    let mut failure = None;
    let witnesses = |svds: &[Svd]| {
        let rank = svds.iter().map(|svd| svd.rank).max();
        svds.iter().filter(|svd| Some(svd.rank) == rank && svd.is_clear).count()
    };
    for round in 0..RADII.len() {
        let attempts = if round == 0 { 1 } else { PROBES };
        let read = |attempt: usize, work: &Work| {
            let mut point = point(round, work);
            if attempt % 2 == 1 {
                placement.apply(&mut point, &mut work.seed.named("placement").random());
            }
            Ok(sensitivities.svd(&point, &work.cancel))
        };
        for svd in work.part(round).round("points", attempts, read)? {
            match svd {
                Ok(svd) => svds.push(svd),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        if svds.iter().any(|svd| svd.flat.is_empty()) || witnesses(&svds) >= PROBES - 2 {
            break;
        }
    }
    let witnesses = witnesses(&svds);
    svds.sort_by(|a, b| (b.rank, b.is_clear).cmp(&(a.rank, a.is_clear)).then(b.gap.total_cmp(&a.gap)));
    let Some(best) = svds.first() else {
        return Err(failure.unwrap_or_else(|| Error::new("the model could not be evaluated")));
    };
    let (is_clear, singular_values) = (best.flat.is_empty() || witnesses >= WITNESSES, best.singular_values.clone());
    svds.truncate(witnesses.clamp(1, PROBES));
    let moves_only = |i: usize, flat: &[f64]| (0..flat.len()).all(|j| (flat[j] != 0.0) == (i == j));
    let is_unseen = |&i: &usize| {
        placement.thresholds.contains(&i) && svds.iter().all(|own| own.flat.iter().any(|flat| moves_only(i, flat)))
    };
    let unseen_thresholds = (0..svds[0].point.len()).filter(is_unseen).collect();
    let spaces = svds.into_iter().rev().map(|svd| NullSpace::new(svd.point, svd.flat)).collect();
    Ok(NumericalRank { null_spaces: NullSpaces::new(spaces), is_clear, unseen_thresholds, singular_values })
}
