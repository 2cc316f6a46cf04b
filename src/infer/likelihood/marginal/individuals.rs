//! What the data say about each level's own effects.

use itertools::Itertools;
use nalgebra::DVector;
use serde::{Deserialize, Serialize};

use super::hierarchy::Member;
use super::laplace::{Depth, Wanted};
use super::law::Law;
use super::likelihood::{Integration, MarginalLikelihood};
use super::mode::Tree;
use super::subject::Contribution;
use super::sums::IntegralError;
use crate::infer::likelihood::problem::Problem;
use crate::numeric::normal_draws;
use crate::optimise::{Evaluation, Order};
use crate::work::{Cancel, Error, Random, Result, quoted};

/// The conditional distributions of the effects, given the data and the parameters.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Individuals {
    /// The effects that share their levels, by index into the model's; the subjects' come first.
    pub tiers: Vec<Vec<usize>>,
    /// Each subject, followed depth first by the levels within it.
    pub levels: Vec<Level>,
    /// Minus the marginal log-likelihood, from the same nodes.
    pub cost: f64,
    /// An estimate of how far `cost` is from the true integral; 0 where that has a closed form.
    pub error: f64,
}

/// The lists run over the effects of its tier.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Level {
    pub tier: usize,
    /// Ascending.
    pub rows: Vec<usize>,
    /// The most probable values, on the normal scale jointly with the subject's other levels, given on their own scale.
    pub mode: Vec<f64>,
    pub mean: Vec<f64>,
    pub sd: Vec<f64>,
    /// The conditional mean of the distance from the population's centre, in spreads on the normal scale.
    pub score: Vec<f64>,
}

impl Individuals {
    /// The levels of a tier, in order of first appearance.
    pub fn of_tier(&self, tier: usize) -> Vec<&Level> {
        self.levels.iter().filter(|level| level.tier == tier).sorted_by_cached_key(|level| level.rows[0]).collect()
    }

    /// An effect's tier, and its place among that tier's effects.
    pub fn find(&self, effect: usize) -> [usize; 2] {
        let found =
            |(tier, effects): (usize, &Vec<usize>)| Some([tier, effects.iter().position(|&own| own == effect)?]);
        self.tiers.iter().enumerate().find_map(found).unwrap_or_default()
    }

    /// One less the root mean square of the levels' scores (Savic and Karlsson 2009): 0 if each level's data decide its
    /// value, and 1 if they say nothing.
    pub fn shrinkage(&self, effect: usize) -> f64 {
        let [tier, k] = self.find(effect);
        let squares = Vec::from_iter(self.of_tier(tier).iter().map(|level| level.score[k].powi(2)));
        1.0 - crate::numeric::mean(&squares).sqrt()
    }

    /// The values of [`Problem::conditional`]: those of the parameters, and then what `pick` takes from each level.
    pub fn after(&self, values: &[f64], pick: impl Fn(&Level) -> &[f64]) -> Vec<f64> {
        let mut all = values.to_vec();
        for effect in 0..self.tiers.iter().map(Vec::len).sum() {
            let [tier, k] = self.find(effect);
            all.extend(self.of_tier(tier).into_iter().map(|level| pick(level)[k]));
        }
        all
    }
}

fn levels(tree: &Tree, share: &Contribution) -> Vec<Level> {
    let (model, mut moments) = (&tree.problem.study.model, share.integral.moments.as_chunks::<3>().0.iter());
    let level = |index: usize| {
        let (member, loadings) = (&tree.subject.units[index].member, &tree.states[index].law.at.loadings);
        let effects = &tree.population.tiers[member.tier].effects;
        let moments = Vec::from_iter(moments.by_ref().take(effects.len()));
        let scores = DVector::from_iterator(effects.len(), moments.iter().map(|moments| moments[2]));
        let score = |k: usize| loadings.row(k).transpose().dot(&scores) / loadings.row(k).norm().max(f64::MIN_POSITIVE);
        Level {
            tier: member.tier,
            rows: member.rows.clone(),
            mode: effects.iter().zip(&share.mode[index]).map(|(&k, &normal)| model.effects[k].own(normal)[0]).collect(),
            mean: moments.iter().map(|moments| moments[0]).collect(),
            sd: moments.iter().map(|[mean, square, _]| (square - mean * mean).max(0.0).sqrt()).collect(),
            score: (0..effects.len()).map(score).collect(),
        }
    };
    (0..tree.states.len()).map(level).collect()
}

impl Problem {
    /// At these values of the parameters; no levels if the model has no random effects.
    pub fn individuals(&self, values: &[f64], cancel: &Cancel) -> Result<Individuals> {
        let likelihood = MarginalLikelihood::new(self, Integration::Quadrature, cancel);
        let (Some(likelihood), Some(population)) = (likelihood, &self.population) else {
            return Ok(Individuals::default());
        };
        let (mut sum, mut error, mut all) = (Evaluation::default(), IntegralError::default(), Vec::new());
        let finish =
            |tree: &Tree, share: Contribution| (levels(tree, &share), share.integral.cost, share.integral.error);
        let subjects = (likelihood.add_barrier(values, Order::Value, &mut sum))
            .and_then(|()| likelihood.each(values, (Wanted::Moments, Depth::Full, false), finish));
        for (levels, cost, own) in subjects.map_err(|_| self.explain(&self.position(values), cancel))? {
            all.extend(levels);
            sum.cost += cost;
            error.add(1.0, own);
        }
        let tiers = population.tiers.iter().map(|tier| tier.effects.clone()).collect();
        Ok(Individuals { tiers, levels: all, cost: sum.cost, error: error.size() })
    }

    /// The same rows, with each level's effects as parameters of their own after this problem's: see
    /// [`Individuals::after`]. Without random effects it is this problem.
    pub fn conditional(&self) -> Result<Problem> {
        let Some(random) = self.study.random.as_ref().filter(|_| self.population.is_some()) else {
            return Ok(self.clone());
        };
        Ok(Problem { observed: self.observed.clone(), ..random.conditional.problem(&self.used_rows())? })
    }

    /// The distribution of each level's effects, in the order of [`Individuals::levels`], with its tier and rows.
    pub(in crate::infer::likelihood) fn laws(&self, values: &[f64]) -> Result<Vec<(Law, usize, &[usize])>> {
        let (Some(population), model) = (self.population.as_deref(), &self.study.model) else { return Ok(Vec::new()) };
        let undefined = |Member { tier, rows, .. }: &Member| {
            let effects = &population.tiers[*tier].effects;
            let names = quoted(effects.iter().map(|&k| &model.effects[k].name));
            let place = self.study.describe(rows[0]);
            let message = format!("at {place}, the distribution of {names} is undefined");
            let hint =
                "a median must lie in its family's range, a spread must not be negative, and correlations must agree";
            Error::from(model.fault(message, &model.effects[effects[0]].span).hint(hint))
        };
        let mut laws = Vec::new();
        for subject in &population.subjects {
            for (index, unit) in subject.units.iter().enumerate() {
                let law = Law::new((self, population, subject), index, values, false);
                laws.push((law.map_err(|_| undefined(&unit.member))?, unit.member.tier, &unit.member.rows[..]));
            }
        }
        Ok(laws)
    }

    /// Values for [`Problem::conditional`], with new effects for every level.
    pub fn with_drawn_effects(&self, values: &[f64], random: &mut Random) -> Result<Vec<f64>> {
        let tiers = Vec::from_iter(self.population.iter().flat_map(|all| &all.tiers).map(|tier| tier.effects.clone()));
        let draw = |(law, tier, rows): (Law, usize, &[usize])| {
            let scores = DVector::from_vec(normal_draws(tiers[tier].len(), random));
            let normal = law.at.location + law.at.loadings * scores;
            let own = tiers[tier].iter().zip(&normal).map(|(&k, &normal)| self.study.model.effects[k].own(normal)[0]);
            Level { tier, rows: rows[..1].to_vec(), mode: own.collect(), ..Level::default() }
        };
        let levels = self.laws(values)?.into_iter().map(draw).collect();
        Ok(Individuals { tiers, levels, ..Individuals::default() }.after(values, |level| &level.mode))
    }
}
