use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::fit::{Fitted, GroupFit, group_name, open_named};
use super::{Block, Cell, Context, Needs, Output, Role};
use crate::infer::fit::{Threshold, p_value};
use crate::model::Model;
use crate::plot::{Axis, Figure, Mark, Panel};
use crate::table::{Column, Table};
use crate::work::{Diagnostic, Error, Result, count, listed, significant};

/// Rows that are all shown.
const MOST_LISTED: usize = 24;

/// Which of several fits to the same observations the data favour.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CompareCell {
    /// The fits' ids.
    fits: Vec<String>,
    /// Each model is a special case of the next, so a likelihood-ratio test applies.
    #[serde(default)]
    nested: bool,
    /// The distribution that the test refers to.
    #[serde(default)]
    threshold: Threshold,
}

impl Cell for CompareCell {
    const NAME: &'static str = "compare";
    const CHEAP: bool = true;

    fn declare(&self, needs: &mut dyn Needs) -> Result<()> {
        if self.fits.len() < 2 {
            return Err(Error::new("`fits` must name at least two fits"));
        }
        self.fits.iter().try_for_each(|id| needs.input("fits", Some(id), Role::Fit))
    }

    fn run(&self, context: &dyn Context) -> Result<Output> {
        let fits = self.fits.iter().map(|id| Fitted::read(context, id)).collect::<Result<Vec<_>>>()?;
        let labels = open_named(context, &self.fits[0])?.labels(0..fits[0].groups.len())?;
        self.check(&fits, &labels)?;
        // One row for each group and fit.
        let groups: Vec<Vec<&GroupFit>> =
            (0..fits[0].groups.len()).map(|group| fits.iter().map(|fit| &fit.groups[group]).collect()).collect();
        let weights: Vec<Vec<f64>> = groups.iter().map(|group| akaike_weights(group)).collect();
        let mut table = labels.take(&(0..groups.len()).flat_map(|group| vec![group; fits.len()]).collect::<Vec<_>>());
        table.set(Column::of_text("fit", groups.iter().flat_map(|_| &self.fits)));
        let column = |name: &str, of: &dyn Fn(&GroupFit) -> f64| {
            Column::of_numbers(
                name,
                groups.iter().flatten().map(|fit| if fit.optima.is_empty() { f64::NAN } else { of(fit) }),
            )
        };
        table.set(column(if labels.find("k").is_some() { "parameters" } else { "k" }, &|fit| fit.k as f64));
        table.set(column("loglik", &GroupFit::loglik));
        table.set(column("aic", &GroupFit::aic));
        table.set(column("aicc", &corrected_aic));
        table.set(column("bic", &GroupFit::bic));
        table.set(Column::of_numbers("weight", weights.iter().flatten().copied()));
        if self.nested {
            let tests = |group: &Vec<&GroupFit>| {
                [f64::NAN]
                    .into_iter()
                    .chain(group.windows(2).map(|pair| self.test(pair[0], pair[1])))
                    .collect::<Vec<_>>()
            };
            table.set(Column::of_numbers("p_value", groups.iter().flat_map(tests)));
        }

        let mut wins = vec![0.0; fits.len()];
        weights.iter().filter_map(|weights| first_largest(weights)).for_each(|winner| wins[winner] += 1.0);
        let best = first_largest(&wins).unwrap_or(0);
        let (id, is_grouped) = (&self.fits[best], !fits[0].recipe.by.is_empty());
        let (verdict, summary, figure) = if is_grouped {
            let counts = [Column::of_text("fit", &self.fits), Column::of_numbers("groups won", wins.iter().copied())];
            let verdict = format!("`{id}` has the lowest AIC in {} of {}.", wins[best], count(groups.len(), "group"));
            (
                verdict,
                vec![
                    Block::Table(Table::new(counts)),
                    if table.rows() <= MOST_LISTED {
                        Block::Table(table.clone())
                    } else {
                        Block::Preview("table".into())
                    },
                ],
                self.bars("groups won", &wins),
            )
        } else {
            (
                self.verdict(&weights[0], best),
                vec![Block::Table(table.clone())],
                self.bars("Akaike weight", &weights[0]),
            )
        };
        Ok(Output {
            tables: [("table".to_owned(), table)].into(),
            fields: json!({ "best": id }),
            badge: format!("best: {id}"),
            verdict,
            summary,
            figures: vec![figure],
            warnings: self.warnings(&fits)?,
            ..Output::default()
        })
    }
}

impl CompareCell {
    fn check(&self, fits: &[Fitted], labels: &Table) -> Result<()> {
        for (pair, ids) in fits.windows(2).zip(self.fits.windows(2)) {
            let (a, b) = (&ids[0], &ids[1]);
            if pair[0].groups.len() != pair[1].groups.len() || pair[0].recipe.by.len() != pair[1].recipe.by.len() {
                return Err(Error::new(format!("`{a}` and `{b}` do not have the same groups")));
            }
            let both = pair[0].groups.iter().zip(&pair[1].groups).enumerate();
            for (group, (first, second)) in both.filter(|(_, (x, y))| !x.optima.is_empty() && !y.optima.is_empty()) {
                if first.n != second.n || first.digest != second.digest {
                    let place = if labels.rows() > 0 {
                        format!(" in group {}", group_name(labels, group))
                    } else {
                        String::new()
                    };
                    let fault = Diagnostic::new(format!(
                        "`{a}` and `{b}` were not fitted to the same observations{place} ({} and {} of them)",
                        first.n, second.n
                    ));
                    return Err(fault.hint("likelihoods compare only on the same values: use `lognormal` noise rather than logged data").into());
                }
                if self.nested && first.k >= second.k {
                    let fault = format!(
                        "`{a}` cannot be a special case of `{b}`: they estimate {} and {} parameters",
                        first.k, second.k
                    );
                    return Err(Diagnostic::new(fault)
                        .hint("list nested fits from the simplest to the richest")
                        .into());
                }
            }
        }
        Ok(())
    }

    fn test(&self, simpler: &GroupFit, richer: &GroupFit) -> f64 {
        let deviance = 2.0 * (richer.loglik() - simpler.loglik());
        // The F test is about the mean, so it applies only if both have the same noise parameters.
        let added = richer.k.saturating_sub(simpler.k);
        let shares_noise = |degrees: &usize| simpler.residual_degrees == Some(degrees + added);
        let degrees = richer.residual_degrees.filter(shares_noise).filter(|_| self.threshold == Threshold::Auto);
        if deviance.is_nan() { deviance } else { p_value(deviance.max(0.0), added, degrees.map(|m| (richer.n, m))) }
    }

    fn verdict(&self, weights: &[f64], best: usize) -> String {
        // Within 2 of the lowest AIC.
        let is_close = |k: &usize| *k != best && weights[*k] > weights[best] / std::f64::consts::E;
        let close: Vec<String> = (0..weights.len()).filter(is_close).map(|k| format!("`{}`", self.fits[k])).collect();
        let rivals =
            if close.is_empty() { String::new() } else { format!(" The data hardly tell it from {}.", listed(close)) };
        format!("`{}` has the lowest AIC, with weight {}.{rivals}", self.fits[best], significant(weights[best], 2))
    }

    fn bars(&self, label: &str, heights: &[f64]) -> Figure {
        let bars = heights.iter().zip((0..).map(f64::from)).map(|(&height, k)| [k - 0.4, k + 0.4, height]).collect();
        let x = Axis { categories: self.fits.clone(), ..Axis::new("fit") };
        Figure::new("Support for each fit", vec![Panel::new(x, Axis::new(label)).with(0, "", Mark::Bars(bars))])
    }

    fn warnings(&self, fits: &[Fitted]) -> Result<Vec<String>> {
        let (mut warnings, mut counted) = (Vec::new(), Vec::new());
        for (fit, id) in fits.iter().zip(&self.fits) {
            if fit.groups.iter().any(|group| group.optima.first().is_none_or(|best| !best.converged)) {
                warnings.push(format!("`{id}` failed or did not converge everywhere, so it may deserve better"));
            }
            let model = Model::parse(&fit.recipe.model)?;
            counted.push(model.observations.iter().filter(|observation| observation.family.is_count()).count());
        }
        if counted.iter().any(|count| *count != counted[0]) {
            warnings.push(
                "some fits give probabilities of counts and others densities, which compare only for large counts"
                    .into(),
            );
        }
        for (pair, ids) in fits.windows(2).zip(self.fits.windows(2)).filter(|_| self.nested) {
            if pair[0]
                .groups
                .iter()
                .zip(&pair[1].groups)
                .any(|(simpler, richer)| simpler.loglik() > richer.loglik() + 1e-3)
            {
                warnings.push(format!(
                    "`{}` fits worse than `{}`: they are not nested, or it missed its optimum",
                    ids[1], ids[0]
                ));
            }
        }
        Ok(warnings)
    }
}

/// Hurvich and Tsai (1989).
fn corrected_aic(fit: &GroupFit) -> f64 {
    let (n, k) = (fit.n as f64, fit.k as f64);
    if n > k + 1.0 { fit.aic() + 2.0 * k * (k + 1.0) / (n - k - 1.0) } else { f64::NAN }
}

fn akaike_weights(fits: &[&GroupFit]) -> Vec<f64> {
    let lowest = fits.iter().map(|fit| fit.aic()).fold(f64::INFINITY, f64::min);
    let likelihoods: Vec<f64> = fits.iter().map(|fit| (0.5 * (lowest - fit.aic())).exp()).collect();
    let total: f64 = likelihoods.iter().filter(|likelihood| !likelihood.is_nan()).sum();
    likelihoods.iter().map(|likelihood| likelihood / total).collect()
}

fn first_largest(values: &[f64]) -> Option<usize> {
    let largest = values.iter().copied().fold(f64::NAN, f64::max);
    values.iter().position(|&value| value == largest)
}
