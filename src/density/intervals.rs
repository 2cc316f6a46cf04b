//! The pieces of a region of one variable.

use super::distribution::Distribution;
use crate::numeric::{bisect, ordered};

/// The 1% point of chi-squared on one degree of freedom. A gap whose deviance is less is taken for noise.
const CRITICAL_DEVIANCE: f64 = 6.63;
/// Neighbouring draws further apart than this, in positions, may have a gap between them.
const LEAST_GAP: f64 = 1e-3;

/// A run of the sorted draws, from `first` to before `end`, and its edges.
#[derive(Clone, Copy)]
struct Piece {
    first: usize,
    end: usize,
    edges: [f64; 2],
}

impl Piece {
    /// In draws per unit.
    fn mean_density(&self) -> f64 {
        (self.end - self.first) as f64 / (self.edges[1] - self.edges[0])
    }
}

/// Where the log density exceeds `edge`, from draws as `[value, log density]`.
///
/// An estimate from a few `rows` ripples, above all beside a bound. So gaps that the rows do not bear out are closed,
/// between pieces and up to a bound, and the outer ends then give back the probability that this added.
pub fn intervals(distribution: &Distribution, mut draws: Vec<[f64; 2]>, edge: f64, rows: usize) -> Vec<[f64; 2]> {
    draws.sort_by_cached_key(|draw| ordered(draw[0]));
    let mut pieces = pieces(distribution, &draws, edge);
    let held = |pieces: &[Piece]| pieces.iter().map(|piece| piece.end - piece.first).sum::<usize>();
    let (wanted, bounds) = (held(&pieces), distribution.marginals[0].scale.bounds);
    // Rows on a bound are smoothed as lying a little inside it, and the density at the bound is the one there.
    let is_dense = bounds.map(|bound| bound.is_finite() && distribution.log_density(&[bound]) >= edge);
    close_gaps(&mut pieces, bounds, is_dense, draws.len(), rows);
    for _ in wanted..held(&pieces) {
        trim(&mut pieces, &draws, bounds);
    }
    pieces.iter().map(|piece| piece.edges).collect()
}

fn pieces(distribution: &Distribution, draws: &[[f64; 2]], edge: f64) -> Vec<Piece> {
    let scale = &distribution.marginals[0].scale;
    let holds = |position: f64| distribution.log_density(&[scale.value(position)]) >= edge;
    let positions: Vec<_> = draws.iter().map(|draw| scale.position(draw[0])).collect();
    let is_joined = |i: usize| {
        let (left, right) = (positions[i - 1], positions[i]);
        draws[i - 1][1] >= edge && (right - left < LEAST_GAP || holds(left.midpoint(right)))
    };
    // The edge beyond a draw, in the direction of a bound.
    let beyond = |draw: usize, side: usize| {
        let steps = (0..60).map(|doublings| [-1e-9, 1e-9][side] * 2.0_f64.powi(doublings));
        let outside = steps.map(|step| positions[draw] + step).find(|&position| !holds(position));
        outside.map_or(scale.bounds[side], |outside| scale.value(bisect(positions[draw], outside, 50, holds)[0]))
    };
    let mut runs: Vec<[usize; 2]> = Vec::new();
    for i in (0..draws.len()).filter(|&i| draws[i][1] >= edge) {
        match runs.last_mut() {
            Some(run) if is_joined(i) => run[1] = i + 1,
            _ => runs.push([i, i + 1]),
        }
    }
    runs.into_iter().map(|[first, end]| Piece { first, end, edges: [beyond(first, 0), beyond(end - 1, 1)] }).collect()
}

/// A gap is judged by the Poisson deviance of the rows in it, against as many as the density beside it would put there.
/// The gap to a bound that `is_dense` itself is always closed.
fn close_gaps(pieces: &mut Vec<Piece>, bounds: [f64; 2], is_dense: [bool; 2], draws: usize, rows: usize) {
    let deviance = |inside: usize, length: f64, density: f64| {
        let [found, expected] = [inside as f64, length * density].map(|count| count * rows as f64 / draws as f64);
        if expected <= found {
            return 0.0;
        }
        2.0 * (expected - found + if inside > 0 { found * (found / expected).ln() } else { 0.0 })
    };
    let between = |pair: &[Piece]| {
        let density = pair[0].mean_density().min(pair[1].mean_density());
        deviance(pair[1].first - pair[0].end, pair[1].edges[0] - pair[0].edges[1], density)
    };
    while let Some((left, _)) = (pieces.windows(2).map(between).enumerate())
        .filter(|gap| gap.1 < CRITICAL_DEVIANCE)
        .min_by(|one, other| one.1.total_cmp(&other.1))
    {
        let right = pieces.remove(left + 1);
        (pieces[left].end, pieces[left].edges[1]) = (right.end, right.edges[1]);
    }
    let reaches = |piece: &Piece, side: usize, outside: usize| {
        let length = (bounds[side] - piece.edges[side]).abs();
        is_dense[side] || (length.is_finite() && deviance(outside, length, piece.mean_density()) < CRITICAL_DEVIANCE)
    };
    if let Some(lowest) = pieces.first_mut().filter(|piece| reaches(piece, 0, piece.first)) {
        (lowest.first, lowest.edges[0]) = (0, bounds[0]);
    }
    if let Some(highest) = pieces.last_mut().filter(|piece| reaches(piece, 1, draws - piece.end)) {
        (highest.end, highest.edges[1]) = (draws, bounds[1]);
    }
}

/// Takes one draw off the least dense end. An end on a bound goes last.
fn trim(pieces: &mut Vec<Piece>, draws: &[[f64; 2]], bounds: [f64; 2]) {
    let outermost = |piece: &Piece, side: usize| draws[[piece.first, piece.end - 1][side]];
    let ends = pieces.iter().enumerate().flat_map(|(index, piece)| {
        [0, 1].map(|side| (piece.edges[side] == bounds[side], outermost(piece, side)[1], index, side))
    });
    let Some((.., index, side)) = ends.min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))) else { return };
    let piece = &mut pieces[index];
    piece.edges[side] = outermost(piece, side)[0];
    (piece.first, piece.end) = (piece.first + 1 - side, piece.end - side);
    if piece.first == piece.end {
        pieces.remove(index);
    }
}
