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
            Unary::Exp => exp(x),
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

/// Free of branches and tables, so that a loop over it becomes vector instructions.
/// It is right to within two units in the last place.
#[inline(always)]
fn exp(x: f64) -> f64 {
    // Adding this rounds to a whole number, which then stands in the low bits.
    const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
    // ln 2 in two parts, the first with so few digits that its multiples are exact (Cody and Waite 1980).
    const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];
    let x = x.clamp(-750.0, 710.0);
    let doublings = (x * std::f64::consts::LOG2_E + ROUNDER) - ROUNDER;
    let r = (x - doublings * LN_2[0]) - doublings * LN_2[1];
    let (r2, r4) = (r * r, r * r * (r * r));
    let low = (1.0 / 2.0 + r * (1.0 / 6.0)) + r2 * (1.0 / 24.0 + r * (1.0 / 120.0));
    let middle = (1.0 / 720.0 + r * (1.0 / 5040.0)) + r2 * (1.0 / 40320.0 + r * (1.0 / 362880.0));
    let high = (1.0 / 3628800.0 + r * (1.0 / 39916800.0)) + r2 * (1.0 / 479001600.0 + r * (1.0 / 6227020800.0));
    let series = 1.0 + (r + r2 * (low + r4 * (middle + r4 * high)));
    // Two factors reach the subnormal numbers and infinity, which one exponent field cannot.
    let half = (0.5 * doublings + ROUNDER) - ROUNDER;
    let power = |doublings: f64| f64::from_bits((doublings + (ROUNDER + 1023.0)).to_bits() << 52);
    series * power(half) * power(doublings - half)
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
