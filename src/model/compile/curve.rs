use std::sync::Arc;

use crate::model::Coefficient;

/// One for each of a model's inputs.
pub type Curves = [Arc<Curve>];

/// Samples of an input as straight pieces. Piece `i` runs from knot `i - 1` up to knot `i`; the two outer ones are flat.
#[derive(Debug, Clone, PartialEq)]
pub struct Curve {
    knots: Vec<f64>,
    /// Knot, level and slope.
    pieces: Vec<[f64; 3]>,
}

impl Default for Curve {
    fn default() -> Self {
        Curve::new(&[], false)
    }
}

impl Curve {
    /// `samples` are `[argument, value]`, strictly ascending in the argument.
    pub fn new(samples: &[[f64; 2]], step: bool) -> Self {
        let [first, level] = samples.first().copied().unwrap_or([0.0, f64::NAN]);
        let mut curve = Curve { knots: Vec::new(), pieces: vec![[first, level, 0.0]] };
        for (index, &[knot, level]) in samples.iter().enumerate() {
            let next = samples.get(index + 1).filter(|_| !step);
            let slope = next.map_or(0.0, |next| (next[1] - level) / (next[0] - knot));
            // The solver stops at every knot, so those within a flat stretch are left out.
            if slope != 0.0 || curve.pieces[curve.knots.len()][1..] != [level, 0.0] {
                curve.knots.push(knot);
                curve.pieces.push([knot, level, slope]);
            }
        }
        curve
    }

    #[inline]
    pub fn knots(&self) -> &[f64] {
        &self.knots
    }

    pub fn locate(&self, at: f64) -> usize {
        self.knots.partition_point(|&knot| knot <= at)
    }

    pub fn ends(&self, piece: usize) -> [f64; 2] {
        let lower = piece.checked_sub(1).map_or(f64::NEG_INFINITY, |before| self.knots[before]);
        [lower, self.knots.get(piece).copied().unwrap_or(f64::INFINITY)]
    }

    #[inline]
    pub fn coefficient(&self, piece: usize, which: Coefficient) -> f64 {
        self.pieces[piece][which as usize]
    }

    /// For many arguments, each of which mostly lies in the same piece as the last or in the next.
    pub(super) fn coefficients_at(&self, arguments: &[f64], which: Coefficient, out: &mut [f64]) {
        let mut piece = 0;
        for (k, &at) in arguments.iter().enumerate() {
            piece += usize::from(self.knots.get(piece).is_some_and(|&knot| knot <= at));
            let [lower, upper] = self.ends(piece);
            if !(lower..upper).contains(&at) {
                piece = self.locate(at);
            }
            out[k] = if at.is_nan() { at } else { self.coefficient(piece, which) };
        }
    }

    pub(super) fn coefficient_at(&self, at: f64, which: Coefficient) -> f64 {
        if at.is_nan() { at } else { self.coefficient(self.locate(at), which) }
    }
}
