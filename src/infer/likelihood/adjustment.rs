//! The adjustment of a noise parameter's likelihood for the means that were fitted beside it.

/// Cox and Reid's (1987) term `log det(H) / 2`, where `H` is the information about the other parameters, as a function
/// of one noise parameter `θ`. For a linear model whose scales share no means, the adjusted likelihood is REML's.
///
/// Suppose that the rows whose noise `θ` sets give a `share` of the information in each of `leverage / share`
/// directions. With `r = θ / estimate` the term is then `-(leverage / share / power) log(1 - share + share r^power)`.
#[derive(Debug, Clone, Copy)]
pub struct Adjustment {
    /// Among the free parameters.
    pub index: usize,
    pub estimate: f64,
    /// Minus the term's derivative in `log θ` at the estimate. For a scale it is the sum of its rows' leverages.
    pub leverage: f64,
    pub share: f64,
    /// -2 for a scale, whose rows' information adds to the others'. 1 for a part of a standard deviation, and -1 for
    /// a parameter that lessens the noise as it grows.
    pub power: f64,
    /// The term itself at each of [`Adjustment::factors`], for a parameter that has no such simple form: the memory
    /// of serial noise takes information from a level, and once it is long gives some to a slope.
    pub table: Option<[f64; ENTRIES]>,
}

/// The term is level once a part of the noise has grown by this factor. Further out it would reward a mean that shrinks
/// while noise in proportion to it stays as it is.
const MOST_GROWTH: f64 = 1e3;
const ENTRIES: usize = 33;
/// Between the entries, in `log θ`.
const SPACING: f64 = 0.5;

impl Adjustment {
    /// The values of `r` in a table.
    pub fn factors() -> [f64; ENTRIES] {
        std::array::from_fn(|k| ((k as f64 - (ENTRIES / 2) as f64) * SPACING).exp())
    }

    /// The term, and its derivative in `θ`.
    pub fn at(&self, value: f64) -> [f64; 2] {
        if let Some(table) = &self.table {
            let [term, slope] = catmull_rom(table, (value / self.estimate).ln() / SPACING + (ENTRIES / 2) as f64);
            return [term, if slope == 0.0 { 0.0 } else { slope / SPACING / value }];
        }
        let own = self.share * (value / self.estimate).abs().powf(self.power);
        let (own, slope) = if self.power.abs() == 1.0 && own > MOST_GROWTH { (MOST_GROWTH, 0.0) } else { (own, own) };
        let (directions, all) = (self.leverage / self.share, 1.0 - self.share + own);
        [-directions / self.power * all.ln(), -directions * slope / all / value]
    }
}

/// The value and the slope at a position that counts entries. It is level below the table, where there is no memory
/// left to lose, and straight above it.
fn catmull_rom(table: &[f64], position: f64) -> [f64; 2] {
    if position.is_nan() || position < 1.0 {
        return [table[1], 0.0];
    }
    let k = (position as usize).min(table.len() - 3);
    let (first, last, rise) =
        ((table[k + 1] - table[k - 1]) / 2.0, (table[k + 2] - table[k]) / 2.0, table[k + 1] - table[k]);
    let (u, square, cube) = (position - k as f64, 3.0 * rise - 2.0 * first - last, first + last - 2.0 * rise);
    if u > 1.0 {
        return [table[k + 1] + (u - 1.0) * last, last];
    }
    [table[k] + u * (first + u * (square + u * cube)), first + u * (2.0 * square + 3.0 * u * cube)]
}
