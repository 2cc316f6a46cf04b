//! Arithmetic with an exponent of unlimited range, for states far below the smallest floating-point number.

use std::f64::consts::{LOG2_E, LOG10_E};

use super::tape::Operation;
use super::{Curves, Tape};
use crate::model::{Binary, Unary};

/// Digits stay between this and its reciprocal, so that a product of two is still a number.
const SMALL: f64 = 1e-140;
/// About the logarithm of that.
const FAR: f64 = 320.0;

/// The number `digits * exp(exponent)`. An ordinary number has the exponent 0.
#[derive(Debug, Clone, Copy, Default)]
pub struct Extended {
    digits: f64,
    exponent: f64,
}

impl Tape {
    /// Evaluates at one point, and returns the outputs in the front of `scratch`.
    pub fn run_extended<'s>(
        &self,
        given: impl Fn(usize) -> Extended,
        curves: &Curves,
        scratch: &'s mut Vec<Extended>,
    ) -> &'s [Extended] {
        self.interpret(scratch, |operation, registers| {
            let of = |register: u32| registers[register as usize];
            match operation {
                Operation::Load(index) => given(index as usize),
                Operation::Unary(operator, a) => of(a).unary(operator),
                Operation::Binary(operator, a, b) => of(a).binary(operator, of(b)),
                Operation::If(test, then, otherwise) => of(if of(test).digits != 0.0 { then } else { otherwise }),
                _ => Extended::new(operation.value(|register| of(register).plain(), |_| f64::NAN, curves), 0.0),
            }
        })
    }
}

impl Extended {
    #[inline]
    pub fn new(digits: f64, exponent: f64) -> Extended {
        if (SMALL..1.0 / SMALL).contains(&digits.abs()) {
            Extended { digits, exponent }
        } else if digits == 0.0 || !digits.is_finite() {
            Extended { digits, exponent: 0.0 }
        } else {
            Extended { digits: digits.signum(), exponent: exponent + digits.abs().ln() }
        }
    }

    /// As a multiple of `exp(unit)`. It stops short of overflowing, so that its product with zero is zero.
    #[inline]
    pub fn in_unit(self, unit: f64) -> f64 {
        if self.exponent == unit { self.digits } else { self.digits * (self.exponent - unit).min(FAR).exp() }
    }

    fn plain(self) -> f64 {
        if self.exponent == 0.0 { self.digits } else { self.digits.signum() * self.log_size().exp() }
    }

    fn log_size(self) -> f64 {
        self.digits.abs().ln() + self.exponent
    }

    fn exponential(x: f64) -> Extended {
        if x.abs() > FAR && x.is_finite() { Extended::new(1.0, x) } else { Extended::new(Unary::Exp.apply(x), 0.0) }
    }

    fn unary(self, operator: Unary) -> Extended {
        use Unary::*;
        let Extended { digits, exponent } = self;
        let logarithm = |factor: f64| Extended::new((digits.ln() + exponent) * factor, 0.0);
        match (operator, self.plain()) {
            (Negate | Abs, _) => Extended::new(operator.apply(digits), exponent),
            (Not, _) => Extended::new(operator.apply(digits), 0.0),
            (Sqrt, _) => Extended::new(digits.sqrt(), 0.5 * exponent),
            (Log, _) => logarithm(1.0),
            (Log10, _) => logarithm(LOG10_E),
            (Log2, _) => logarithm(LOG2_E),
            (Exp, x) => Extended::exponential(x),
            (Expit, x) if x < -FAR => Extended::exponential(x),
            (Erfc, x) if x > 15.0 => Extended::exponential(LogErfc.apply(x)),
            (Cosh, x) if x.abs() > FAR => Extended::new(0.5, x.abs()),
            // So close to zero, a function that vanishes there is a straight line.
            (_, x) if x.abs() < SMALL && operator != Floor && operator.apply(0.0) == 0.0 => {
                Extended::new(digits * (operator.apply(SMALL) / SMALL), exponent)
            }
            (_, x) => Extended::new(operator.apply(x), 0.0),
        }
    }

    #[inline]
    fn binary(self, operator: Binary, other: Extended) -> Extended {
        use Binary::*;
        let of_digits = || operator.apply(self.digits, other.digits);
        match operator {
            Multiply | Chain => Extended::new(of_digits(), self.exponent + other.exponent),
            Divide => Extended::new(of_digits(), self.exponent - other.exponent),
            Power if self.digits.is_normal() && (self.exponent != 0.0 || !of_digits().is_normal()) => {
                let power = other.plain();
                let sign = Extended::new(self.digits.signum().powf(power), 0.0);
                sign.binary(Multiply, Extended::exponential(power * self.log_size()))
            }
            Power => Extended::new(self.digits.powf(other.plain()), 0.0),
            And | Or => Extended::new(of_digits(), 0.0),
            _ => {
                // Zero has no size of its own.
                let size = |x: Extended| if x.digits == 0.0 { f64::NEG_INFINITY } else { x.exponent };
                let unit = if size(self) > size(other) { self.exponent } else { other.exponent };
                let [a, b] = [self, other].map(|x| if x.digits.is_normal() { x.in_unit(unit) } else { x.digits });
                match operator {
                    Min | Max if operator.apply(a, b) == a => self,
                    Min | Max if operator.apply(a, b) == b => other,
                    _ => Extended::new(operator.apply(a, b), if operator.is_comparison() { 0.0 } else { unit }),
                }
            }
        }
    }
}
