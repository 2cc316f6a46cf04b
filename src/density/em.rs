//! Gaussian mixtures by the EM algorithm (Dempster, Laird and Rubin 1977), grown by splitting components.

use itertools::Itertools;
use nalgebra::{DMatrix, DVector};

use super::bandwidth::least_bandwidth;
use super::mixture::Mixture;
use super::multivariate::MultivariateT;
use crate::numeric::{ordered, sorted};
use crate::work::{Cancel, options};

options! {
    /// The limits on components.
    EmOptions {
        /// A component with less weight than this many rows is dropped, and none is split into smaller halves.
        fewest_rows: f64 = 2.5,
        /// Keeps a covariance regular, in standard units and relative to its diagonal.
        ridge: f64 = 1e-10,
        /// Tails are never heavier than this, or a draw on a log scale could be astronomical.
        least_df: f64 = 6.0,
        /// Splits are tried along at most this many directions, since each costs as much as a step of EM.
        most_directions: usize = 11,
    }
}
const OPTIONS: EmOptions = EmOptions::DEFAULT;

/// When EM stops.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stopping {
    /// Gain in log-likelihood per row and step.
    pub tolerance: f64,
    pub most_steps: usize,
}

/// Rows in standard units.
pub struct Sample {
    columns: Vec<DVector<f64>>,
    /// Added to each component's variances, so that none collapses onto a rounded value.
    least_variances: DVector<f64>,
}

/// The weighted count, mean and covariance of rows: the sufficient statistics of a component.
#[derive(Clone)]
pub struct Moments {
    rows: f64,
    mean: DVector<f64>,
    covariance: DMatrix<f64>,
}

impl Moments {
    fn of(columns: &[DVector<f64>], weights: &DVector<f64>) -> Moments {
        let (d, rows) = (columns.len(), weights.sum());
        let mean = DVector::from_iterator(d, columns.iter().map(|column| column.dot(weights) / rows));
        let centred: Vec<_> = columns.iter().zip(&mean).map(|(column, mean)| column.add_scalar(-mean)).collect();
        let mut covariance = DMatrix::zeros(d, d);
        for i in 0..d {
            let weighted = centred[i].component_mul(weights);
            (0..=i).for_each(|j| covariance[(i, j)] = weighted.dot(&centred[j]) / rows);
        }
        covariance.fill_upper_triangle_with_lower_triangle();
        Moments { rows, mean, covariance }
    }
}

impl Sample {
    pub fn new(columns: Vec<Vec<f64>>) -> Sample {
        let least =
            columns.iter().map(|column| least_bandwidth(&sorted(column.iter().copied())).powi(2) + OPTIONS.ridge);
        let least_variances = DVector::from_iterator(columns.len(), least);
        Sample { columns: columns.into_iter().map(DVector::from_vec).collect(), least_variances }
    }

    pub fn rows(&self) -> usize {
        self.columns[0].len()
    }

    /// The single component of all rows.
    pub fn whole(&self) -> Moments {
        Moments::of(&self.columns, &DVector::from_element(self.rows(), 1.0))
    }

    /// The rows' worth of weight that the pooled covariance has in that of a component of `rows`. It fades once they
    /// outnumber the columns, because even a little of another direction would thicken a piece of a thin curve.
    fn prior_rows(&self, rows: f64) -> f64 {
        let d = self.columns.len() as f64;
        d / (1.0 + rows / (2.0 * d))
    }

    fn regular(&self, mut covariance: DMatrix<f64>) -> DMatrix<f64> {
        covariance.set_diagonal(&(covariance.diagonal() * (1.0 + OPTIONS.ridge) + &self.least_variances));
        covariance
    }

    /// Each covariance is shrunk towards the shape of the pooled one (Friedman 1989), at about its own size, so that a
    /// component may have fewer rows than columns and a tight cluster stays tight.
    fn normals(&self, components: &[Moments]) -> Option<Vec<MultivariateT>> {
        let d = self.columns.len();
        let rows: f64 = components.iter().map(|each| each.rows).sum();
        let pooled =
            components.iter().fold(DMatrix::zeros(d, d), |sum, each| sum + &each.covariance * each.rows) / rows;
        let precision = self.regular(pooled.clone()).cholesky()?.inverse();
        let normal = |each: &Moments| {
            let size = precision.dot(&self.regular(each.covariance.clone())) / d as f64;
            let target = &pooled * size.powf(each.rows / (each.rows + 2.0 * OPTIONS.fewest_rows));
            let prior = self.prior_rows(each.rows);
            let covariance = (&each.covariance * each.rows + target * prior) / (each.rows + prior);
            MultivariateT::new(each.mean.as_slice().to_vec(), &self.regular(covariance), f64::INFINITY)
        };
        components.iter().map(normal).collect()
    }

    /// The distribution of a new row. A normal distribution estimated from `n` rows of `d` columns predicts by Student's,
    /// with `n - d` degrees of freedom and `(n + 1) / (n - d)` times the covariance, which gives Hotelling's region.
    pub fn predictive(&self, components: &[Moments]) -> Option<Mixture> {
        let total: f64 = components.iter().map(|each| each.rows).sum();
        let student = |(each, normal): (&Moments, MultivariateT)| {
            let rows = each.rows + self.prior_rows(each.rows) * (1.0 - each.rows / total);
            let df = (rows - self.columns.len() as f64).max(2.0);
            (each.rows.ln(), normal.widened(((rows + 1.0) / df).sqrt(), df.max(OPTIONS.least_df)))
        };
        Some(Mixture::new(components.iter().zip(self.normals(components)?).map(student).collect()))
    }

    /// The E step: each component's share of each row, and the mean log-likelihood.
    pub fn responsibilities(&self, components: &[Moments]) -> Option<(Vec<DVector<f64>>, f64)> {
        let total: f64 = components.iter().map(|each| each.rows).sum();
        let log_density = |(each, normal): (&Moments, MultivariateT)| {
            let peak = (each.rows / total).ln() + normal.log_density(0.0);
            let (mut sum, mut whitened) = (DVector::from_element(self.rows(), peak), Vec::new());
            for ((column, row), centre) in self.columns.iter().zip(&normal.root).zip(&normal.centre) {
                let scale = row[whitened.len()].recip();
                let mut next = column.map(|value| (value - centre) * scale);
                whitened.iter().zip(row).for_each(|(earlier, entry)| next.axpy(-entry * scale, earlier, 1.0));
                sum.cmpy(-0.5, &next, &next, 1.0);
                whitened.push(next);
            }
            sum
        };
        let mut shares: Vec<_> = components.iter().zip(self.normals(components)?).map(log_density).collect();
        let most = shares.iter().fold(shares[0].clone(), |most, each| most.zip_map(each, f64::max));
        let mut sums = DVector::zeros(self.rows());
        for each in &mut shares {
            // Most shares are negligible, and the exponential is the dearest step.
            each.zip_apply(&most, |share, most| {
                *share = if *share > most - 20.0 { (*share - most).exp() } else { 0.0 }
            });
            sums += &*each;
        }
        shares.iter_mut().for_each(|each| each.component_div_assign(&sums));
        Some((shares, most.mean() + sums.map(f64::ln).mean()))
    }

    pub fn improve(&self, mut components: Vec<Moments>, stopping: Stopping, cancel: &Cancel) -> Option<Vec<Moments>> {
        let mut last = f64::NEG_INFINITY;
        for _ in (0..stopping.most_steps).take_while(|_| !cancel.is_requested()) {
            let (shares, loglik) = self.responsibilities(&components)?;
            let kept = shares.iter().filter(|weights| weights.sum() >= OPTIONS.fewest_rows);
            components = kept.map(|weights| Moments::of(&self.columns, weights)).collect();
            if components.is_empty() {
                return None;
            } else if (loglik - std::mem::replace(&mut last, loglik)).abs() < stopping.tolerance {
                break;
            }
        }
        Some(components)
    }

    /// Splits the least normal components in two, to make `wanted` of them where their rows allow.
    pub fn split(&self, components: &[Moments], wanted: usize) -> Option<Vec<Moments>> {
        let shares = self.responsibilities(components)?.0;
        let mut members = vec![Vec::new(); components.len()];
        for row in 0..self.rows() {
            members[(0..shares.len()).max_by(|&a, &b| shares[a][row].total_cmp(&shares[b][row]))?].push(row);
        }
        let normals = self.normals(components)?;
        let split = |index: usize| Some((index, self.best_split(&members[index], &normals[index].scatter())?));
        let splits = (0..components.len()).filter_map(split).sorted_by_cached_key(|(_, split)| ordered(-split.0));
        let mut grown = components.to_vec();
        for (index, (_, [first, second])) in splits.take(wanted.saturating_sub(components.len())) {
            grown[index] = first;
            grown.push(second);
        }
        Some(grown)
    }

    /// Cuts the rows at their mean, across a column or the principal axis. Any such cut of a normal cloud narrows it
    /// by `1 - 2 / pi` in variance, so the gain in log-likelihood beyond that measures bends and gaps.
    fn best_split(&self, rows: &[usize], covariance: &DMatrix<f64>) -> Option<(f64, [Moments; 2])> {
        let columns: Vec<_> = self.columns.iter().map(|column| column.select_rows(rows)).collect();
        let axes = covariance.clone().try_symmetric_eigen(1e-12, 1000)?;
        let principal = axes.eigenvectors.column(axes.eigenvalues.imax());
        let along =
            columns.iter().zip(&principal).fold(DVector::zeros(rows.len()), |sum, (x, &weight)| sum + x * weight);
        let centred = columns.iter().chain([&along]).map(|values| values.add_scalar(-values.mean()));
        let mut directions: Vec<_> = centred.map(|values| (jarque_bera(&values), values)).collect();
        directions.sort_by_cached_key(|direction| ordered(-direction.0));

        let n = rows.len() as f64;
        let loglik = |part: &Moments| {
            let prior = self.prior_rows(part.rows);
            let shrunk = (&part.covariance * part.rows + covariance * prior) / (part.rows + prior);
            Some(part.rows * ((part.rows / n).ln() - 0.5 * self.regular(shrunk).cholesky()?.ln_determinant()))
        };
        let if_normal = n * (0.5_f64.ln() - 0.5 * (1.0 - std::f64::consts::FRAC_2_PI).ln());
        let uncut = loglik(&Moments::of(&columns, &DVector::from_element(rows.len(), 1.0)))? + if_normal;
        let cut = |(_, values): &(f64, DVector<f64>)| {
            let halves = [true, false].map(|side| Moments::of(&columns, &values.map(|x| f64::from((x < 0.0) == side))));
            let gain = loglik(&halves[0])? + loglik(&halves[1])? - uncut;
            halves.iter().all(|half| half.rows >= OPTIONS.fewest_rows).then_some((gain, halves))
        };
        directions.iter().take(OPTIONS.most_directions).filter_map(cut).max_by(|one, other| one.0.total_cmp(&other.0))
    }
}

/// How far the skewness and kurtosis of centred values are from a normal distribution's.
fn jarque_bera(centred: &DVector<f64>) -> f64 {
    let squares = centred.component_mul(centred);
    let (n, variance) = (centred.len() as f64, squares.mean());
    let (skewness, kurtosis) =
        (squares.dot(centred) / n / variance.powf(1.5), squares.dot(&squares) / n / variance.powi(2));
    (skewness.powi(2) + 0.25 * (kurtosis - 3.0).powi(2)).max(0.0)
}
