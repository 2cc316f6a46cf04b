//! Dimensional analysis: the magnitudes that a model's own form gives its parameters.

use nalgebra::{DMatrix, DVector};

use super::structure::{Fold, declared_in, roots};
use crate::model::{Binary, Family, Model, Node, NodeId, Trigger, Unary, Variable};

/// The weight of the equation between a state and its initial value, which may be a tiny seed.
const SEED: f64 = 0.3;
/// The usual spread of the noise, as a share of the observed values.
const NOISE: f64 = 0.1;

/// The logarithm of an expression's magnitude, as a linear form in those of the parameters and the states, and then in
/// the features. `None` where any magnitude would do, as for zero.
type Form = Option<DVector<f64>>;

/// Terms that are added or compared have one magnitude, a function's argument is about 1, and a rate is its state over
/// the time. In logarithms those are linear equations, which least squares solves.
///
/// The result has a row for each declared parameter, with the weight of each feature in its log magnitude. The
/// features are the log magnitudes of the model's columns, of the time and of each observation, and then 1.
pub fn weights(model: &Model) -> DMatrix<f64> {
    let (parameters, unknowns) = (model.parameters.len(), model.parameters.len() + model.states.len());
    let time = unknowns + model.columns.len();
    let size = time + model.observations.len() + 2;
    let unit = |k: usize| Some(DVector::from_fn(size, |i, _| f64::from(i == k)));
    let number = |value: f64| unit(size - 1).filter(|_| value.is_normal()).map(|one| one * value.abs().ln());
    let is_number =
        |form: &Form| form.as_ref().is_none_or(|form| form.rows(0, size - 1).iter().all(|&entry| entry == 0.0));
    let sum = |a: Form, b: Form, sign: f64| Some(a? + b? * sign);
    let mut normal = DMatrix::identity(unknowns, size) * 1e-6;
    let mut equate = |a: Form, b: Form, weight: f64| {
        let Some(gap) = sum(a, b, -1.0) else { return };
        normal.ger(weight, &gap.rows(0, unknowns), &gap, 1.0);
    };

    let order = model.graph.reachable(&roots(model), &|_| false);
    let forms = Fold::new(&order, |id, forms: &Fold<Form>| {
        let of = |id: NodeId| forms.of(id);
        let mut either = |a: NodeId, b: NodeId| {
            equate(of(a), of(b), 1.0);
            if is_number(&of(a)) { of(b).or(of(a)) } else { of(a) }
        };
        match model.graph.node(id) {
            Node::Number(bits) => number(f64::from_bits(bits)),
            Node::Variable(Variable::Parameter(slot)) => declared_in(model, slot).and_then(unit),
            Node::Variable(Variable::State(state)) => unit(parameters + state),
            Node::Variable(Variable::Column(column)) => unit(unknowns + column),
            Node::Variable(Variable::Time) => unit(time),
            Node::Unary(Unary::Negate | Unary::Abs | Unary::Floor, a) | Node::Sample { of: a, .. } => of(a),
            Node::Unary(Unary::Sqrt, a) => of(a).map(|form| form / 2.0),
            Node::Unary(Unary::Log | Unary::Log10 | Unary::Log2 | Unary::Not, _) => number(1.0),
            Node::Unary(_, a) => {
                equate(of(a), number(1.0), 1.0);
                number(1.0)
            }
            Node::Binary(Binary::Multiply, a, b) => sum(of(a), of(b), 1.0),
            Node::Binary(Binary::Divide, a, b) => sum(of(a), of(b), -1.0),
            Node::Binary(Binary::Power, a, b) => match model.graph.node(b) {
                Node::Number(bits) => of(a).map(|form| form * f64::from_bits(bits)),
                _ => {
                    equate(of(b), number(1.0), 1.0);
                    if is_number(&of(a)) { number(1.0) } else { of(a) }
                }
            },
            Node::Binary(operator, a, b) if operator.is_comparison() => either(a, b).and(number(1.0)),
            Node::Binary(_, a, b) | Node::If(_, a, b) => either(a, b),
            _ => None,
        }
    });
    let of = |id: NodeId| forms.of(id);
    for (k, state) in model.states.iter().enumerate() {
        equate(of(state.rate), sum(unit(parameters + k), unit(time), -1.0), 1.0);
        equate(of(state.initial), unit(parameters + k), SEED);
    }
    for event in &model.events {
        event.assignments.iter().for_each(|&(state, value)| equate(of(value), unit(parameters + state), SEED));
        if let Trigger::At { time: at, .. } = event.trigger {
            equate(of(at), unit(time), 1.0);
        }
    }
    for (k, observation) in model.observations.iter().enumerate() {
        let (arguments, observed) = (&observation.arguments, unit(time + 1 + k));
        match observation.family {
            Family::Binomial | Family::Multinomial => {
                arguments[1..=observation.columns.len()].iter().for_each(|&share| equate(of(share), number(0.5), 1.0))
            }
            Family::BetaBinomial => equate(of(arguments[1]), number(0.5), 1.0),
            Family::Beta => equate(of(arguments[0]), of(arguments[1]), 1.0),
            Family::Gamma => equate(sum(of(arguments[0]), of(arguments[1]), -1.0), observed.clone(), 1.0),
            Family::Exponential => equate(sum(number(1.0), of(arguments[0]), -1.0), observed.clone(), 1.0),
            _ => equate(of(arguments[0]), observed.clone(), 1.0),
        }
        if observation.family.has_scale() {
            let whole = if observation.family.is_logarithmic() { number(1.0) } else { observed };
            equate(of(arguments[1]), sum(whole, number(NOISE), 1.0), 1.0);
        }
    }
    let known = -normal.columns(unknowns, size - unknowns);
    let solved = normal.columns(0, unknowns).into_owned().cholesky().map(|factor| factor.solve(&known));
    solved.map_or(DMatrix::zeros(parameters, size - unknowns), |all| all.rows(0, parameters).into_owned())
}
