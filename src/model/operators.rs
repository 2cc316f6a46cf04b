//! The arithmetic of the language. Truth is 1 and falsehood 0.

use super::special::{erfcx, exp, expit, expm1, log_erfc, logit, scaled_bessel_i, scaled_bessel_k, trigamma};

/// Declares a kind of operator from rows of a variant, its name and its value.
macro_rules! operators {
    (
        $(#[$attribute:meta])* $kind:ident($($operand:ident),+)
        functions { $($function:ident $name:literal => $value:expr,)* }
        others { $($(#[$doc:meta])* $other:ident $other_name:literal => $other_value:expr,)* }
    ) => {
        $(#[$attribute])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum $kind { $($function,)* $($(#[$doc])* $other,)* }

        impl $kind {
            /// Those that model text can call.
            pub const FUNCTIONS: &[(&str, $kind)] = &[$(($name, $kind::$function)),*];

            pub fn named(name: &str) -> Option<$kind> {
                Self::FUNCTIONS.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
            }

            pub fn name(self) -> &'static str {
                match self { $($kind::$function => $name,)* $($kind::$other => $other_name,)* }
            }

            #[inline(always)]
            pub fn apply(self, $($operand: f64),+) -> f64 {
                match self { $($kind::$function => $value,)* $($kind::$other => $other_value,)* }
            }
        }
    };
}

operators! {
    /// Machine code passes one as a `u32`.
    #[repr(u32)]
    Unary(x)
    functions {
        Exp "exp" => exp(x),
        Log "log" => x.ln(),
        Log10 "log10" => x.log10(),
        Log2 "log2" => x.log2(),
        Sqrt "sqrt" => x.sqrt(),
        Abs "abs" => x.abs(),
        Floor "floor" => x.floor(),
        Sin "sin" => x.sin(),
        Cos "cos" => x.cos(),
        Tan "tan" => x.tan(),
        Asin "asin" => x.asin(),
        Acos "acos" => x.acos(),
        Atan "atan" => x.atan(),
        Sinh "sinh" => x.sinh(),
        Cosh "cosh" => x.cosh(),
        Tanh "tanh" => x.tanh(),
        Erf "erf" => libm::erf(x),
        Lgamma "lgamma" => libm::lgamma(x),
        Expm1 "expm1" => expm1(x),
        Log1p "log1p" => x.ln_1p(),
        Expit "expit" => expit(x),
        Logit "logit" => logit(x),
        Erfc "erfc" => libm::erfc(x),
        Erfcx "erfcx" => erfcx(x),
        Factorial "factorial" => libm::tgamma(x + 1.0),
        BesselJ0 "besselj0" => libm::j0(x),
        BesselJ1 "besselj1" => libm::j1(x),
        BesselY0 "bessely0" => libm::y0(x),
        BesselY1 "bessely1" => libm::y1(x),
        BesselI0 "besseli0" => scaled_bessel_i(0, x) * exp(x.abs()),
        BesselI1 "besseli1" => scaled_bessel_i(1, x) * exp(x.abs()),
        BesselK0 "besselk0" => scaled_bessel_k(0, x) * exp(-x),
        BesselK1 "besselk1" => scaled_bessel_k(1, x) * exp(-x),
        BesselI0e "besseli0e" => scaled_bessel_i(0, x),
        BesselI1e "besseli1e" => scaled_bessel_i(1, x),
        BesselK0e "besselk0e" => scaled_bessel_k(0, x),
        BesselK1e "besselk1e" => scaled_bessel_k(1, x),
    }
    // Two operators, and the functions that arise only in rewriting and in derivatives.
    others {
        Negate "-" => -x,
        Not "not " => f64::from(x == 0.0),
        LogErfc "log_erfc" => log_erfc(x),
        Digamma "digamma" => statrs::function::gamma::digamma(x),
        Trigamma "trigamma" => trigamma(x),
    }
}

operators! {
    Binary(a, b)
    // Unlike `f64::min`, these keep an undefined value undefined.
    functions {
        Min "min" => if a < b || a.is_nan() { a } else { b },
        Max "max" => if a > b || a.is_nan() { a } else { b },
    }
    others {
        Add "+" => a + b,
        Subtract "-" => a - b,
        Multiply "*" => a * b,
        Divide "/" => a / b,
        Power "^" => a.powf(b),
        Less "<" => f64::from(a < b),
        LessOrEqual "<=" => f64::from(a <= b),
        Greater ">" => f64::from(a > b),
        GreaterOrEqual ">=" => f64::from(a >= b),
        Equal "==" => f64::from(a == b),
        NotEqual "!=" => f64::from(a != b),
        And "and" => f64::from(a != 0.0 && b != 0.0),
        Or "or" => f64::from(a != 0.0 || b != 0.0),
        /// The product of the chain rule, in which zero times infinity is zero. That is the limit for
        /// `dose^n` at dose 0, and for a logistic curve whose exponential overflows.
        Chain "*" => if (a * b).is_nan() { 0.0 } else { a * b },
    }
}

impl Unary {
    /// `ceil(x)` is `-floor(-x)`.
    pub const CEIL: [Unary; 3] = [Unary::Negate, Unary::Floor, Unary::Negate];
}

impl Binary {
    pub fn is_comparison(self) -> bool {
        use Binary::*;
        matches!(self, Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual)
    }

    /// Its result is true or false.
    pub fn is_test(self) -> bool {
        self.is_comparison() || matches!(self, Binary::And | Binary::Or)
    }
}
