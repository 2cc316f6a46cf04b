//! The prediction-corrected visual predictive check (Bergstrand et al. 2011).
//!
//! Rows are binned along the predictor. Each value `y` with the typical prediction `p`, in a bin whose median
//! prediction is `m`, becomes `y m / p`, or `y + m - p` where values can be negative. That takes out what doses
//! and covariates explain. The percentiles in each bin are then set beside those of studies simulated from the fit.

use super::fit::Fit;
use super::likelihood::{Problem, Residual, Residuals};
use crate::model::Family;
use crate::numeric::{mean, ordered, quantile, sorted};
use crate::work::{Cancel, Result, Seed, options};

options! {
    /// How rows are binned, and how many studies are simulated.
    CheckOptions {
        /// More would be too thin for their percentiles.
        bins: usize = 12,
        /// The fewest that a bin should have.
        rows_in_a_bin: usize = 16,
        /// With fewer rows than this in a typical bin, the 10th and 90th percentiles stand for the 5th and 95th.
        rows_for_tails: usize = 40,
        /// Subjects to simulate in all, which is little beside a fit.
        subjects: usize = 4800,
        /// The fewest that give a band, and the most that are worth their time.
        studies: [usize; 2] = [40, 100],
        /// The share of the simulated studies that a band holds.
        level: f64 = 0.9,
    }
}
const OPTIONS: CheckOptions = CheckOptions::DEFAULT;

/// Of one observed column.
pub struct Check {
    /// Each row's predictor and corrected value.
    pub points: Vec<[f64; 2]>,
    pub summaries: Vec<Statistic>,
    /// Counts are not corrected, since their spread does not follow their size.
    pub is_corrected: bool,
    pub level: f64,
}

pub struct Statistic {
    /// Of the percentile; `None` for the mean, which alone tells anything of outcomes that are 0 or 1.
    pub share: Option<f64>,
    /// For each bin: its median predictor, and the value in the data.
    pub observed: Vec<[f64; 2]>,
    /// The same with the ends of the band of the simulated studies.
    pub simulated: Vec<[f64; 3]>,
}

/// A row, with the factor and the term that correct it.
type Correction = (usize, f64, f64);

struct Bins {
    /// For each bin, its median predictor and its rows.
    all: Vec<(f64, Vec<Correction>)>,
    shares: Vec<Option<f64>>,
}

impl Bins {
    /// Rows of equal predictor share a bin.
    fn new(typical: &Residuals, x: &[f64], family: Family) -> Bins {
        let mut rows = typical.rows.clone();
        rows.retain(|r| x[r.row].is_finite() && r.fitted.is_finite());
        rows.sort_by_cached_key(|r| ordered(x[r.row]));
        let size = OPTIONS.rows_in_a_bin.max(rows.len() / OPTIONS.bins);
        let mut bins = Vec::<Vec<&Residual>>::new();
        for same in rows.chunk_by(|a, b| x[a.row] == x[b.row]) {
            match bins.last_mut() {
                Some(open) if open.len() + same.len() / 2 < size => open.extend(same),
                _ => bins.push(same.iter().collect()),
            }
        }
        if let [.., before, last] = &mut bins[..]
            && 2 * last.len() < size
        {
            before.append(last);
            bins.pop();
        }
        let is_ratio = rows.iter().all(|r| r.fitted >= 0.0 && r.observed >= 0.0);
        let bin = |bin: &Vec<&Residual>| {
            let middle = quantile(&sorted(bin.iter().map(|r| r.fitted)), 0.5);
            let correction = |r: &&Residual| match r.fitted {
                _ if !corrects(family) => (r.row, 1.0, 0.0),
                own if is_ratio && own > 0.0 && middle > 0.0 => (r.row, middle / own, 0.0),
                own => (r.row, 1.0, middle - own),
            };
            (x[bin[bin.len() / 2].row], bin.iter().map(correction).collect())
        };
        let tail = if rows.len() >= OPTIONS.rows_for_tails * bins.len() { 0.05 } else { 0.1 };
        let is_binary = family.is_count() && rows.iter().all(|r| r.observed <= 1.0);
        let shares = if is_binary { vec![None] } else { vec![Some(0.5), Some(tail), Some(1.0 - tail)] };
        Bins { all: bins.iter().map(bin).collect(), shares }
    }

    /// For each bin, each summary of a study's values.
    fn summarise(&self, y: &[f64]) -> Vec<Vec<f64>> {
        let summarise = |(_, rows): &(f64, Vec<Correction>)| {
            let values = sorted(rows.iter().map(|&(row, factor, term)| y[row] * factor + term));
            let summary = |share: &Option<f64>| share.map_or_else(|| mean(&values), |share| quantile(&values, share));
            self.shares.iter().map(summary).collect()
        };
        self.all.iter().map(summarise).collect()
    }
}

/// Counts and fractions would leave their range.
fn corrects(family: Family) -> bool {
    !family.is_count() && family.support()[1].is_infinite()
}

/// For each of some observed columns, with its typical predictions and its predictor by row. `conditional` is the fit's
/// [conditional](Problem::conditional) problem. There are none if most simulated studies cannot be solved.
pub fn checks(
    fit: &Fit,
    conditional: &Problem,
    columns: &[(&Residuals, &[f64])],
    cancel: &Cancel,
) -> Result<Vec<Check>> {
    let (problem, mut random) = (&fit.problem, Seed::default().named("predictive check").random());
    let family = |typical: &Residuals| problem.family(typical.observation);
    let bins = Vec::from_iter(columns.iter().map(|&(typical, x)| Bins::new(typical, x, family(typical))));
    let summarise = |study: &Problem| {
        let each = columns.iter().zip(&bins);
        Vec::from_iter(each.map(|((own, _), bins)| bins.summarise(study.observed_column(own.observation, own.part))))
    };
    let wanted = (OPTIONS.subjects / problem.subjects()).clamp(OPTIONS.studies[0], OPTIONS.studies[1]);
    let mut studies = Vec::new();
    for _ in 0..wanted {
        let values = problem.with_drawn_effects(&fit.best().values, &mut random)?;
        studies.extend(conditional.simulated(&values, &mut random, cancel).map(|study| summarise(&study)));
        cancel.check()?;
    }
    let (data, level) = (summarise(problem), OPTIONS.level);
    let check = |(column, bins): (usize, &Bins)| {
        let (typical, x) = columns[column];
        let summary = |(k, &share): (usize, &Option<f64>)| {
            let band = |(bin, &(x, _)): (usize, &(f64, _))| {
                let values = sorted(studies.iter().map(|study: &Vec<Vec<Vec<f64>>>| study[column][bin][k]));
                [x, quantile(&values, 0.5 - level / 2.0), quantile(&values, 0.5 + level / 2.0)]
            };
            let observed = bins.all.iter().zip(&data[column]).map(|(bin, own)| [bin.0, own[k]]).collect();
            Statistic { share, observed, simulated: bins.all.iter().enumerate().map(band).collect() }
        };
        let y = problem.observed_column(typical.observation, typical.part);
        let point = |&(row, factor, term): &Correction| [x[row], y[row] * factor + term];
        Check {
            points: bins.all.iter().flat_map(|bin| &bin.1).map(point).collect(),
            summaries: bins.shares.iter().enumerate().map(summary).collect(),
            is_corrected: corrects(family(typical)),
            level,
        }
    };
    Ok(bins.iter().enumerate().filter(|_| 2 * studies.len() > wanted).map(check).collect())
}
