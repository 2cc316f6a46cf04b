//! Random effects: values that differ between the levels of a column, and are drawn from a distribution.

use super::syntax::Span;
use super::{Family, NodeId};

/// What the name of a random effect stands for in a model's expressions.
///
/// In the last two forms the model has one more parameter for each effect, after the declared ones and in the effects'
/// order. It has the effect's name, and a value `per` level.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Form {
    /// The median of its distribution. The model is then that of a typical subject.
    #[default]
    Typical,
    /// The parameter, which is the effect's own value.
    Conditional,
    /// [`Effect::own`] of `location + Σ loading × score`, where the parameters are independent standard normal scores.
    Standardised,
}

/// `random CL per ID ~ lognormal(CL_pop, omega)`. Its expressions read only parameters and columns.
#[derive(Debug, Clone)]
pub struct Effect {
    pub name: String,
    /// The columns whose levels each have their own value.
    pub per: Vec<String>,
    /// Normal, lognormal or logit-normal.
    pub family: Family,
    pub median: NodeId,
    /// The mean on the normal scale.
    pub location: NodeId,
    /// The standard deviation on the normal scale.
    pub spread: NodeId,
    /// Its row of the Cholesky factor of the effects' covariance, up to the diagonal. Where the correlations
    /// contradict each other, some entry is undefined.
    pub loadings: Vec<NodeId>,
    pub span: Span,
}

/// Between two effects of the same levels, on the normal scale.
#[derive(Debug, Clone)]
pub struct Correlation {
    /// In the order of the text.
    pub effects: [usize; 2],
    pub value: NodeId,
    pub span: Span,
}

impl Effect {
    /// From the normal scale to the effect's own, and the derivative of that.
    pub fn own(&self, normal: f64) -> [f64; 2] {
        match self.family {
            Family::Lognormal => [normal.exp(); 2],
            Family::LogitNormal => {
                let share = super::special::expit(normal);
                [share, share * (1.0 - share)]
            }
            _ => [normal, 1.0],
        }
    }

    /// From the effect's own scale to the normal one.
    pub fn normal(&self, own: f64) -> f64 {
        match self.family {
            Family::Lognormal => own.ln(),
            Family::LogitNormal => super::special::logit(own),
            _ => own,
        }
    }
}
