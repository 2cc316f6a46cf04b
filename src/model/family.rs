//! The distributions, of noise and of priors.

/// Declares [`Family`] from rows of a variant, its name and the names of its arguments.
macro_rules! families {
    ($($family:ident $name:literal $arguments:tt,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        pub enum Family { $($family,)* }

        impl Family {
            pub const ALL: [Family; [$($name),*].len()] = [$(Family::$family),*];

            pub fn name(self) -> &'static str {
                match self { $(Family::$family => $name,)* }
            }

            /// The multinomial repeats its last argument for each observed column.
            pub fn arguments(self) -> &'static [&'static str] {
                match self { $(Family::$family => &$arguments,)* }
            }
        }
    };
}

families! {
    Normal "normal" ["mean", "sd"],
    Lognormal "lognormal" ["median", "sdlog"],
    Laplace "laplace" ["centre", "scale"],
    LogLaplace "loglaplace" ["median", "scalelog"],
    StudentT "student_t" ["centre", "scale", "df"],
    Cauchy "cauchy" ["centre", "scale"],
    LogitNormal "logitnormal" ["median", "sd"],
    Gamma "gamma" ["shape", "rate"],
    Exponential "exponential" ["rate"],
    Rayleigh "rayleigh" ["scale"],
    Beta "beta" ["a", "b"],
    Poisson "poisson" ["mean"],
    NegBinomial "neg_binomial" ["mean", "size"],
    Binomial "binomial" ["n", "p"],
    BetaBinomial "beta_binomial" ["n", "p", "size"],
    Multinomial "multinomial" ["n", "p"],
    Uniform "uniform" ["low", "high"],
    LogUniform "loguniform" ["low", "high"],
}

impl Family {
    pub fn named(name: &str) -> Option<Family> {
        Self::ALL.into_iter().find(|family| family.name() == name)
    }

    /// What an observation's argument is called. One beyond a normal family's own is the memory of serial noise.
    pub fn argument(self, index: usize) -> &'static str {
        self.arguments().get(index).unwrap_or(if self == Family::Multinomial { &"p" } else { &"memory" })
    }

    /// It is normal on some scale.
    pub fn is_gaussian(self) -> bool {
        matches!(self, Family::Normal | Family::Lognormal | Family::LogitNormal)
    }

    /// The first argument's name, if it is one by which the later arguments may read it.
    pub fn centre_name(self) -> Option<&'static str> {
        Some(self.arguments()[0]).filter(|name| matches!(*name, "mean" | "median" | "centre"))
    }
}
