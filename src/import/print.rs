//! Formulas as model text, with no more brackets than they need.

use std::f64::consts::PI;
use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use super::math::{Math, Operator};
use crate::model::syntax::precedence::{self, ATOM, COMPARISON, NOT, POWER, PRODUCT, SUM};
use crate::model::{Binary, literal};

impl Math {
    /// How tightly its text holds together. What starts with a minus sign counts as a sum.
    fn strength(&self) -> u8 {
        match self {
            Math::Number(number) if number.is_nan() => PRODUCT,
            Math::Number(number) if *number < 0.0 => SUM,
            Math::Apply(Operator::Negate, _) => SUM,
            Math::Apply(Operator::Not, _) => NOT,
            Math::Apply(Operator::Infix(operator), _) => precedence::of(*operator),
            _ => ATOM,
        }
    }

    fn is_signed(&self) -> bool {
        self.strength() == SUM && !matches!(self, Math::Apply(Operator::Infix(_), _))
    }

    fn write_within(&self, weakest: u8, f: &mut Formatter) -> fmt::Result {
        if self.strength() >= weakest { self.fmt(f) } else { write!(f, "({self})") }
    }

    fn write_chain(&self, operator: Binary, operands: &[Math], f: &mut Formatter) -> fmt::Result {
        let strength = self.strength();
        for (index, operand) in operands.iter().enumerate() {
            match (index, operator, operand) {
                (0, _, _) if strength == PRODUCT && operand.is_signed() => operand.fmt(f)?,
                (0, _, _) => operand.write_within(strength + u8::from(matches!(strength, POWER | COMPARISON)), f)?,
                (_, Binary::Add, Math::Apply(Operator::Negate, term)) => {
                    f.write_str(" - ")?;
                    term[0].write_within(PRODUCT, f)?;
                }
                _ => {
                    let space = if strength == POWER { "" } else { " " };
                    write!(f, "{space}{}{space}", operator.name())?;
                    operand.write_within(strength + 1, f)?;
                }
            }
        }
        Ok(())
    }
}

impl Display for Math {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Math::Number(number) if number.is_nan() => f.write_str("0 / 0"),
            Math::Number(PI) => f.write_str("pi"),
            Math::Number(number) => f.write_str(&literal(*number)),
            Math::Name(name) => f.write_str(name),
            Math::Time => f.write_str("t"),
            Math::Apply(Operator::Infix(operator), operands) => self.write_chain(*operator, operands, f),
            Math::Apply(Operator::Negate, operand) => {
                f.write_str("-")?;
                operand[0].write_within(PRODUCT, f)
            }
            Math::Apply(Operator::Not, operand) => {
                f.write_str("not ")?;
                operand[0].write_within(ATOM, f)
            }
            Math::Apply(Operator::Call(name), arguments) => write_call(name, arguments, f),
            Math::Apply(Operator::RateOf, arguments) => write_call("rateOf", arguments, f),
            Math::Apply(Operator::Delay, arguments) => write_call("delay", arguments, f),
        }
    }
}

fn write_call(name: &str, arguments: &[Math], f: &mut Formatter) -> fmt::Result {
    write!(f, "{name}({})", arguments.iter().format(", "))
}
