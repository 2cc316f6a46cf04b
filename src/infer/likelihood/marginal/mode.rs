//! The most probable effects of one subject, and the quadratic model around them.

use nalgebra::{DMatrix, DVector};

use super::conditional::Conditional;
use super::law::Law;
use super::population::{Population, Subject};
use crate::infer::likelihood::problem::Problem;
use crate::model::Family;
use crate::optimise::{Defined, Undefined};
use crate::work::{Cancel, options};

options! {
    /// Fisher scoring with a line search. Distances are in conditional standard deviations.
    ModeOptions {
        /// The squared distance from the mode at which to stop. A quadrature hardly depends on its centre.
        tolerance: f64 = 1e-4,
        /// The most steps, and the most times that one is shortened.
        most: [usize; 2] = [100, 12],
        /// The longest step in the logarithm or the log odds of an effect.
        longest: f64 = 2.0,
        /// The share of the first-order gain that a step must deliver.
        sufficient: f64 = 0.2,
    }
}

/// One subject at given values of the parameters, with the scratch memory to work on it.
pub struct Tree<'a> {
    pub problem: &'a Problem,
    pub population: &'a Population,
    pub subject: &'a Subject,
    /// For each unit.
    pub states: Vec<UnitState<'a>>,
    /// The effects of the unit at hand and of those above it, on their normal scales.
    pub path: Vec<f64>,
}

/// After [`Tree::expand`], the quadratic model with the unit's own scores, and all within it, minimised out.
pub struct UnitState<'a> {
    pub law: Law,
    pub rows: Option<Conditional<'a>>,
    /// Where its effects begin among the [coordinates](super::conditional).
    pub offset: usize,
    /// One of its effects has had to be [scanned](super::scan).
    pub is_rugged: bool,
    /// `u`.
    pub scores: DVector<f64>,
    /// `η`.
    pub effects: DVector<f64>,
    /// Of the cost below it, before its scores are minimised out.
    pub gradient: DVector<f64>,
    /// `H - H C A⁻¹ C'H`, where `A = I + C'H C` is the curvature in its scores.
    information: DMatrix<f64>,
    /// `H C A⁻¹`.
    pub gain: DMatrix<f64>,
    /// The lower Cholesky factor of `A`.
    pub factor: DMatrix<f64>,
    /// The gradient in its scores.
    slope: DVector<f64>,
    /// Newton's, in its scores.
    step: DVector<f64>,
}

/// Summed over a unit and all within it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Expansion {
    /// Minus the log density of the rows and the scores, but for the scores' constant.
    pub cost: f64,
    /// `log det(A) / 2`. With `cost` it makes Laplace's approximation.
    pub half_log_det: f64,
    /// The squared distance to the mode.
    decrement: f64,
}

/// Makes a failure other than cancellation a missing result.
pub fn unless_undefined<T>(outcome: Defined<T>) -> Defined<Option<T>> {
    match outcome {
        Err(Undefined::Cancelled) => Err(Undefined::Cancelled),
        outcome => Ok(outcome.ok()),
    }
}

impl UnitState<'_> {
    pub fn set_scores(&mut self, scores: &[f64]) {
        self.scores.copy_from_slice(scores);
        self.effects.copy_from(&self.law.at.location);
        self.effects.gemv(1.0, &self.law.at.loadings, &self.scores, 1.0);
    }

    /// The gradient once the scores are minimised out.
    fn reduced_gradient(&self) -> DVector<f64> {
        &self.gradient - self.gain.rows(0, self.gradient.len()) * &self.slope
    }
}

impl<'a> Tree<'a> {
    /// With every effect at its median.
    pub fn new(
        whole @ (problem, population, subject): (&'a Problem, &'a Population, &'a Subject),
        values: &[f64],
        with_slopes: bool,
        cancel: &Cancel,
    ) -> Defined<Self> {
        let state = |index: usize| {
            let (unit, law) = (&subject.units[index], Law::new(whole, index, values, with_slopes)?);
            let (effects, zero) = (law.at.location.clone(), DVector::zeros(law.at.location.len()));
            Ok(UnitState {
                rows: unit.leaf.as_ref().map(|leaf| Conditional::new(whole, leaf, values, cancel)),
                offset: population.tiers[unit.member.tier].offset,
                is_rugged: false,
                law,
                effects,
                gradient: DVector::zeros(0),
                information: DMatrix::zeros(0, 0),
                gain: DMatrix::zeros(0, 0),
                factor: DMatrix::zeros(0, 0),
                scores: zero.clone(),
                slope: zero.clone(),
                step: zero,
            })
        };
        let states = (0..subject.units.len()).map(state).collect::<Result<_, _>>()?;
        Ok(Tree { problem, population, subject, states, path: vec![0.0; population.places.len()] })
    }

    /// The count of coordinates: of the effects alone, with the parameters, and with those twice.
    pub fn width(&self, copies: usize) -> usize {
        self.path.len() + copies * self.subject.parameters.len()
    }

    /// A unit and all within it.
    pub fn span(&self, unit: usize) -> std::ops::Range<usize> {
        unit..self.subject.units[unit].member.end
    }

    pub fn scores(&self, unit: usize) -> Vec<DVector<f64>> {
        self.states[self.span(unit)].iter().map(|state| state.scores.clone()).collect()
    }

    pub fn restore(&mut self, unit: usize, scores: &[DVector<f64>]) {
        self.states[unit..].iter_mut().zip(scores).for_each(|(state, scores)| state.set_scores(scores.as_slice()));
    }

    /// Puts a unit's effects on the path.
    pub fn enter(&mut self, unit: usize) {
        let UnitState { offset, effects, .. } = &self.states[unit];
        self.path[*offset..][..effects.len()].copy_from_slice(effects.as_slice());
    }

    /// [`Expansion::cost`] alone.
    pub fn joint_cost(&mut self, unit: usize) -> Defined<f64> {
        self.enter(unit);
        let (subject, state) = (self.subject, &mut self.states[unit]);
        let own = 0.5 * state.scores.norm_squared();
        match &mut state.rows {
            Some(rows) => Ok(own + rows.evaluate(&self.path, &mut [], None)?),
            None => subject.children(unit).try_fold(own, |sum, child| Ok(sum + self.joint_cost(child)?)),
        }
    }

    /// Block elimination from the leaves up to a unit, over the first `width` coordinates.
    pub fn expand(&mut self, unit: usize, width: usize) -> Defined<Expansion> {
        self.enter(unit);
        let (mut gradient, mut information) = (DVector::zeros(width.min(self.width(1))), DMatrix::zeros(width, width));
        let (subject, mut sum) = (self.subject, Expansion::default());
        if let Some(rows) = &mut self.states[unit].rows {
            sum.cost = rows.evaluate(&self.path, gradient.as_mut_slice(), Some(&mut information))?;
        }
        for child in subject.children(unit) {
            let within = self.expand(child, width)?;
            sum.cost += within.cost;
            sum.half_log_det += within.half_log_det;
            sum.decrement += within.decrement;
            gradient += self.states[child].reduced_gradient();
            information += self.marginal_information(child);
        }
        let state = &mut self.states[unit];
        let (loadings, at, n) = (&state.law.at.loadings, state.offset, state.scores.len());
        let coupling = information.columns(at, n) * loadings;
        let curvature = DMatrix::identity(n, n) + loadings.tr_mul(&coupling.rows(at, n));
        let cholesky = curvature.cholesky().ok_or(Undefined::Derivatives)?;
        state.slope = loadings.tr_mul(&gradient.rows(at, n)) + &state.scores;
        state.step = -cholesky.solve(&state.slope);
        state.gain = cholesky.solve(&coupling.transpose()).transpose();
        information -= &state.gain * coupling.transpose();
        sum.cost += 0.5 * state.scores.norm_squared();
        sum.half_log_det += 0.5 * cholesky.ln_determinant();
        sum.decrement -= state.step.dot(&state.slope);
        (state.gradient, state.information, state.factor) = (gradient, information, cholesky.unpack());
        if (sum.half_log_det + sum.decrement).is_finite() { Ok(sum) } else { Err(Undefined::Derivatives) }
    }

    /// `X'V⁻¹X` of the model as it is linearised in a unit's effects, where `V` is the rows' marginal covariance.
    ///
    /// A parameter's first column of `X` is the derivative of the means. Its second is `(∂V) V⁻¹ r` for the residuals
    /// `r`, which gives twice its average information (Gilmour, Thompson and Cullis 1995). Both reach the rows through
    /// the unit's effects as well as directly.
    pub fn marginal_information(&self, unit: usize) -> DMatrix<f64> {
        let state = &self.states[unit];
        let (loadings, at, n) = (&state.law.at.loadings, state.offset, state.scores.len());
        let (mut information, pull) = (state.information.clone(), -state.reduced_gradient().rows(at, n));
        let width = information.nrows();
        let mut through = DMatrix::zeros(n, width);
        for (place, slope) in state.law.slopes.iter().filter(|_| width > self.width(0)) {
            through.set_column(self.width(0) + place, &slope.location);
            if width > self.width(1) {
                let variate = &slope.loadings * loadings.tr_mul(&pull) + loadings * slope.loadings.tr_mul(&pull);
                through.set_column(self.width(1) + place, &variate);
            }
        }
        information += information.columns(at, n) * &through;
        information += through.tr_mul(&information.rows(at, n));
        information
    }

    /// Completes the steps of a unit and all within it, given those of the effects above in `shift`. Returns the
    /// longest on a logarithmic scale.
    fn substitute_back(&mut self, unit: usize, shift: &mut DVector<f64>) -> f64 {
        let (subject, state) = (self.subject, &mut self.states[unit]);
        state.step -= state.gain.rows(0, state.offset).tr_mul(&shift.rows(0, state.offset));
        let moved = &state.law.at.loadings * &state.step;
        shift.rows_mut(state.offset, moved.len()).copy_from(&moved);
        let effects = self.population.tiers[subject.units[unit].member.tier].effects.iter();
        let families = effects.map(|&effect| self.problem.study.model.effects[effect].family);
        let logarithmic = families.zip(&moved).filter(|(family, _)| *family != Family::Normal);
        let longest = logarithmic.fold(0.0, |longest: f64, (_, step)| longest.max(step.abs()));
        subject.children(unit).fold(longest, |longest, child| longest.max(self.substitute_back(child, shift)))
    }

    /// Moves the scores of a unit and all within it to their mode, and leaves them expanded there.
    pub fn find_mode(&mut self, unit: usize, width: usize) -> Defined<Expansion> {
        let ModeOptions { tolerance, most: [steps, retries], longest, sufficient } = ModeOptions::DEFAULT;
        let mut here = self.expand(unit, width)?;
        'steps: for taken in 0..steps {
            // One step reaches the mode of a linear model exactly, from however near.
            if here.decrement < if taken == 0 { 1e-20 } else { tolerance } {
                break;
            }
            let mut length = (longest / self.substitute_back(unit, &mut DVector::zeros(self.path.len()))).min(1.0);
            let from = self.scores(unit);
            let step = Vec::from_iter(self.states[self.span(unit)].iter().map(|state| state.step.clone()));
            for _ in 0..retries {
                self.restore(unit, &Vec::from_iter(from.iter().zip(&step).map(|(from, step)| from + length * step)));
                let promised = length * here.decrement;
                match unless_undefined(self.expand(unit, width))? {
                    Some(trial)
                        if here.cost - trial.cost > sufficient * promised || promised + trial.decrement < tolerance =>
                    {
                        here = trial;
                        continue 'steps;
                    }
                    // The minimum of the parabola through what is known along the step.
                    Some(trial) => length *= (0.5 * promised / (promised + trial.cost - here.cost)).clamp(0.1, 0.7),
                    None => length *= 0.2,
                }
                if length * here.decrement < tolerance {
                    break;
                }
            }
            // The mode lies on a corner, or within the solver's error.
            self.restore(unit, &from);
            return self.expand(unit, width);
        }
        Ok(here)
    }
}
