//! `spline(x, knot, value, knot, value, …)`.

use super::Checker;
use crate::model::syntax::{Expr, Name, fault};
use crate::model::term::Term;
use crate::model::{Binary, NodeId};

/// Every value reaches every piece, so derivatives grow with the square of this.
const MOST_KNOTS: usize = 200;

impl Checker<'_> {
    /// `nodes` are the `arguments`, lowered.
    pub(super) fn spline(&mut self, name: &Name, arguments: &[Expr], nodes: &[NodeId]) -> NodeId {
        if nodes.len() < 5 || nodes.len().is_multiple_of(2) {
            let wrong =
                fault("`spline` takes its argument, and then two or more knots, each with its value", &name.span);
            return self.refuse(wrong.hint("write `spline(t, 0, a, 4, b, 10, c)`"));
        }
        if nodes.len() / 2 > MOST_KNOTS {
            let many = fault(format!("a spline has at most {MOST_KNOTS} knots"), &name.span);
            return self.refuse(many.hint("for a measured curve, use an `input`"));
        }
        let (mut knots, mut values) = (Vec::new(), Vec::new());
        for (pair, written) in nodes[1..].chunks(2).zip(arguments[1..].iter().step_by(2)) {
            let Some(knot) = self.model.graph.as_number(pair[0]).filter(|knot| knot.is_finite()) else {
                let moving = fault("a knot must be a finite number, or arithmetic on constants", &written.span);
                return self.refuse(moving.hint("to shift all the knots, shift the argument: `spline(t - lag, …)`"));
            };
            if knots.last().is_some_and(|&last| knot <= last) {
                let hint = "the order is knot, value, knot, value, …";
                return self.refuse(fault("each knot must be above the one before", &written.span).hint(hint));
            }
            knots.push(knot);
            values.push(pair[1]);
        }
        self.model.graph.formula([nodes[0]], |[x]| {
            let values: Vec<Term> = values.iter().map(|&value| x.term(value)).collect();
            natural_cubic(x, &knots, &values)
        })
    }
}

/// The natural cubic spline: with gaps `h` and chord slopes `s`, its second derivatives `M` are zero at both ends and
/// between them solve `h[i-1] M[i-1] + 2 (h[i-1] + h[i]) M[i] + h[i] M[i+1] = 6 (s[i] - s[i-1])`.
///
/// The tests that pick a piece are switches, so the solver stops at the knots.
fn natural_cubic<'a>(x: Term<'a>, knots: &[f64], values: &[Term<'a>]) -> Term<'a> {
    let gaps: Vec<f64> = knots.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let chords: Vec<Term> = values.windows(2).zip(&gaps).map(|(ends, &gap)| 1.0 / gap * (ends[1] - ends[0])).collect();
    let moments = second_derivatives(&gaps, &chords);
    let knots: Vec<Term> = knots.iter().map(|&knot| x.number(knot)).collect();

    // The piece's knot, and its coefficients from the cubic one down.
    let mut chosen = [x; 5];
    for (i, &gap) in gaps.iter().enumerate() {
        let piece = [
            knots[i],
            1.0 / (6.0 * gap) * moments[i + 1] - 1.0 / (6.0 * gap) * moments[i],
            0.5 * moments[i],
            chords[i] - gap / 3.0 * moments[i] - gap / 6.0 * moments[i + 1],
            values[i],
        ];
        let reached = if i == 0 { x.number(1.0) } else { x.binary(Binary::GreaterOrEqual, knots[i]) };
        chosen = std::array::from_fn(|part| reached.choose(piece[part], chosen[part]));
    }
    let [knot, cubic, square, linear, level] = chosen;
    let (offset, last) = (x - knot, gaps.len());
    let within = ((cubic * offset + square) * offset + linear) * offset + level;
    let below_last = x.binary(Binary::Less, knots[0]).choose(values[0], within);
    x.binary(Binary::GreaterOrEqual, knots[last]).choose(values[last], below_last)
}

/// By the Thomas algorithm. The matrix is all numbers, so only the right sides are expressions.
fn second_derivatives<'a>(gaps: &[f64], chords: &[Term<'a>]) -> Vec<Term<'a>> {
    let mut moments = vec![chords[0].number(0.0); gaps.len() + 1];
    let mut upper = vec![0.0; gaps.len()];
    for i in 1..gaps.len() {
        let pivot = 2.0 * (gaps[i - 1] + gaps[i]) - gaps[i - 1] * upper[i - 1];
        upper[i] = gaps[i] / pivot;
        moments[i] = 6.0 / pivot * (chords[i] - chords[i - 1]) - gaps[i - 1] / pivot * moments[i - 1];
    }
    for i in (1..gaps.len()).rev() {
        moments[i] = moments[i] - upper[i] * moments[i + 1];
    }
    moments
}
