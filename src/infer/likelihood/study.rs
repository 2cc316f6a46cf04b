//! A model paired with a table, compiled once for all its groups.

use std::sync::{Arc, OnceLock};

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use nalgebra::DMatrix;

use super::marginal::RandomEffects;
use super::roles::{Roles, phases};
use super::serial::Timeline;
use super::setup::Setup;
use super::structure;
use super::tails::MOST_TERMS;
use crate::model::{Family, Form, Model, NodeId, Observation};
use crate::solve::{Binding, Plan};
use crate::table::{Censoring, Group, Table};
use crate::work::{Diagnostic, Error, Result, significant};

pub struct Study {
    pub model: Model,
    pub table: Table,
    /// Those that the model's inputs and events name.
    pub tables: IndexMap<String, Table>,
    pub by: Vec<String>,
    pub setup: Setup,
    /// Its readouts are the observations' arguments.
    pub binding: Binding,
    /// The slots of the parameters that move [kinks](structure::kinks).
    pub(super) kinks: Vec<usize>,
    /// The declared names of the parameters that are phases.
    pub(super) phases: Vec<String>,
    /// For each observation, the declared names of its [dispersions](structure::dispersions).
    pub(super) dispersions: Vec<Vec<String>>,
    /// With the binding whose readouts are the pivots. This and the next are found when a search first needs them.
    pub(super) roles: OnceLock<(Roles, Option<Binding>)>,
    pub(super) dimensions: OnceLock<DMatrix<f64>>,
    /// For a formula, each numeric column that it reads, and the highest power to which it raises that.
    pub(super) powers: Vec<(Arc<Vec<f64>>, f64)>,
    pub(super) observed: Arc<Vec<Observed>>,
    /// For each row, whether dosing records mark it as no observation. Empty without a `doses` line.
    unobserved: Vec<bool>,
    /// For each observation, whether its scale is a parameter that may have a closed form.
    pub(super) scalable: Vec<bool>,
    /// For each observation whose noise is serial.
    pub(super) timelines: Vec<Option<Timeline>>,
    /// If the model has random effects, and they stand at their medians.
    pub(super) random: Option<MixedEffects>,
}

pub struct MixedEffects {
    /// With each level's effects as parameters.
    pub conditional: Arc<Study>,
    pub effects: RandomEffects,
}

/// What one observation statement was measured to be, by row of the table.
#[derive(Debug, Clone)]
pub struct Observed {
    pub columns: Vec<Arc<Vec<f64>>>,
    pub censoring: Option<Arc<Vec<Censoring>>>,
}

impl Observed {
    fn of(model: &Model, observation: &Observation, table: &Table) -> Result<Observed> {
        let refuse = |message: String, hint: &str| Err(model.fault(message, &observation.span).hint(hint).into());
        if matches!(observation.family, Family::Uniform | Family::LogUniform) {
            let name = observation.family.name();
            return refuse(
                format!("`{name}` noise cannot be fitted: its likelihood drops to zero at a single value out of range"),
                "use `normal` or `lognormal` noise of about the same spread",
            );
        }
        let (mut columns, mut censoring) = (Vec::new(), None);
        for name in &observation.columns {
            let Some(column) = table.find(name) else {
                let fault = model.fault(format!("the data have no column `{name}` to observe"), &observation.span);
                let all = format!("the columns are {}", crate::work::listed(table.names()));
                let rename = format!("a data cell's `rename` can give a column the name `{name}`");
                return Err(fault.suggest(name, table.names()).hint(all).hint(rename).into());
            };
            columns.push(column.numbers()?);
            censoring =
                censoring.or(column.censoring.clone().filter(|marks| marks.iter().any(|&m| m != Censoring::Exact)));
        }
        if censoring.is_some() && columns.len() > 1 {
            return refuse("multinomial counts cannot be censored".into(), "observe each column with `binomial`");
        }
        if censoring.is_some() && observation.serial.is_some() {
            let message = format!("`{}` has censored values, which `serial` noise cannot take", observation.columns[0]);
            return refuse(message, "drop `serial`, or leave those rows out with `where`");
        }
        Ok(Observed { columns, censoring })
    }

    #[inline]
    pub fn has(&self, row: usize) -> bool {
        self.columns.iter().all(|column| !column[row].is_nan())
    }

    pub fn censoring_at(&self, row: usize) -> Censoring {
        self.censoring.as_ref().map_or(Censoring::Exact, |marks| marks[row])
    }
}

impl Study {
    pub fn new(
        model: Model,
        table: Table,
        tables: IndexMap<String, Table>,
        by: Vec<String>,
        setup: Setup,
    ) -> Result<Arc<Study>> {
        if model.observations.is_empty() {
            let fault = Diagnostic::new("the model observes nothing, so there is nothing to fit");
            return Err(fault.hint("add a line such as `y ~ normal(mean, sigma)`").into());
        }
        if table.rows() == 0 {
            return Err(Error::new("the data have no rows"));
        }
        by.iter().try_for_each(|name| table.column(name).map(drop))?;
        let arguments: Vec<Vec<NodeId>> = model.observations.iter().map(|o| o.arguments.clone()).collect();
        let binding = bind(&Plan::new(model.clone(), &arguments)?, &[&table], &tables, &by);
        let observed: Vec<_> = model.observations.iter().map(|o| Observed::of(&model, o, &table)).collect();
        let errors = observed.iter().filter_map(|o| o.as_ref().err()).chain(binding.as_ref().err());
        let faults: Vec<Diagnostic> = errors.flat_map(Error::diagnostics).cloned().collect();
        if !faults.is_empty() {
            return Err(Error::Failed(faults));
        }
        let observed: Vec<_> = observed.into_iter().try_collect()?;
        setup.check(&model, &table)?;
        let binding = binding?;
        let random = (model.form == Form::Typical && !model.effects.is_empty()).then(|| {
            let own = model.in_form(Form::Conditional)?;
            let laws = |readouts: &[Vec<NodeId>]| bind(&Plan::new(model.clone(), readouts)?, &[&table], &tables, &by);
            let effects = RandomEffects::new([&model, &own], &table, laws)?;
            let conditional = Study::new(own, table.clone(), tables.clone(), by.clone(), setup.clone())?;
            Result::<_>::Ok(MixedEffects { conditional, effects })
        });
        let random = random.transpose()?;
        let levels = Vec::from_iter(model.effects.iter().flat_map(|effect| &effect.per).map(String::as_str));
        let timelines = (0..observed.len()).map(|o| Timeline::new(binding.plan(), o, &table, &levels));
        let timelines = timelines.collect::<Result<Vec<_>>>()?;
        let scalable = structure::scalable(&model, &|o| observed[o].censoring.is_none() && timelines[o].is_none());
        let power =
            |(name, degree): (&str, f64)| Some((table.find(name).filter(|c| !c.is_text())?.numbers().ok()?, degree));
        Ok(Arc::new(Study {
            unobserved: binding.unobserved()?,
            powers: structure::degrees(&model).into_iter().filter_map(power).collect(),
            binding,
            timelines,
            random,
            observed: Arc::new(observed),
            scalable,
            phases: phases(&model),
            dispersions: model.observations.iter().map(|own| structure::dispersions(&model, own)).collect(),
            roles: OnceLock::new(),
            dimensions: OnceLock::new(),
            kinks: structure::kinks(&model),
            model,
            table,
            tables,
            by,
            setup,
        }))
    }

    /// The same data and settings under another model.
    pub fn with_model(&self, model: Model) -> Result<Arc<Study>> {
        Study::new(model, self.table.clone(), self.tables.clone(), self.by.clone(), self.setup.clone())
    }

    /// Compiles other expressions of this model, or of a copy with more of them, for rows of any tables.
    pub fn bind(&self, model: &Model, readouts: &[Vec<NodeId>], tables: &[&Table]) -> Result<Binding> {
        bind(&Plan::new(model.clone(), readouts)?, tables, &self.tables, &self.by)
    }

    /// Those of the rows that dosing records do not mark as no observation.
    pub fn samples(&self, rows: impl Iterator<Item = usize>) -> Vec<usize> {
        rows.filter(|&row| self.unobserved.get(row) != Some(&true)).collect()
    }

    /// One group of all rows, without `by`.
    pub fn groups(&self) -> Result<Vec<Group>> {
        if self.by.is_empty() {
            return Ok(vec![Group { rows: (0..self.table.rows()).collect() }]);
        }
        self.table.groups_by(&self.by)
    }

    /// The `by` columns at some rows.
    pub fn labels(&self, rows: &[usize]) -> Result<Table> {
        Ok(Table::new(self.by.iter().map(|name| Ok(self.table.column(name)?.take(rows))).collect::<Result<Vec<_>>>()?))
    }

    /// The columns that an observation's arguments depend on: the time and the coordinates first.
    pub fn predictors(&self, observation: usize) -> IndexSet<&str> {
        predictors(self.binding.plan(), observation)
    }

    /// A row as the user knows it: `line 3 of rates.csv (t = 0, dose = 5)`.
    pub fn describe(&self, row: usize) -> String {
        const SHOWN: usize = 4;
        let names: IndexSet<&str> = (0..self.observed.len()).flat_map(|o| self.predictors(o)).collect();
        let value = |name: &str| {
            let text = self.table.find(name)?.display(row, 6);
            Some(format!("{name} = {}", if text.is_empty() { "missing" } else { &text }))
        };
        let values = names.into_iter().filter_map(value).take(SHOWN).join(", ");
        let place = self.table.place(row);
        if values.is_empty() { place } else { format!("{place} ({values})") }
    }

    /// Refuses a value that its family can never give.
    pub(super) fn check_value(&self, index: usize, row: usize) -> Result<()> {
        let (observation, observed) = (&self.model.observations[index], &self.observed[index]);
        let (family, censoring) = (observation.family, observed.censoring_at(row));
        for (column, name) in observed.columns.iter().zip(&observation.columns) {
            let (needs, hint) = match column[row] {
                y if !y.is_finite() => ("finite values", "leave such rows out with `where`"),
                y if y <= 0.0 && family.is_logarithmic() => {
                    ("positive values", "write a value under the limit of detection as `<0.05`, or use `normal` noise")
                }
                y if (y <= 0.0 || y >= 1.0) && family.support() == [0.0, 1.0] => {
                    ("values above 0 and below 1", "write a value at an end as censored: `<0.01` or `>0.99`")
                }
                y if y <= 0.0 && matches!(family, Family::Gamma | Family::Rayleigh) => {
                    ("positive values", "write a value under the limit of detection as `<0.05`")
                }
                y if y < 0.0 && family == Family::Exponential => ("values of zero or more", "use `normal` noise"),
                y if y < 0.0 && family.is_count() => ("counts of zero or more", "use `normal` noise for other values"),
                y if y > MOST_TERMS && family.is_count() && censoring != Censoring::Exact => {
                    ("censoring limits of a million at most", "use `normal` noise for counts this large")
                }
                _ => continue,
            };
            let (value, place) = (significant(column[row], 6), self.describe(row));
            let message = format!("`{}` noise needs {needs}, but `{name}` is {value} at {place}", family.name());
            return Err(self.model.fault(message, &observation.span).hint(hint).into());
        }
        Ok(())
    }
}

/// `named` has the tables that the model's inputs and events name.
pub fn bind(plan: &Arc<Plan>, tables: &[&Table], named: &IndexMap<String, Table>, by: &[String]) -> Result<Binding> {
    let named = |name: &str| named.get(name).cloned().ok_or_else(|| Error::new(format!("there is no table `{name}`")));
    Binding::new(plan, tables, &named, by)
}

/// The columns that a readout depends on: the time and the coordinates first.
pub fn predictors(plan: &Plan, readout: usize) -> IndexSet<&str> {
    let conditions = if plan.is_dynamic(readout) { plan.conditions() } else { Vec::new() };
    plan.predictors(readout).into_iter().chain(conditions).collect()
}
