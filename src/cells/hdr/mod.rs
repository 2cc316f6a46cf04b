mod figure;
mod report;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::copula::{Joint, exact_numbers};
use super::fit::{declare_numbers, resolve_all};
use super::settings::checked_levels;
use super::{Cell, Context, Names, Needs, Number, Output, Role, Value};
use crate::table::Table;
use crate::work::{Error, Result, count, significant};

/// The smallest regions that hold given shares of a copula's distribution.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HdrCell {
    /// The copula cell; by default the nearest above.
    copula: Option<String>,
    /// One or more of its variables; by default all that are not given.
    of: Option<Names>,
    /// Variables whose values are known: `{ Ka = 7.5e-9 }`. A value may be a fit's estimate: "fit.Ka".
    #[serde(default)]
    given: IndexMap<String, Number>,
    /// The shares that the regions hold; by default 0.5 and 0.95.
    levels: Option<Vec<f64>>,
    /// A cell with a table, to see what share of its rows each region holds.
    check: Option<String>,
}

impl Cell for HdrCell {
    const NAME: &'static str = "hdr";

    fn declare(&self, needs: &mut dyn Needs) -> Result<()> {
        needs.input("copula", self.copula.as_deref(), Role::Copula)?;
        declare_numbers(needs, self.given.values())?;
        self.check.iter().try_for_each(|id| needs.named("check", id))
    }

    fn run(&self, context: &dyn Context) -> Result<Output> {
        let id = context.input("copula")?;
        let Value::Copula(joint) = &context.output(&id)?.value else {
            return Err(Error::new(format!("cell `{id}` is not a copula")));
        };
        let given = Vec::from_iter(resolve_all(context, &self.given)?);
        let mut warnings: Vec<_> =
            given.iter().filter_map(|(name, value)| extrapolation(joint, name, *value)).collect();
        let joint = self.distribution(joint, &given)?;
        let levels = &checked_levels(self.levels.as_deref().or(Some(&[0.5, 0.95])))?;
        let checked =
            self.check.as_ref().map(|id| log_densities(&joint, &context.table(id)?, &mut warnings)).transpose()?;
        let regions = joint.regions(levels, context.work())?;
        let output = report::describe(joint.names(), &given, &regions, checked.as_deref());
        Ok(Output { figures: vec![figure::figure(&joint, &regions)], warnings, ..output })
    }
}

impl HdrCell {
    fn distribution(&self, joint: &Joint, given: &[(String, f64)]) -> Result<Joint> {
        let Some(of) = self.of.as_ref().map(Names::as_slice) else { return joint.given(given) };
        if let Some(name) = of.iter().find(|name| self.given.contains_key(*name)) {
            return Err(Error::new(format!("`{name}` is both in `of` and given")));
        }
        joint.given(given)?.of(of)
    }
}

fn extrapolation(joint: &Joint, name: &str, value: f64) -> Option<String> {
    let share = joint.marginal(joint.names().iter().position(|own| own == name)?).share_and_log_density(value).0;
    let warning =
        || format!("{name} = {} is at the edge of the data, where the copula extrapolates", significant(value, 6));
    (share.min(1.0 - share) < 0.001).then(warning)
}

/// At each complete row of a table.
fn log_densities(joint: &Joint, table: &Table, warnings: &mut Vec<String>) -> Result<Vec<f64>> {
    let columns =
        joint.names().iter().map(|name| exact_numbers(table, table.column(name)?)).collect::<Result<Vec<_>>>()?;
    let points = (0..table.rows()).map(|row| columns.iter().map(|column| column[row]).collect::<Vec<_>>());
    let complete = points.filter(|point| !point.iter().any(|value| value.is_nan()));
    let log_densities: Vec<_> = complete.map(|point| joint.log_density(&point)).collect();
    if log_densities.is_empty() {
        return Err(Error::new("the table of `check` has no complete row"));
    } else if log_densities.len() < table.rows() {
        warnings.push(format!(
            "left out {} of `check` with a missing value",
            count(table.rows() - log_densities.len(), "row")
        ));
    }
    Ok(log_densities)
}
