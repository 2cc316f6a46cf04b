//! The information about the parameters of the process, and its eigenvalues.

use itertools::Itertools;
use nalgebra::{DMatrix, DVector, SymmetricEigen};

use super::Scale;
use super::change::FullModel;
use crate::infer::fit::{Fit, Information};
use crate::infer::likelihood::Problem;
use crate::numeric::{Arrow, ordered, replaced};
use crate::work::{Cancel, Diagnostic, Result, significant};

/// Of the likelihood alone, on the scale of the search, with the noise parameters profiled out.
pub struct ProfiledInformation {
    expected: DMatrix<f64>,
    observed: DMatrix<f64>,
    /// From the expected information, whose zeros are sharp and free of units.
    information: Information,
    /// How much each parameter changes in a unit step of the search.
    stretches: Vec<f64>,
}

pub struct Spectrum {
    pub names: Vec<String>,
    /// Which parameters are on a log scale.
    pub logs: Vec<bool>,
    /// The best informed first.
    pub eigenvalues: Vec<f64>,
    pub eigenvectors: Vec<Vec<f64>>,
}

/// Differences of the exact gradient: central ones, except at a bound.
fn hessian(problem: &Problem, x: &[f64], expected: &DMatrix<f64>, cancel: &Cancel) -> Result<DMatrix<f64>> {
    let (mut likelihood, mut hessian) = (problem.data_likelihood(cancel), expected.clone());
    for (i, coordinate) in problem.coordinates.iter().enumerate().filter(|&(i, _)| expected[(i, i)] > 0.0) {
        let deviation = expected[(i, i)].sqrt().recip();
        let size = if coordinate.log { 1.0 } else { x[i].abs().max(deviation.min(1e3 * coordinate.typical)) };
        let step = problem.precision().cbrt() * size.min(100.0 * deviation);
        let ends = [-step, step].map(|step| coordinate.clamp(x[i] + step));
        let [below, above] = ends.map(|end| likelihood.gradient(&replaced(x, i, end)));
        cancel.check()?;
        if let (Ok(below), Ok(above), true) = (below, above, ends[0] < ends[1]) {
            let change = DVector::from_vec(above.gradient) - DVector::from_vec(below.gradient);
            hessian.set_column(i, &(change / (ends[1] - ends[0])));
        }
    }
    Ok((hessian.transpose() + hessian) / 2.0)
}

/// `A - B D⁻¹ Bᵀ`: what is left for the `kept` parameters when the others may adjust.
fn schur_complement(matrix: &DMatrix<f64>, kept: &[usize], flat: f64) -> DMatrix<f64> {
    let others: Vec<usize> = (0..matrix.nrows()).filter(|i| !kept.contains(i)).collect();
    let block = |rows: &[usize], columns: &[usize]| matrix.select_rows(rows).select_columns(columns);
    let mut rest = block(kept, kept);
    for axis in Information::about(|_| true, &Arrow::from_dense(&block(&others, &others)), flat).axes.some(usize::MAX) {
        let shared = block(kept, &others) * axis;
        rest -= &shared * shared.transpose();
    }
    for (i, &own) in kept.iter().enumerate() {
        if rest[(i, i)].abs() < 1e-10 * matrix[(own, own)].abs() {
            rest.fill_row(i, 0.0);
            rest.fill_column(i, 0.0);
        }
    }
    rest
}

/// The eigenvalues in descending order, each with its vector.
pub fn descending(matrix: DMatrix<f64>) -> Vec<(f64, DVector<f64>)> {
    let eigen = SymmetricEigen::new(matrix);
    let vectors = eigen.eigenvectors.column_iter().map(|vector| vector.into_owned());
    eigen.eigenvalues.iter().copied().zip(vectors).sorted_by_cached_key(|each| ordered(-each.0)).collect()
}

impl ProfiledInformation {
    /// `unknown` are indices into the fit's parameters.
    pub fn of(fit: &Fit, unknown: &[usize], cancel: &Cancel) -> Result<ProfiledInformation> {
        let (problem, x) = (&fit.problem, fit.position());
        let at = problem.data_likelihood(cancel).fisher_information(&x).map_err(|_| problem.explain(&x, cancel))?;
        let expected = at.curvature.to_dense();
        // A likelihood with corners has no second derivative to observe.
        let has_corners = problem.study.model.observations.iter().any(|observation| observation.family.has_corner());
        let observed = if has_corners { expected.clone() } else { hessian(problem, &x, &expected, cancel)? };
        let kept: Vec<usize> = unknown.iter().filter_map(|&index| problem.free_index(index)).collect();
        let [expected, observed] = [expected, observed].map(|matrix| schur_complement(&matrix, &kept, at.flat));
        let stretches = kept.iter().map(|&i| problem.stretch(i, &fit.best().values)).collect();
        let mut matrix = Arrow::from_dense(&expected);
        // Noise parameters of least squares share no information with the others.
        matrix.root =
            at.curvature.root.filter(|_| problem.sole_scale().is_some()).map(|root| root.select_columns(&kept));
        let information = Information::about(|_| true, &matrix, at.flat);
        Ok(ProfiledInformation { expected, observed, information, stretches })
    }

    pub fn rank(&self) -> usize {
        self.information.rank()
    }

    fn in_units(&self, matrix: &DMatrix<f64>, units: &[f64]) -> DMatrix<f64> {
        let factor = |i: usize| units[i] / self.stretches[i];
        matrix.map_with_location(|i, j, entry| entry * factor(i) * factor(j))
    }

    /// With each parameter measured in its entry of `units`.
    pub fn expected(&self, units: &[f64]) -> DMatrix<f64> {
        self.in_units(&self.expected, units)
    }

    /// The directions that the information leaves flat, in those units.
    pub fn flat(&self, units: &[f64]) -> Vec<Vec<f64>> {
        let converted = |flat: DVector<f64>| (0..units.len()).map(|i| flat[i] * self.stretches[i] / units[i]).collect();
        self.information.flat.some(usize::MAX).map(converted).collect()
    }

    /// If the flat directions are `structural`, their eigenvalues are exactly 0 rather than the error of differences.
    pub fn spectrum(&self, full: &FullModel, scale: Scale, structural: bool) -> Result<Spectrum> {
        let count = full.estimate.len();
        let names: Vec<String> = (0..count).map(|i| full.parameter(i).name.clone()).collect();
        let is_log = |i: usize| scale == Scale::Log || (scale == Scale::Auto && full.parameter(i).log);
        let logs: Vec<bool> = (0..count).map(is_log).collect();
        if let Some(i) = (0..count).find(|&i| logs[i] && full.estimate[i] <= 0.0) {
            let value = significant(full.estimate[i], 4);
            let fault = Diagnostic::new(format!("`{}` is estimated at {value}, which has no logarithm", names[i]));
            return Err(fault.hint("use `scale = \"auto\"`, or declare the parameter `log`").into());
        }
        let units: Vec<f64> = (0..count).map(|i| if logs[i] { full.estimate[i] } else { 1.0 }).collect();
        let flat = if structural { self.flat(&units) } else { Vec::new() };
        let entry = |i: usize, j: usize| flat.get(j).map_or_else(|| f64::from(i + flat.len() == j), |own| own[i]);
        let basis = DMatrix::from_fn(count, flat.len() + count, entry).qr().q();
        let informed = basis.columns(flat.len(), count - flat.len());
        let reduced = informed.transpose() * self.in_units(&self.observed, &units) * informed;
        if reduced.iter().any(|entry| !entry.is_finite()) {
            let fault = Diagnostic::new("the information overflows on this scale");
            return Err(fault.hint("use `scale = \"auto\"`").into());
        }
        let pairs = descending(reduced).into_iter().map(|(value, vector)| (value, informed * vector));
        let pairs = pairs.chain((0..flat.len()).map(|j| (0.0, basis.column(j).into_owned())));
        let signed = |vector: DVector<f64>| -> Vec<f64> {
            let sign = vector[vector.iamax()].signum();
            vector.iter().map(|entry| if entry.abs() < 1e-14 { 0.0 } else { sign * entry }).collect()
        };
        let (eigenvalues, eigenvectors) = pairs.map(|(value, vector)| (value, signed(vector))).unzip();
        Ok(Spectrum { names, logs, eigenvalues, eigenvectors })
    }
}
