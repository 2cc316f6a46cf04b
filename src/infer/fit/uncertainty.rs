//! Standard errors and thresholds that allow for the noise having been estimated.

use nalgebra::{DMatrix, DVector};
use rand::Rng;

use super::cox_reid::{self, NUDGE, variance_share};
use super::information::Information;
use super::local::polish;
use super::optimum::Fit;
use super::satterthwaite::Satterthwaite;
use super::threshold::{Reference, Threshold};
use crate::infer::likelihood::{Adjustment, Degenerate, Integration, Likelihood, Problem};
use crate::numeric::{Arrow, chi_square_quantile, nonzero, replaced};
use crate::optimise::{Coordinate, Evaluation};
use crate::work::{Cancel, Result, Seed};

/// With fewer degrees of freedom, Student's quantiles are too large to compute with.
const FEWEST_DEGREES: f64 = 0.5;
/// The axes over which a mean over all directions is taken.
const MOST_AXES: usize = 200;

/// What the data say about how far an estimate may be from the truth.
///
/// Each noise parameter is adjusted for the fitted means ([`Adjustment`]), and has its own count: its rows, weighted
/// by the information that they carry, less their leverages. A quantity whose variance `v` depends on these has
/// `2 / var(log v)` degrees of freedom (Satterthwaite 1946). With one noise level, that is Student's `n - p`.
pub struct Uncertainty {
    /// At the estimate.
    pub information: Information,
    /// The parameters, those of the noise included, less those that are redundant wherever they are.
    pub rank: usize,
    /// The estimate, with its noise parameters adjusted.
    pub adjusted: Vec<f64>,
    pub adjustments: Vec<Adjustment>,
    noise: NoiseLevels,
}

enum NoiseLevels {
    /// Known, or one scale for all rows.
    Simple(Reference),
    Separate(Box<Separate>),
    Population(Box<Satterthwaite>),
}

/// At the adjusted estimate. The lists run over the adjustments.
struct Separate {
    /// The information at the estimate itself.
    unadjusted: Arrow,
    /// With the variances that REML gives the noise parameters.
    restricted: Information,
    /// About the other parameters, were the noise known.
    means: Information,
    /// The information with one noise parameter nudged.
    nudged: Vec<Arrow>,
    /// The share of a noise parameter's information that the fitted means leave.
    kept: Vec<f64>,
}

impl Problem {
    /// The position with a free parameter multiplied by a factor.
    pub fn scaled(&self, x: &[f64], i: usize, factor: f64) -> Vec<f64> {
        replaced(x, i, if self.coordinates[i].log { x[i] + factor.ln() } else { x[i] * factor })
    }
}

impl Fit {
    pub fn uncertainty(&self, cancel: &Cancel) -> Result<Uncertainty> {
        Uncertainty::at(&self.problem, &self.position(), &mut *self.problem.likelihood(cancel), cancel)
    }

    /// Why the data cannot say how uncertain the estimates are, if they cannot.
    pub fn without_intervals(&self, cancel: &Cancel) -> Result<Option<Degenerate>> {
        let rank = || self.uncertainty(cancel).map_or(self.problem.free.len(), |uncertainty| uncertainty.rank);
        self.problem.degeneracy(&self.best().values, &rank, cancel)
    }
}

impl Uncertainty {
    /// `likelihood` is the problem's.
    pub(super) fn at(problem: &Problem, x: &[f64], likelihood: &mut dyn Likelihood, cancel: &Cancel) -> Result<Self> {
        if problem.is_population() {
            return Uncertainty::of_population(problem, x, cancel);
        }
        let at = likelihood.fisher_information(x).map_err(|_| problem.explain(x, cancel))?;
        let information = Information::of(&at);
        let is_full = information.flat.is_empty();
        let rank = if is_full { x.len() } else { generic_rank(problem, x, likelihood).max(information.rank()) };
        let (adjusted, noise) = (x.to_vec(), NoiseLevels::Simple(Reference::CHI_SQUARE));
        let mut found = Uncertainty { information, rank, adjusted, adjustments: Vec::new(), noise };
        if let Some(index) = problem.sole_scale() {
            let (reference, estimate) = (Reference::regression(problem.n, rank - 1), problem.own(index, x[index]));
            found.adjusted = problem.scaled(x, index, reference.inflation.sqrt());
            found.adjusted[index] = problem.coordinates[index].clamp(found.adjusted[index]);
            found.adjustments =
                vec![Adjustment { index, estimate, leverage: (rank - 1) as f64, share: 1.0, power: -2.0, table: None }];
            found.noise = NoiseLevels::Simple(reference);
        } else if problem.is_noise.contains(&true) {
            found.separate(problem, &at, cancel)?;
        }
        Ok(found)
    }

    fn of_population(problem: &Problem, x: &[f64], cancel: &Cancel) -> Result<Self> {
        let (at, population, adjustments) = Satterthwaite::at(problem, x, cancel)?;
        let (adjusted, information) = (population.adjusted(problem, x), Information::of(&at));
        let mut rank = information.rank();
        if rank < x.len() {
            rank = rank.max(generic_rank(problem, x, &mut *problem.integrated(Integration::Laplace, cancel)));
        }
        let noise = NoiseLevels::Population(Box::new(population));
        Ok(Uncertainty { information, rank, adjusted, adjustments, noise })
    }

    fn separate(&mut self, problem: &Problem, estimate: &Evaluation, cancel: &Cancel) -> Result<()> {
        let mut likelihood = problem.likelihood_holding(|_| true, cancel);
        let mut information = |x: &[f64]| likelihood.fisher_information(x).map_err(|_| problem.explain(x, cancel));
        let of_means = |at: &Evaluation| Information::about(|i| !problem.is_noise[i], &at.curvature, at.flat);
        let (x, axes) = (&estimate.x, of_means(estimate).axes);
        let mut lost = Vec::new();
        for index in (0..x.len()).filter(|&i| problem.is_noise[i] && problem.own(i, x[i]) != 0.0) {
            if let Some((adjustment, rows)) = cox_reid::adjustment(problem, index, (estimate, &axes), &mut information)?
            {
                self.adjustments.push(adjustment);
                lost.push(rows);
            }
        }
        let optimum = polish(&problem.adjusted(&self.adjustments), x, cancel)?;
        let found = problem.position(&optimum.values);
        self.adjustments.iter().for_each(|each| self.adjusted[each.index] = found[each.index]);

        let at = information(&self.adjusted)?;
        let (mut restricted, mut nudged, mut kept) = (Information::of(&at), Vec::new(), Vec::new());
        for (each, mut lost) in self.adjustments.iter_mut().zip(lost) {
            let (index, value) = (each.index, problem.own(each.index, self.adjusted[each.index]));
            // The error of a parameter that may change sign is not in proportion to its value.
            if each.table.is_some_and(|table| table.spacing.is_some()) {
                (lost, each.estimate) = (lost * (value / each.estimate).powi(2), value);
            }
            let (per_log, rescale) =
                if problem.coordinates[index].log { (1.0, 1.0) } else { (value, each.estimate / value) };
            let seen = 0.5 * at.curvature.diagonal(index) * per_log * per_log;
            // Half of the observed information is the squared residuals, which lack what the means have used up.
            let rows = if problem.has_observed_information(index) { seen + 0.5 * lost } else { seen };
            let share = (1.0 - lost / rows).max(0.01);
            restricted.axes.scale_row(index, rescale * (seen / rows / share).sqrt());
            kept.push(share);
            nudged.push(information(&problem.scaled(&self.adjusted, index, NUDGE.exp()))?.curvature);
        }
        let (unadjusted, means) = (estimate.curvature.clone(), of_means(&at));
        self.noise = NoiseLevels::Separate(Box::new(Separate { unadjusted, restricted, means, nudged, kept }));
        Ok(())
    }

    /// All quantities have the same threshold.
    pub fn is_uniform(&self) -> bool {
        matches!(self.noise, NoiseLevels::Simple(_))
    }

    /// The dimensions of a confidence region, in which noise parameters do not count.
    pub fn rank_of_means(&self, problem: &Problem) -> usize {
        self.rank.saturating_sub(problem.noises())
    }

    /// Wald's, for the quantity with this gradient; `NaN` if a flat direction moves it.
    pub fn stderr(&self, gradient: &[f64]) -> f64 {
        self.stderr_sparse(&nonzero(gradient))
    }

    /// The same, from the gradient's [`nonzero`] entries.
    pub fn stderr_sparse(&self, gradient: &[(usize, f64)]) -> f64 {
        let stderr = match &self.noise {
            _ if self.information.is_flat_sparse(gradient) => f64::NAN,
            NoiseLevels::Simple(reference) => reference.inflation.sqrt() * self.information.axes.change(gradient),
            NoiseLevels::Separate(noise) => noise.restricted.axes.change(gradient),
            NoiseLevels::Population(population) => population.stderr(gradient),
        };
        if stderr.is_finite() { stderr } else { f64::NAN }
    }

    /// Of the estimates on the scale of the search, without what flat directions add.
    pub fn covariance(&self) -> DMatrix<f64> {
        let axes = match &self.noise {
            NoiseLevels::Simple(reference) => reference.inflation.sqrt() * self.information.axes.to_dense(),
            NoiseLevels::Separate(noise) => noise.restricted.axes.to_dense(),
            NoiseLevels::Population(population) => population.axes.clone(),
        };
        &axes * axes.transpose()
    }

    /// Of a standard deviation whose logarithm has these derivatives in those of the adjusted parameters.
    pub fn degrees(&self, problem: &Problem, slopes: &[f64]) -> f64 {
        let entry = |(each, slope): (&Adjustment, &f64)| (each.index, slope / per_logarithm(problem, each));
        let gradient = || Vec::from_iter(self.adjustments.iter().zip(slopes).map(entry).filter(|entry| entry.1 != 0.0));
        let variance = match &self.noise {
            NoiseLevels::Simple(reference) => {
                slopes.first().map_or(0.0, |slope| 0.5 * slope * slope / reference.degrees)
            }
            NoiseLevels::Population(population) => population.stderr(&gradient()).powi(2),
            NoiseLevels::Separate(noise) => noise.restricted.axes.change(&gradient()).powi(2),
        };
        (0.5 / variance).max(FEWEST_DEGREES)
    }

    /// For the deviance of quantities with these gradients, taken together. For none, or for those that do not move
    /// at the estimate, it is the mean over all directions.
    pub fn reference(&self, problem: &Problem, rule: Threshold, gradients: &[&[f64]]) -> Reference {
        let noise = match &self.noise {
            _ if rule == Threshold::Chi2 => return Reference::CHI_SQUARE,
            NoiseLevels::Simple(reference) => return *reference,
            NoiseLevels::Population(population) => return population.reference(gradients),
            NoiseLevels::Separate(noise) => noise,
        };
        let (axes, is_finite) = (&noise.means.axes, |step: &DVector<f64>| step.iter().all(|entry| entry.is_finite()));
        let mut steps =
            Vec::from_iter(gradients.iter().map(|g| axes.combine(&axes.changes(g).normalize())).filter(is_finite));
        if steps.is_empty() {
            steps.extend(axes.some(MOST_AXES));
        }
        // Summed over the steps: the reciprocals of the rows and of the degrees of freedom, and the inflation.
        let (mut sums, count) = ([0.0; 3], steps.len() as f64);
        for step in steps {
            let shares: Vec<f64> = noise.nudged.iter().map(|nudged| variance_share(nudged, step.as_slice())).collect();
            let unrestricted: Vec<f64> =
                shares.iter().zip(&noise.kept).map(|(share, kept)| share * kept.sqrt()).collect();
            sums[0] += self.degrees(problem, &unrestricted).recip();
            sums[1] += self.degrees(problem, &shares).recip();
            sums[2] += noise.unadjusted.quadratic(step.as_slice());
        }
        match sums {
            [_, reciprocal, _] if reciprocal > 1e-12 => {
                Reference { rows: count / sums[0], degrees: count / sums[1], inflation: sums[2] / count }
            }
            _ => Reference::CHI_SQUARE,
        }
    }

    /// Whether the quantity with this gradient reads an adjusted parameter, and so is profiled on the adjusted likelihood.
    pub fn adjusts(&self, rule: Threshold, gradient: &[f64]) -> bool {
        rule == Threshold::Auto && self.adjustments.iter().any(|each| gradient[each.index] != 0.0)
    }

    /// The deviance at which the interval of the quantity with this gradient ends.
    pub fn threshold(&self, problem: &Problem, rule: Threshold, level: f64, gradient: &[f64]) -> f64 {
        let reference = self.reference(problem, rule, &[gradient]);
        if !self.adjusts(rule, gradient) {
            return reference.quantile(level, 1);
        }
        // The adjusted likelihood has `degrees` rows and no bias. For a variance, Bartlett's factor is 1 + 1 / 3ν.
        let of_means = Reference { rows: reference.degrees, inflation: 1.0, ..reference }.quantile(level, 1);
        let slope = |each: &Adjustment| gradient[each.index] * per_logarithm(problem, each);
        let slopes: Vec<f64> = self.adjustments.iter().map(slope).collect();
        let total: f64 = slopes.iter().map(|slope| slope.abs()).sum();
        let degrees = self.degrees(problem, &Vec::from_iter(slopes.iter().map(|slope| slope / total)));
        let of_noise = chi_square_quantile(level, 1.0) * (1.0 + (3.0 * degrees.max(1.0)).recip());
        let share = (0.5 * total * total / degrees / self.stderr(gradient).powi(2)).min(1.0);
        of_means + share * (of_noise - of_means)
    }
}

/// The derivative of a noise parameter's coordinate by its logarithm.
fn per_logarithm(problem: &Problem, noise: &Adjustment) -> f64 {
    problem.coordinates[noise.index].per_logarithm(noise.estimate)
}

/// The rank of the information at most points. At the estimate it can be less, as where an amplitude is zero.
fn generic_rank(problem: &Problem, x: &[f64], likelihood: &mut dyn Likelihood) -> usize {
    let (plain, mut random) = (problem.plain_start(), Seed(0).random());
    let mut rank_near = |x: &[f64]| {
        let moved = |(&x, c): (&f64, &Coordinate)| c.clamp(x + c.magnitude(x) * random.random_range(-0.3..0.3));
        let moved = Vec::from_iter(x.iter().zip(&problem.coordinates).map(moved));
        let Ok(at) = likelihood.fisher_information(&moved) else { return 0 };
        // The place of a step has no derivative, and is no less a parameter.
        let steps = (0..x.len()).filter(|&i| problem.has_kinks() && at.curvature.diagonal(i) == 0.0);
        Information::of(&at).rank() + steps.count()
    };
    rank_near(x).max(rank_near(&plain))
}
