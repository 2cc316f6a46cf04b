//! The `sample` cell.

mod figures;
mod posterior;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::columns::with_results;
use super::fit::{conditional_warning, loose_warning, open, without_spread};
use super::groups::each_fit;
use super::settings::checked_level;
use super::spread::{MOMENTS_AND_TAILS, draws_column, spread_table};
use super::{Block, Cell, Context, Needs, Output, Role, Value};
use crate::infer::fit::{Fit, Threshold, Uncertainty};
use crate::infer::groups::Fits;
use crate::infer::likelihood::{Formulas, Quantity};
use crate::infer::sample::{bootstrap, measure, uniform};
use crate::plot::{Axis, scatter_matrix};
use crate::table::{Column, Table};
use crate::work::{Error, Result, Work, count, listed, percent, quoted};

const MOST_DRAWS: usize = 1_000_000;

/// Many parameter vectors that the data support, as a table.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SampleCell {
    /// The fit; by default the nearest above.
    fit: Option<String>,
    /// How to draw.
    #[serde(default)]
    method: Method,
    /// How many; by default 1000, or of a posterior as many as it takes.
    n: Option<usize>,
    /// The level of the region, or of a posterior's intervals; by default 0.95.
    level: Option<f64>,
    /// Where the region's deviance threshold comes from.
    #[serde(default)]
    threshold: Threshold,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Method {
    /// Simulate data at the estimate, and fit them.
    #[default]
    Bootstrap,
    /// Uniformly in the joint confidence region, on the scales of the search.
    Region,
    /// From the posterior distribution, by the No-U-Turn sampler.
    Posterior,
}

struct Drawn {
    points: Vec<Vec<f64>>,
    /// Of refits.
    converged: Option<Column>,
    verdict: String,
    warnings: Vec<String>,
}

impl Cell for SampleCell {
    const NAME: &'static str = "sample";

    fn declare(&self, needs: &mut dyn Needs) -> Result<()> {
        needs.input("fit", self.fit.as_deref(), Role::Fit)
    }

    fn refresh(&self, context: &dyn Context, cached: Output) -> Result<Output> {
        Ok(Output { value: Value::Sample { fit: context.input("fit")? }, ..cached })
    }

    fn run(&self, context: &dyn Context) -> Result<Output> {
        let (n, level, fits) = (self.n.unwrap_or(1000), checked_level(self.level)?, open(context)?);
        if !(1..=MOST_DRAWS).contains(&n) {
            return Err(Error::new(format!("`n` must be between 1 and {MOST_DRAWS}")));
        } else if self.level.is_some() && self.method == Method::Bootstrap {
            return Err(Error::new("`level` is for a region or a posterior; a bootstrap has none"));
        } else if self.threshold != Threshold::default() && self.method == Method::Posterior {
            return Err(Error::new("`threshold` is for `method = \"region\"`; a posterior has none"));
        }
        let derived = fits.study.derived()?;
        let output = each_fit(&fits, context.work(), &|fit, work| {
            if fit.problem.is_noise.iter().all(|&is_noise| is_noise) && self.method == Method::Region {
                return Err(Error::new("there is no region: the fit estimates no parameter that moves a mean"));
            } else if fit.problem.free.is_empty() {
                return Err(Error::new("there is nothing to sample: the fit estimates no parameter"));
            } else if self.method == Method::Posterior {
                return posterior::run(&fits, fit, &derived, self.n, level, context, work);
            } else if let Some(why) = fit.without_intervals(&work.cancel)? {
                return Err(Error::new(format!("there is nothing to sample: {why}")));
            }
            let (drawn, method) = match self.method {
                Method::Region => {
                    (self.inside(&fit, n, level, work)?, super::methods::region(&fits, self.threshold, level, n))
                }
                _ => (refits(&fit, n, work)?, super::methods::bootstrap(n)),
            };
            Ok(Output { method, ..report(&fits, &fit, &derived, drawn, work)? })
        })?;
        self.refresh(context, output)
    }
}

impl SampleCell {
    fn inside(&self, fit: &Fit, n: usize, level: f64, work: &Work) -> Result<Drawn> {
        let found = uniform(fit.clone(), self.threshold, level, n, work)?;
        let sluggish = listed(found.sluggish.iter().map(|&i| fit.problem.name(i)));
        let warning = format!("successive draws of {sluggish} are much alike, so they may not fill the region evenly");
        Ok(Drawn {
            verdict: format!("Drew {} uniformly from the {} region.", count(n, "point"), percent(level)),
            warnings: Vec::from_iter((!sluggish.is_empty()).then_some(warning)),
            points: found.points,
            converged: None,
        })
    }
}

fn refits(fit: &Fit, n: usize, work: &Work) -> Result<Drawn> {
    let (problem, uncertainty) = (&fit.problem, &fit.uncertainty(&work.cancel)?);
    let Uncertainty { information, rank, .. } = uncertainty;
    if *rank < problem.free.len() {
        let flat = (0..problem.free.len()).filter(|&i| information.reach_of(i).is_infinite());
        return Err(without_spread(flat.map(|i| problem.name(i))));
    }
    let (optima, mut warnings) =
        (bootstrap(fit, uncertainty, n, work)?, Vec::from_iter(loose_warning(fit, information)));
    if optima.is_empty() {
        return Err(Error::new("none of the simulated data sets could be fitted from the estimate"));
    } else if optima.len() < n {
        warnings.push(format!("left out {} that could not be fitted", count(n - optima.len(), "data set")));
    }
    let is_same = |&i: &usize| {
        let places = optima.iter().map(|optimum| problem.coordinates[i].at(optimum.values[problem.free[i]]));
        let reach = Some(information.reach_of(i)).filter(|reach| reach.is_finite()).unwrap_or(0.0);
        places.minmax().into_option().is_some_and(|(least, most)| most - least <= 1e-8 * reach)
    };
    let same = quoted((0..problem.free.len()).filter(is_same).map(|i| problem.name(i)));
    if !same.is_empty() && optima.len() > 1 {
        let remedy = "a `profile` shows how far it can be from that";
        warnings.push(format!("every refit gave the same {same}, which does not make it certain; {remedy}"));
    }
    let stuck = optima.iter().filter(|optimum| !optimum.converged).count();
    if stuck > 0 {
        warnings.push(format!("{} did not converge, as the column `converged` shows", count(stuck, "refit")));
    }
    Ok(Drawn {
        points: optima.iter().map(|optimum| problem.position(&optimum.values)).collect(),
        converged: Some(Column::of_flags("converged", optima.iter().map(|optimum| Some(optimum.converged)))),
        verdict: format!("Refitted {} simulated at the estimate.", count(optima.len(), "data set")),
        warnings,
    })
}

fn report(fits: &Fits, fit: &Fit, derived: &Formulas, mut drawn: Drawn, work: &Work) -> Result<Output> {
    let problem = &fit.problem;
    let mut quantities = Quantity::parameters(problem, 0..problem.free.len());
    quantities.extend(derived.quantities(problem)?);
    drawn.warnings.extend(conditional_warning(&quoted(fits.conditional(fit, &quantities, &work.cancel)?)));
    let (values, loglik) = measure(problem, &quantities, &drawn.points, work)?;
    let column =
        |(own, values): (&Quantity, &Vec<f64>)| draws_column(problem, (&own.name, own.coordinate(), own.log), values);
    let columns: Vec<Column> = quantities.iter().zip(&values).map(column).collect();
    let shown = columns.iter().zip(&values).filter(|(column, _)| column.parameter);
    let shown: Vec<_> = shown.map(|(column, values)| (Axis::new(&column.name).log(column.log), &values[..])).collect();
    let results = [Column::of_numbers("loglik", loglik)].into_iter().chain(drawn.converged);
    Ok(Output {
        fields: json!({ "n": drawn.points.len() }),
        badge: count(drawn.points.len(), "draw"),
        verdict: drawn.verdict,
        summary: vec![Block::Table(spread_table(&columns, MOMENTS_AND_TAILS)?)],
        figures: vec![scatter_matrix("Draws", &shown)],
        warnings: drawn.warnings,
        ..Output::of_table(with_results(Table::new(columns), results))
    })
}
