//! Simple combinations that span the best informed directions at the estimate, though not elsewhere.

use nalgebra::DMatrix;

use super::Scale;
use super::change::FullModel;
use super::curvature::{ProfiledInformation, descending};
use crate::infer::identify::algebra::{Echelon, largest, mentioned, product, sum};
use crate::infer::identify::combine::{Combination, derived};
use crate::model::NodeId;
use crate::work::{Error, Result, rounded};

/// A power may be rounded by this much, against the largest in its product.
const ROUNDING: f64 = 0.1;

/// One of the combinations from which the fewer are made.
struct Part {
    node: NodeId,
    value: f64,
    /// The change in it that counts as 1.
    size: f64,
}

/// `keep` combinations of the `exact` ones. Directions are compared by relative changes, so that units do not matter.
pub fn combinations(
    full: &mut FullModel,
    curvature: &ProfiledInformation,
    exact: &[Combination],
    keep: usize,
    scale: Scale,
) -> Result<Vec<Combination>> {
    let estimate = full.estimate.clone();
    let mut jacobian = DMatrix::zeros(exact.len(), estimate.len());
    let mut sizes = Vec::new();
    for (mut row, combination) in jacobian.row_iter_mut().zip(exact) {
        let gradient = full.gradient(combination.node, &estimate);
        let size = [full.value(combination.node).abs(), largest(&gradient)].into_iter().find(|size| size.is_normal());
        sizes.push(size.unwrap_or(1.0));
        row.iter_mut().zip(gradient).for_each(|(entry, own)| *entry = own / size.unwrap_or(1.0));
    }
    let back = jacobian.pseudo_inverse(1e-12).map_err(Error::new)?;
    let mut information = back.transpose() * curvature.expected(&full.sizes) * back;
    // What is near zero on a linear scale may still be known well, and is then measured by its error.
    let mut parts = Vec::new();
    for (i, (combination, size)) in exact.iter().zip(sizes).enumerate() {
        let is_log = mentioned(&full.cases.model.graph, combination.node).iter().all(|&j| full.parameter(j).log);
        let error = information[(i, i)].sqrt().recip();
        let gain = if is_log || !error.is_finite() { 1.0 } else { error.max(1.0) };
        information.row_mut(i).scale_mut(gain);
        information.column_mut(i).scale_mut(gain);
        parts.push(Part { node: combination.node, value: full.value(combination.node), size: size * gain });
    }

    let leading = descending(information).into_iter().take(keep).map(|pair| pair.1.as_slice().to_vec());
    let mut span = Echelon::of(parts.len(), 1e-9, leading);
    span.rows.sort_by_cached_key(|row| row.0);
    let named = derived(&mut full.cases);
    let combination = |(pivot, row): &(usize, Vec<f64>)| {
        let terms: Vec<(&Part, f64)> =
            parts.iter().zip(row.iter().copied()).filter(|term| term.1.abs() > ROUNDING).collect();
        if terms.len() == 1 {
            return exact[*pivot].clone();
        }
        let node = written(full, &terms, &parts[*pivot], scale);
        Combination { node, name: named.iter().find(|own| own.node == node).map(|own| own.name.clone()) }
    };
    Ok(span.rows.iter().map(combination).collect())
}

/// The sum or the product that changes as the weighted terms do, whichever is the more natural.
fn written(full: &mut FullModel, terms: &[(&Part, f64)], pivot: &Part, scale: Scale) -> NodeId {
    let graph = &mut full.cases.model.graph;
    let weights: Vec<_> = terms.iter().map(|(part, weight)| (part.node, weight * pivot.size / part.size)).collect();
    let power =
        |(part, weight): &(&Part, f64)| (part.node, weight * (part.value / part.size) / (pivot.value / pivot.size));
    let powers: Vec<_> = terms.iter().map(power).collect();
    let off_one = |terms: &[(NodeId, f64)]| terms.iter().map(|term| (term.1.abs() - 1.0).abs()).fold(0.0, f64::max);
    let is_plain_sum = off_one(&weights) < off_one(&powers).min(0.03);
    if scale == Scale::Linear || terms.iter().any(|term| term.0.value <= 0.0) || (is_plain_sum && scale == Scale::Auto)
    {
        let short =
            |&(node, weight): &(NodeId, f64)| (node, if is_plain_sum { weight.signum() } else { rounded(weight, 2) });
        return sum(graph, &weights.iter().map(short).collect::<Vec<_>>());
    }
    let is_whole = |times: &f64| powers.iter().all(|own| ((own.1 * times).round() / times - own.1).abs() <= ROUNDING);
    let times = [1.0, 2.0, 3.0, 4.0].into_iter().find(is_whole).unwrap_or(5.0);
    product(graph, &powers.iter().map(|&(node, power)| (node, (power * times).round())).collect::<Vec<_>>())
}
