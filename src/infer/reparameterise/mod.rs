//! From a fit with flat or weak directions to a model without them (Simpson 2025).

mod change;
mod curvature;
mod dropped;
mod eigen;
mod invert;
mod options;
mod refit;
mod rewrite;
mod sparse;
mod structure;
mod text;

pub use curvature::Spectrum;
pub use options::{Basis, ReductionOptions, Scale};
pub use refit::{loglik_lost, withhold_errors};

use super::fit::{Fit, Optimum};
use super::held::HeldDirections;
use super::identify::MOST_PARAMETERS;
use super::identify::cases::Cases;
use super::identify::combine::Combination;
use super::likelihood::Problem;
use super::scenario::Scenario;
use crate::model::Model;
use crate::work::{Cancel, Diagnostic, Error, Result, Work, count, listed};
use change::{Change, FullModel};
use curvature::ProfiledInformation;
use structure::StructuralRank;
use text::ReducedModel;

pub struct Reduction {
    pub spectrum: Spectrum,
    pub rank: usize,
    /// How many parameters of the process the reduced model has.
    pub kept: usize,
    /// Each one's name in the reduced model, and its formula in the original parameters.
    pub combinations: Vec<(String, String)>,
    /// The combinations carry all that the data can tell, at other parameter values too.
    pub is_exact: bool,
    pub model: ReducedModel,
    /// The model defines the original parameters in terms of the new.
    pub defines: bool,
    /// Combinations that are derived quantities of the reduced model, since no parameter could give way to them.
    pub unsolved: Vec<String>,
    /// Parameters whose priors went with them.
    pub lost_priors: Vec<String>,
    /// How many combinations the data depend on at parameter values in general; at least the rank.
    pub structural_rank: usize,
    /// Of an approximate reduction.
    pub held_directions: Option<HeldDirections>,
    /// Of an exact one that drops any.
    pub flat_directions: Option<HeldDirections>,
    /// An optimum of the original fit that following those came upon.
    pub better: Option<Optimum>,
}

impl Reduction {
    pub fn drops_directions(&self) -> bool {
        self.kept < self.spectrum.names.len()
    }
}

pub fn reduce(fit: &Fit, options: ReductionOptions, work: &Work) -> Result<Reduction> {
    let problem = &fit.problem;
    if problem.is_population() {
        return Err(Error::new("`reparameterise` takes a fit without random effects; `identify` examines one subject"));
    }
    if problem.free.len() > MOST_PARAMETERS {
        let all = problem.free.len();
        return Err(Error::new(format!("`reparameterise` takes {MOST_PARAMETERS} parameters, and this fit has {all}")));
    }
    let free: Vec<bool> = (0..problem.parameters.len()).map(|index| problem.free_index(index).is_some()).collect();
    let mut full = FullModel::new(fit, Cases::new(&Scenario::of(problem), &free, &problem.rows, &work.cancel)?)?;
    let curvature = ProfiledInformation::of(fit, &full.cases.unknown, &work.cancel)?;
    let structure = StructuralRank::find(&mut full, curvature.rank(), work)?;
    let (all, rank) = (full.estimate.len(), curvature.rank().min(structure.rank));
    let kept = options.keep.unwrap_or(structure.rank);
    if rank == 0 {
        let fault = Diagnostic::new("the fit does not change with any parameter, so there is nothing to keep");
        return Err(fault.hint("the estimates may have run to where the model is constant; try other starts").into());
    }
    if kept == 0 || kept > all {
        return Err(Error::new(format!("`keep` must be between 1 and the {} of the process", count(all, "parameter"))));
    }
    if kept > structure.rank && options.basis == Basis::Simple {
        let informed = count(structure.rank, "combination");
        let fault = Diagnostic::new(format!("`keep` is {kept}, but the data depend on only {informed}"));
        return Err(fault.hint("leave `keep` out, or use `basis = \"eigen\"` to keep a flat direction too").into());
    }
    let spectrum = curvature.spectrum(&full, options.scale, structure.rank == curvature.rank())?;

    let exact = if structure.is_complete() { structure.combinations.clone() } else { full.own() };
    let (change, is_exact) = match options.basis {
        Basis::Eigen => {
            let change = eigen::change(&mut full, &spectrum, kept, options.drop)?;
            let is_exact = kept == all || (kept == structure.rank && structure.spans(&mut full, &change.combinations));
            (change, is_exact)
        }
        Basis::Simple if kept == structure.rank => {
            // Without formulas, the directions that are flat everywhere are known only if the estimate has no others.
            let flat = if rank == kept { curvature.flat(&full.sizes) } else { Vec::new() };
            let flat = Some(flat).filter(|_| !structure.is_complete());
            (invert::change(&mut full, structure.combinations, flat), true)
        }
        Basis::Simple => {
            let combinations = sparse::combinations(&mut full, &curvature, &exact, kept, options.scale)?;
            (invert::change(&mut full, combinations, None), false)
        }
    };
    let model = text::write(&mut full, &change);
    verify(&full, &change, &model, &work.cancel)?;

    let followed = (!is_exact).then(|| dropped::follow(&mut full, &change, exact, work)).transpose()?;
    let (held_directions, better) = followed.unzip();

    let shown = |(combination, name): (&Combination, &String)| (name.clone(), full.cases.model.show(combination.node));
    let replaced = change.formulas.keys().chain(&change.held).map(|&index| full.parameter(index));
    let is_derived =
        |index: &usize| !change.declared.contains(index) && !full.is_parameter(change.combinations[*index].node);
    Ok(Reduction {
        combinations: change.combinations.iter().zip(&change.names).map(shown).collect(),
        unsolved: (0..change.names.len()).filter(is_derived).map(|index| change.names[index].clone()).collect(),
        lost_priors: replaced.filter(|own| own.prior.is_some()).map(|own| own.name.clone()).collect(),
        model,
        defines: change.defines,
        spectrum,
        rank,
        kept,
        is_exact,
        structural_rank: structure.rank,
        held_directions,
        flat_directions: (is_exact && kept < all).then(|| dropped::holding(&full, &change, vec![fit.position()])),
        better: better.flatten(),
    })
}

/// Minus the log-likelihood at these values of all parameters, and its error.
fn cost(problem: &Problem, values: &[f64], cancel: &Cancel) -> Result<(f64, f64)> {
    let searched = |(&index, log): (&usize, bool)| if log { values[index].ln() } else { values[index] };
    let position: Vec<f64> = problem.free.iter().zip(problem.coordinates.iter().map(|c| c.log)).map(searched).collect();
    let at = problem.data_likelihood(cancel).gradient(&position).map_err(|_| problem.explain(&position, cancel))?;
    Ok((at.cost, at.noise))
}

/// The text is a new model, so it is held to the old one: both must give one likelihood at corresponding values.
fn verify(full: &FullModel, change: &Change, model: &ReducedModel, cancel: &Cancel) -> Result<()> {
    let problem = &full.fit.problem;
    let reduced = problem.restated(Model::parse(&model.text)?, model.setup.clone())?;
    let (after, error) = cost(&reduced, &reduced.values(&reduced.start), cancel)?;
    let (before, _) = cost(problem, &change.original_values(full), cancel)
        .or_else(|_| cost(problem, &full.fit.best().values, cancel))?;
    if (after - before).abs() > 1e-3 + 100.0 * error {
        let fault = Diagnostic::new("the model cannot be rewritten in these combinations without changing its fit");
        let formulas = change.combinations.iter().map(|combination| full.cases.model.show(combination.node));
        return Err(fault.hint(format!("write it by hand, in {}", listed(formulas))).into());
    }
    Ok(())
}
