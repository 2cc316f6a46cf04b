//! Formulas on their way from MathML or a table to model text.

use crate::model::syntax::DEEPEST_NESTING;
use crate::model::{Binary, FUNCTIONS, Unary};

/// More than the language takes in one statement.
const MOST_PARTS: usize = 10_000;

#[derive(Debug, Clone, PartialEq)]
pub enum Math {
    Number(f64),
    Name(String),
    Time,
    Apply(Operator, Vec<Math>),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Operator {
    /// Between any number of operands, from the left. A difference is a sum with a negated term.
    Infix(Binary),
    Negate,
    Not,
    Call(String),
    /// Of one name. The SBML reader spells it out.
    RateOf,
    /// Of a formula and a lag. The translation spells it out.
    Delay,
}

/// Functions of MathML that the language lacks. A translation defines those that it calls.
pub const SUPPLEMENTS: [(&str, &[&str], &str); 20] = [
    ("sec", &["x"], "1 / cos(x)"),
    ("csc", &["x"], "1 / sin(x)"),
    ("cot", &["x"], "1 / tan(x)"),
    ("sech", &["x"], "1 / cosh(x)"),
    ("csch", &["x"], "1 / sinh(x)"),
    ("coth", &["x"], "1 / tanh(x)"),
    ("arcsec", &["x"], "acos(1 / x)"),
    ("arccsc", &["x"], "asin(1 / x)"),
    ("arccot", &["x"], "atan(1 / x)"),
    ("arcsinh", &["x"], "if(x < 0, -log1p(x^2 / (1 + sqrt(x^2 + 1)) - x), log1p(x^2 / (1 + sqrt(x^2 + 1)) + x))"),
    ("arccosh", &["x"], "log(x + sqrt(x^2 - 1))"),
    ("arctanh", &["x"], "log((1 + x) / (1 - x)) / 2"),
    ("arcsech", &["x"], "log(1 / x + sqrt(1 / x^2 - 1))"),
    ("arccsch", &["x"], "log1p(1 / abs(x) + 1 / (x^2 + abs(x) * sqrt(x^2 + 1))) * x / abs(x)"),
    ("arccoth", &["x"], "log((x + 1) / (x - 1)) / 2"),
    ("quotient", &["x", "y"], "if(x / y < 0, ceil(x / y), floor(x / y))"),
    ("rem", &["x", "y"], "x - y * if(x / y < 0, ceil(x / y), floor(x / y))"),
    ("signum", &["x"], "(x > 0) - (x < 0)"),
    ("xor", &["x", "y"], "(x and not y) or (y and not x)"),
    ("implies", &["x", "y"], "not x or y"),
];

/// Words that mean something else in some place of a model.
const RESERVED: [&str; 14] =
    ["t", "pi", "inf", "in", "and", "or", "not", "when", "every", "at", "mean", "median", "centre", "factorial"];

/// An id as model text spells it: reserved words gain an underscore. `None` if it is no id.
pub fn identifier(id: &str) -> Option<String> {
    let is_id =
        id.starts_with(|c: char| !c.is_ascii_digit()) && id.chars().all(|c| c == '_' || c.is_ascii_alphanumeric());
    // `t_` gains one as well, so that no two ids meet.
    let stem = id.trim_end_matches('_');
    let reserved = RESERVED.contains(&stem) || SUPPLEMENTS.iter().any(|s| s.0 == stem);
    is_id.then(|| if reserved { format!("{id}_") } else { id.to_owned() })
}

/// What a function is called in model text, given its [`identifier`].
pub fn function_name(id: String) -> String {
    let stem = id.trim_end_matches('_');
    if FUNCTIONS.contains(&stem) || Unary::named(stem).is_some() { id + "_" } else { id }
}

impl Math {
    pub fn name(name: &str) -> Math {
        Math::Name(name.to_owned())
    }

    pub fn call(function: &str, arguments: Vec<Math>) -> Math {
        Math::Apply(Operator::Call(function.to_owned()), arguments)
    }

    pub fn choice(test: Math, then: Math, otherwise: Math) -> Math {
        Math::call("if", vec![test, then, otherwise])
    }

    pub fn inverted(self) -> Math {
        Math::Apply(Operator::Not, vec![self])
    }

    pub fn negated(self) -> Math {
        match self {
            Math::Apply(Operator::Negate, mut operand) => operand.remove(0),
            other => Math::Apply(Operator::Negate, vec![other]),
        }
    }

    /// `self OPERATOR right`. Chains are kept flat, so that a long sum is not a deep tree.
    pub fn join(self, operator: Binary, right: Math) -> Math {
        use Binary::*;
        let flat = |math: Math| match math {
            Math::Apply(Operator::Infix(inner), operands) if inner == operator => operands,
            other => vec![other],
        };
        match (operator, &self, &right) {
            (Subtract, ..) => self.join(Add, right.negated()),
            (Multiply, Math::Number(1.0), _) => right,
            (Multiply, Math::Number(-1.0), _) => right.negated(),
            (Multiply | Divide, _, Math::Number(1.0)) => self,
            (Min | Max, ..) => Math::call(operator.name(), vec![self, right]),
            (Add | Multiply | And | Or, ..) => {
                let mut operands = flat(self);
                operands.extend(flat(right));
                Math::Apply(Operator::Infix(operator), operands)
            }
            _ => Math::Apply(Operator::Infix(operator), vec![self, right]),
        }
    }

    pub fn chain(operator: Binary, operands: impl IntoIterator<Item = Math>) -> Option<Math> {
        operands.into_iter().reduce(|left, right| left.join(operator, right))
    }

    /// A function by its name in MathML or in PEtab's formulas. `None` if there is none with that many arguments.
    pub fn function(name: &str, arguments: Vec<Math>) -> Option<Math> {
        let name = match name {
            "ln" => "log",
            "ceiling" => "ceil",
            "sign" => "signum",
            "arcsin" => "asin",
            "arccos" => "acos",
            "arctan" => "atan",
            other => other,
        };
        let is_supplement = SUPPLEMENTS.iter().any(|entry| entry.0 == name && entry.1.len() == arguments.len());
        if is_supplement || (arguments.len() == 1 && (name == "ceil" || Unary::named(name).is_some())) {
            return Some(Math::call(name, arguments));
        }
        match (name, arguments.len()) {
            ("pow" | "power", 2) => Math::chain(Binary::Power, arguments),
            ("log", 2) => Math::chain(Binary::Divide, arguments.into_iter().map(|x| Math::call("log", vec![x]))),
            ("min" | "max", _) => balanced(arguments, &|a, b| Math::call(name, vec![a, b])),
            ("xor", _) => balanced(arguments, &|a, b| Math::call(name, vec![a, b])).or(Some(Math::Number(0.0))),
            ("piecewise", 1..=MOST_PIECES) => Some(piecewise(arguments)),
            _ => None,
        }
    }

    /// This formula and all inside it.
    pub fn parts(&self) -> impl Iterator<Item = &Math> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let part = pending.pop()?;
            if let Math::Apply(_, operands) = part {
                pending.extend(operands.iter().rev());
            }
            Some(part)
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.parts().filter_map(|part| if let Math::Name(name) = part { Some(name.as_str()) } else { None })
    }

    pub fn calls(&self) -> impl Iterator<Item = &str> {
        self.parts().filter_map(|part| match part {
            Math::Apply(Operator::Call(name), _) => Some(name.as_str()),
            _ => None,
        })
    }

    pub fn reads_time(&self) -> bool {
        self.parts().any(|part| *part == Math::Time)
    }

    /// The operands of each use of an operator.
    pub fn uses(&self, operator: Operator) -> impl Iterator<Item = &[Math]> {
        self.parts().filter_map(move |part| match part {
            Math::Apply(found, operands) if *found == operator => Some(&operands[..]),
            _ => None,
        })
    }

    /// Whether it is small enough to be worked on. Putting formulas into formulas can make one grow exponentially.
    pub fn is_manageable(&self) -> bool {
        let (mut pending, mut size) = (vec![(self, 0)], 0);
        while let Some((part, depth)) = pending.pop() {
            size += 1;
            if size > MOST_PARTS || depth > DEEPEST_NESTING {
                return false;
            }
            if let Math::Apply(_, operands) = part {
                pending.extend(operands.iter().map(|operand| (operand, depth + 1)));
            }
        }
        true
    }

    /// With what `meaning` offers in place of names.
    pub fn with<'a>(mut self, meaning: impl Fn(&str) -> Option<&'a Math>) -> Math {
        self.replace(&mut |part| if let Math::Name(name) = part { meaning(name).cloned() } else { None });
        self
    }

    /// With another formula in place of the time.
    pub fn at(mut self, time: &Math) -> Math {
        self.replace(&mut |part| (*part == Math::Time).then(|| time.clone()));
        self
    }

    /// Puts what `replacement` offers in place of parts, from the outside in. What it offers is not looked into.
    pub fn replace(&mut self, replacement: &mut dyn FnMut(&Math) -> Option<Math>) {
        let mut pending = vec![self];
        while let Some(part) = pending.pop() {
            if let Some(new) = replacement(part) {
                *part = new;
            } else if let Math::Apply(_, operands) = part {
                pending.extend(operands.iter_mut().rev());
            }
        }
    }
}

/// Values and tests of one `piecewise`, whose `if`s must stay within the language's nesting.
pub const MOST_PIECES: usize = 401;

/// From `value, test, value, test, …, otherwise`. Where no test holds and there is no `otherwise`, it is undefined.
fn piecewise(mut arguments: Vec<Math>) -> Math {
    let odd = arguments.len() % 2 == 1;
    let mut rest = arguments.pop_if(|_| odd).unwrap_or(Math::Number(f64::NAN));
    while let (Some(test), Some(value)) = (arguments.pop(), arguments.pop()) {
        rest = Math::choice(test, value, rest);
    }
    rest
}

/// Combines operands in a tree that is as shallow as can be.
fn balanced(mut operands: Vec<Math>, combine: &dyn Fn(Math, Math) -> Math) -> Option<Math> {
    if operands.len() < 2 {
        return operands.pop();
    }
    let second = operands.split_off(operands.len().div_ceil(2));
    Some(combine(balanced(operands, combine)?, balanced(second, combine)?))
}
