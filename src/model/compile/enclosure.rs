//! Interval arithmetic (Moore 1966): bounds on an expression over a stretch of time or a cell of a grid.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use super::tape::Operation;
use super::{Curves, Tape};
use crate::model::{Binary, Unary};

pub type Interval = [f64; 2];

const ANYTHING: Interval = [f64::NEG_INFINITY, f64::INFINITY];
/// Where the gamma function is least.
const GAMMA_MINIMUM: f64 = 1.461_632_144_968_362_3;

impl Tape {
    /// Bounds on the first output while the given value at `moving` stays within `range`.
    pub fn enclose(&self, given: &[f64], moving: usize, range: Interval) -> Interval {
        self.enclose_all(&|index| if index == moving { range } else { [given[index]; 2] }, &[], &mut Vec::new())[0]
    }

    /// Bounds on each output, given bounds on each given value. They are returned in the front of `scratch`.
    pub fn enclose_all<'s>(
        &self,
        given: &dyn Fn(usize) -> Interval,
        curves: &Curves,
        scratch: &'s mut Vec<Interval>,
    ) -> &'s [Interval] {
        self.interpret(scratch, |operation, registers| {
            let of = |register: u32| registers[register as usize];
            match operation {
                Operation::Load(index) => given(index as usize),
                Operation::Number(value) => [value; 2],
                Operation::Unary(operator, a) => unary(operator, of(a)),
                Operation::Binary(Binary::Multiply, a, b) if a == b => hull(unary(Unary::Abs, of(a)).map(|x| x * x)),
                Operation::Binary(operator, a, b) => binary(operator, of(a), of(b)),
                Operation::If(test, then, otherwise) => match truth(of(test)) {
                    [0.0, 0.0] => of(otherwise),
                    [1.0, 1.0] => of(then),
                    _ => hull(of(then).into_iter().chain(of(otherwise))),
                },
                Operation::Piece(input, which, at) => curves.get(input as usize).map_or(ANYTHING, |curve| {
                    let [first, last] = of(at).map(|end| curve.locate(end));
                    hull((first..=last).map(|piece| curve.coefficient(piece, which)))
                }),
            }
        })
    }
}

fn holds_zero([low, high]: Interval) -> bool {
    low <= 0.0 && high >= 0.0
}

fn truth(x: Interval) -> Interval {
    [f64::from(!holds_zero(x)), f64::from(x != [0.0; 2])]
}

fn hull(values: impl IntoIterator<Item = f64>) -> Interval {
    let widen = |[low, high]: Interval, value: f64| (!value.is_nan()).then(|| [low.min(value), high.max(value)]);
    values.into_iter().try_fold([f64::INFINITY, f64::NEG_INFINITY], widen).unwrap_or(ANYTHING)
}

fn unary(operator: Unary, x @ [low, high]: Interval) -> Interval {
    use Unary::*;
    let ends = hull(x.map(|end| operator.apply(end)));
    let passes = |phase: f64, period: f64| ((low - phase) / period).ceil() <= (high - phase) / period;
    let turning_at = |turn: f64| hull([ends[0], ends[1], operator.apply(turn.max(low).min(high))]);
    match operator {
        _ if low == high => ends,
        Not => hull(truth(x).map(|truth| 1.0 - truth)),
        Abs | Cosh | BesselI0 | BesselI0e => turning_at(0.0),
        Lgamma if low > 0.0 => turning_at(GAMMA_MINIMUM),
        Factorial if low > -1.0 => turning_at(GAMMA_MINIMUM - 1.0),
        Sin | Cos => {
            let crest = if operator == Sin { FRAC_PI_2 } else { 0.0 };
            [if passes(crest + PI, TAU) { -1.0 } else { ends[0] }, if passes(crest, TAU) { 1.0 } else { ends[1] }]
        }
        // Wherever these turn, their slopes are below 1.
        BesselJ0 | BesselJ1 | BesselY0 | BesselY1 | BesselI1e => [ends[0] - (high - low), ends[1] + (high - low)],
        Tan if passes(FRAC_PI_2, PI) => ANYTHING,
        Lgamma | Factorial | Digamma | Trigamma if low <= 0.0 => ANYTHING,
        _ => ends,
    }
}

fn binary(operator: Binary, a: Interval, b: Interval) -> Interval {
    let corners =
        |a: Interval, b: Interval| hull([(0, 0), (0, 1), (1, 0), (1, 1)].map(|(i, j)| operator.apply(a[i], b[j])));
    match operator {
        _ if a[0] == a[1] && b[0] == b[1] => hull([operator.apply(a[0], b[0])]),
        Binary::Divide if holds_zero(b) => ANYTHING,
        // A negative base has a power only at whole exponents.
        Binary::Power if a[0] < 0.0 && b[0] != b[1] => ANYTHING,
        Binary::Power if holds_zero(a) => hull(corners(a, b).into_iter().chain(corners([0.0, -0.0], b))),
        Binary::Equal | Binary::NotEqual if a[0] <= b[1] && b[0] <= a[1] => [0.0, 1.0],
        // An undefined side makes a test false.
        _ if operator.is_comparison() && (a == ANYTHING || b == ANYTHING) => [0.0, 1.0],
        Binary::And | Binary::Or => corners(truth(a), truth(b)),
        _ => corners(a, b),
    }
}
