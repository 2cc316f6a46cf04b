//! The arithmetic of the language. Truth is 1 and falsehood 0.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Unary {
    Negate,
    Not,
    Exp,
    Log,
    Log10,
    Log2,
    Sqrt,
    Abs,
    Floor,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Erf,
    Lgamma,
    /// This and the next arise only in derivatives.
    Digamma,
    Trigamma,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Min,
    Max,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    And,
    Or,
    /// The product of the chain rule, in which zero times infinity is zero. That is the limit for
    /// `dose^n` at dose 0, and for a logistic curve whose exponential overflows.
    Chain,
}

impl Unary {
    pub const FUNCTIONS: [(&str, Unary); 18] = [
        ("exp", Unary::Exp),
        ("log", Unary::Log),
        ("log10", Unary::Log10),
        ("log2", Unary::Log2),
        ("sqrt", Unary::Sqrt),
        ("abs", Unary::Abs),
        ("floor", Unary::Floor),
        ("sin", Unary::Sin),
        ("cos", Unary::Cos),
        ("tan", Unary::Tan),
        ("asin", Unary::Asin),
        ("acos", Unary::Acos),
        ("atan", Unary::Atan),
        ("sinh", Unary::Sinh),
        ("cosh", Unary::Cosh),
        ("tanh", Unary::Tanh),
        ("erf", Unary::Erf),
        ("lgamma", Unary::Lgamma),
    ];

    pub fn named(name: &str) -> Option<Unary> {
        Self::FUNCTIONS.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    pub fn name(self) -> &'static str {
        match self {
            Unary::Negate => "-",
            Unary::Not => "not ",
            Unary::Digamma => "digamma",
            Unary::Trigamma => "trigamma",
            _ => Self::FUNCTIONS.iter().find(|entry| entry.1 == self).map_or("", |entry| entry.0),
        }
    }

    #[inline(always)]
    pub fn apply(self, x: f64) -> f64 {
        match self {
            Unary::Negate => -x,
            Unary::Not => f64::from(x == 0.0),
            Unary::Exp => x.exp(),
            Unary::Log => x.ln(),
            Unary::Log10 => x.log10(),
            Unary::Log2 => x.log2(),
            Unary::Sqrt => x.sqrt(),
            Unary::Abs => x.abs(),
            Unary::Floor => x.floor(),
            Unary::Sin => x.sin(),
            Unary::Cos => x.cos(),
            Unary::Tan => x.tan(),
            Unary::Asin => x.asin(),
            Unary::Acos => x.acos(),
            Unary::Atan => x.atan(),
            Unary::Sinh => x.sinh(),
            Unary::Cosh => x.cosh(),
            Unary::Tanh => x.tanh(),
            Unary::Erf => libm::erf(x),
            Unary::Lgamma => libm::lgamma(x),
            Unary::Digamma => statrs::function::gamma::digamma(x),
            Unary::Trigamma => trigamma(x),
        }
    }
}

impl Binary {
    pub fn named(name: &str) -> Option<Binary> {
        [Binary::Min, Binary::Max].into_iter().find(|function| function.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Binary::Add => "+",
            Binary::Subtract => "-",
            Binary::Multiply | Binary::Chain => "*",
            Binary::Divide => "/",
            Binary::Power => "^",
            Binary::Min => "min",
            Binary::Max => "max",
            Binary::Less => "<",
            Binary::LessOrEqual => "<=",
            Binary::Greater => ">",
            Binary::GreaterOrEqual => ">=",
            Binary::Equal => "==",
            Binary::NotEqual => "!=",
            Binary::And => "and",
            Binary::Or => "or",
        }
    }

    pub fn is_comparison(self) -> bool {
        use Binary::*;
        matches!(self, Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual)
    }

    #[inline(always)]
    pub fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Binary::Add => a + b,
            Binary::Subtract => a - b,
            Binary::Multiply => a * b,
            Binary::Divide => a / b,
            Binary::Power => a.powf(b),
            // Unlike `f64::min`, these keep an undefined value undefined.
            Binary::Min if a < b || a.is_nan() => a,
            Binary::Max if a > b || a.is_nan() => a,
            Binary::Min | Binary::Max => b,
            Binary::Less => f64::from(a < b),
            Binary::LessOrEqual => f64::from(a <= b),
            Binary::Greater => f64::from(a > b),
            Binary::GreaterOrEqual => f64::from(a >= b),
            Binary::Equal => f64::from(a == b),
            Binary::NotEqual => f64::from(a != b),
            Binary::And => f64::from(a != 0.0 && b != 0.0),
            Binary::Or => f64::from(a != 0.0 || b != 0.0),
            Binary::Chain if (a * b).is_nan() => 0.0,
            Binary::Chain => a * b,
        }
    }
}

/// By recurrence up to where the asymptotic series holds (Abramowitz and Stegun 6.4.6, 6.4.7 and 6.4.12).
fn trigamma(mut x: f64) -> f64 {
    use std::f64::consts::PI;
    if x < 0.0 {
        return (PI / (PI * x).sin()).powi(2) - trigamma(1.0 - x);
    }
    let mut sum = 0.0;
    while x < 12.0 {
        sum += 1.0 / (x * x);
        x += 1.0;
    }
    let w = 1.0 / (x * x);
    sum + 0.5 * w
        + (1.0 + w * (1.0 / 6.0 - w * (1.0 / 30.0 - w * (1.0 / 42.0 - w * (1.0 / 30.0 - w * 5.0 / 66.0))))) / x
}
