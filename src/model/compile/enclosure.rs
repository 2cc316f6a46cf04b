//! Interval arithmetic (Moore 1966), which proves that a switch in time stays put over a stretch.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use super::Tape;
use super::tape::Operation;
use crate::model::{Binary, Unary};

type Interval = [f64; 2];

const ANYTHING: Interval = [f64::NEG_INFINITY, f64::INFINITY];

impl Tape {
    /// Bounds on the first output while the given value at `moving` stays within `range`.
    pub fn enclose(&self, given: &[f64], moving: usize, range: Interval) -> Interval {
        let mut registers = vec![ANYTHING; self.registers];
        for &(operation, target) in &self.steps {
            let of = |register: u32| registers[register as usize];
            registers[target as usize] = match operation {
                Operation::Load(index) if index as usize == moving => range,
                Operation::Load(index) => [given[index as usize]; 2],
                Operation::Number(value) => [value; 2],
                Operation::Unary(operator, a) => unary(operator, of(a)),
                Operation::Binary(Binary::Multiply, a, b) if a == b => hull(&unary(Unary::Abs, of(a)).map(|x| x * x)),
                Operation::Binary(operator, a, b) => binary(operator, of(a), of(b)),
                Operation::If(test, then, otherwise) => match of(test) {
                    [0.0, 0.0] => of(otherwise),
                    test if !holds_zero(test) => of(then),
                    _ => hull(&[of(then), of(otherwise)].concat()),
                },
                Operation::Piece(..) => ANYTHING,
            };
        }
        registers[self.outputs[0] as usize]
    }
}

fn holds_zero([low, high]: Interval) -> bool {
    low <= 0.0 && high >= 0.0
}

fn hull(values: &[f64]) -> Interval {
    if values.iter().any(|value| value.is_nan()) {
        return ANYTHING;
    }
    values.iter().fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], &value| [low.min(value), high.max(value)])
}

fn unary(operator: Unary, x @ [low, high]: Interval) -> Interval {
    let ends = hull(&x.map(|end| operator.apply(end)));
    let passes = |phase: f64, period: f64| ((low - phase) / period).ceil() <= (high - phase) / period;
    match operator {
        _ if low == high => ends,
        Unary::Abs | Unary::Cosh if holds_zero(x) => [operator.apply(0.0), ends[1]],
        Unary::Sin | Unary::Cos => {
            let crest = if operator == Unary::Sin { FRAC_PI_2 } else { 0.0 };
            [if passes(crest + PI, TAU) { -1.0 } else { ends[0] }, if passes(crest, TAU) { 1.0 } else { ends[1] }]
        }
        Unary::Tan if passes(FRAC_PI_2, PI) => ANYTHING,
        Unary::Not | Unary::Lgamma | Unary::Digamma | Unary::Trigamma => ANYTHING,
        _ => ends,
    }
}

fn binary(operator: Binary, a: Interval, b: Interval) -> Interval {
    let corners = hull(&[(0, 0), (0, 1), (1, 0), (1, 1)].map(|(i, j)| operator.apply(a[i], b[j])));
    match operator {
        _ if a[0] == a[1] && b[0] == b[1] => corners,
        Binary::Divide if holds_zero(b) => ANYTHING,
        Binary::Power if holds_zero(a) => hull(&[corners[0], corners[1], 0f64.powf(b[0]), (-0f64).powf(b[0])]),
        _ if operator.is_comparison() || matches!(operator, Binary::And | Binary::Or) => [0.0, 1.0],
        _ => corners,
    }
}
