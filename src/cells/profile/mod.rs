//! The `profile` cell.

mod figures;
mod groups;
mod report;
mod wording;

use schemars::JsonSchema;
use serde::Deserialize;

use super::fit::{conditional_warning, grid_warning, open};
use super::settings::checked_levels;
use super::{Cell, Context, Grid, Names, Needs, Output, Profiled, Role, Value, methods};
use crate::infer::discretisation::shift_at_ends;
use crate::infer::fit::Threshold;
use crate::infer::intervals::ProfileOptions;
use crate::work::{Result, quoted};

/// How far each parameter can move before the fit gets worse, with all the others re-optimised.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProfileCell {
    /// The fit; by default the nearest above.
    fit: Option<String>,
    /// Parameters, derived quantities or expressions; by default every estimated parameter.
    of: Option<Names>,
    /// Confidence levels; by default [0.95].
    levels: Option<Vec<f64>>,
    /// Where the deviance threshold comes from.
    #[serde(default)]
    threshold: Threshold,
    /// By name, more values at which to draw a profile.
    grid: Option<Grid>,
}

impl Cell for ProfileCell {
    const NAME: &'static str = "profile";

    fn declare(&self, needs: &mut dyn Needs) -> Result<()> {
        needs.input("fit", self.fit.as_deref(), Role::Fit)
    }

    fn refresh(&self, context: &dyn Context, mut cached: Output) -> Result<Output> {
        if let Value::Profile(profiled) = &mut cached.value {
            profiled.fit = context.input("fit")?;
        }
        Ok(cached)
    }

    fn run(&self, context: &dyn Context) -> Result<Output> {
        let (levels, fits, work) = (checked_levels(self.levels.as_deref())?, open(context)?, context.work());
        let of = Some(Names::of(&self.of)).filter(|of| !of.is_empty());
        let formulas = of.map(|of| fits.study.formulas(of)).transpose()?;
        let grid = self.grid.as_ref().map_or(Ok(Vec::new()), Grid::axes)?;
        let options = ProfileOptions { formulas, levels, threshold: self.threshold, grid };
        let mut profiled = Profiled { fit: context.input("fit")?, verdicts: Vec::new() };
        let mut deviances = Vec::new();
        let output = if fits.is_grouped() {
            groups::each(&fits, &options.each(&fits, work)?, &options.levels)?
        } else {
            let preview = |some: &_| context.preview(&|| report::single(some, &work.cancel).unwrap_or_default());
            let mut all = options.single(fits.fit(0)?, work, &preview)?;
            let conditional = fits.conditional(&all.fit, &all.quantities, &work.cancel)?;
            all.mark_conditional(&conditional);
            profiled.verdicts.extend(all.profiles.iter().map(|profile| profile.verdict));
            deviances
                .extend(all.levels.iter().flatten().map(|level| level.1).filter(|_| all.without_intervals.is_none()));
            let mut output = report::single(&all, &work.cancel)?;
            output.warnings.extend(conditional_warning(&quoted(conditional)));
            if let Some((nodes, shift)) = shift_at_ends(&all.fit, all.ends(), &work.cancel)? {
                output.warnings.push(grid_warning(&nodes, "an end of the interval of ", &shift, ""));
            }
            output
        };
        let has_intervals = fits.is_grouped() || !deviances.is_empty();
        let method = has_intervals.then(|| methods::profiles(&fits, self.threshold, &options.levels, &deviances));
        Ok(Output { value: Value::Profile(profiled), method: method.unwrap_or_default(), ..output })
    }
}
