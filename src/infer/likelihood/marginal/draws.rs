//! Draws of one subject's effects given its data.

use nalgebra::DVector;
use rand::Rng;

use super::mode::Tree;
use super::population::Unit;
use crate::infer::likelihood::problem::Problem;
use crate::numeric::normal_draws;
use crate::optimise::Undefined;
use crate::work::{Cancel, Error, Random, Result};

/// Of the proposals' t distribution, whose tails must outreach those of the effects.
const DEGREES: usize = 6;
/// Proposals for each draw that is kept.
const THINNING: usize = 2;

/// The standard normal scores of one level's effects, given the subject's data.
pub struct Scores {
    /// By index into the model's.
    pub effects: Vec<usize>,
    /// One of the level's rows.
    pub row: usize,
    pub mode: Vec<f64>,
    pub draws: Vec<Vec<f64>>,
}

impl Tree<'_> {
    /// Sets all scores to a draw from the t distribution that has the `mode` and the curvature there. Returns the
    /// logarithm of its density, but for a constant.
    fn propose(&mut self, mode: &[DVector<f64>], random: &mut Random) -> f64 {
        let chi_square: f64 = normal_draws(DEGREES, random).iter().map(|z| z.powi(2)).sum();
        let (stretch, mut shift) = ((DEGREES as f64 / chi_square).sqrt(), DVector::zeros(self.path.len()));
        let (mut square, mut dimensions) = (0.0, 0);
        // Depth first, so `shift` holds how far the effects above a unit have moved.
        for (state, mode) in self.states.iter_mut().zip(mode) {
            let mut step = stretch * DVector::from_vec(normal_draws(mode.len(), random));
            (square, dimensions) = (square + step.norm_squared(), dimensions + mode.len());
            state.factor.tr_solve_lower_triangular_mut(&mut step);
            step -= state.gain.rows(0, state.offset).tr_mul(&shift.rows(0, state.offset));
            shift.rows_mut(state.offset, mode.len()).copy_from(&(&state.law.at.loadings * &step));
            state.set_scores((mode + step).as_slice());
        }
        -0.5 * (DEGREES + dimensions) as f64 * (square / DEGREES as f64).ln_1p()
    }
}

impl Problem {
    /// The effects that belong to whole subjects, and the rows of each subject.
    pub fn subject_rows(&self) -> (&[usize], Vec<&[usize]>) {
        let Some(population) = &self.population else { return (&[], Vec::new()) };
        (&population.tiers[0].effects, population.subjects.iter().map(|own| &own.units[0].member.rows[..]).collect())
    }

    /// For a subject and each level within it, `n` joint draws by the independence Metropolis-Hastings sampler.
    pub fn scores_of(
        &self,
        subject: usize,
        values: &[f64],
        n: usize,
        random: &mut Random,
        cancel: &Cancel,
    ) -> Result<Vec<Scores>> {
        let Some(population) = &self.population else { return Ok(Vec::new()) };
        let subject = &population.subjects[subject];
        let row = subject.units[0].member.rows[0];
        let failure = |cause: Undefined| match cause {
            Undefined::Cancelled => Error::Cancelled,
            _ => Error::new(format!("the subject of {} has no likelihood", self.study.describe(row))),
        };
        let mut tree = Tree::new((self, population, subject), values, false, cancel).map_err(failure)?;
        let mut weight = -tree.go_to_best_mode().map_err(failure)?.cost;
        let (mode, mut kept) = (tree.scores(0), Vec::with_capacity(n));
        let mut current = mode.clone();
        for step in 1..=THINNING * n {
            cancel.check()?;
            let proposal = tree.propose(&mode, random);
            let next = -tree.joint_cost(0).unwrap_or(f64::INFINITY) - proposal;
            if random.random::<f64>().ln() < next - weight {
                (current, weight) = (tree.scores(0), next);
            }
            kept.extend((step % THINNING == 0).then(|| current.clone()));
        }
        let scores = |(index, unit): (usize, &Unit)| Scores {
            effects: population.tiers[unit.member.tier].effects.clone(),
            row: unit.member.rows[0],
            mode: mode[index].as_slice().to_vec(),
            draws: kept.iter().map(|all: &Vec<DVector<f64>>| all[index].as_slice().to_vec()).collect(),
        };
        Ok(subject.units.iter().enumerate().map(scores).collect())
    }
}
