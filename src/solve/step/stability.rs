//! Whether small disturbances of some states grow: the spectral abscissa of their block of the Jacobian.

use itertools::Itertools;
use nalgebra::DMatrix;

use super::sparse_lu::SparseLu;
use super::system::{JacobianEntry, LinearSolver};

/// Eigenvalues cost the cube of a block's size.
const LARGEST_BLOCK: usize = 100;
/// A delay `τ` becomes so many Padé sections `(1 - sτ/2n) / (1 + sτ/2n)` in a row. They keep the gain at every frequency,
/// and the phase to 0.3% up to half a turn.
const SECTIONS: usize = 16;

/// Whether a linear system of so many `states`, whose rates are sums of these `terms`, has an eigenvalue whose real part
/// exceeds `rate`. `None` if too many of them feed each other to tell.
pub fn terms_grow(states: usize, terms: Vec<JacobianEntry>, rate: f64) -> Option<bool> {
    let component_of = strong_components(states, terms.iter().map(|term| (term.row, term.column)));
    let mut verdict = Some(false);
    let mut within: Vec<JacobianEntry> =
        terms.into_iter().filter(|term| component_of[term.row] == component_of[term.column]).collect();
    within.sort_by_cached_key(|term| component_of[term.row]);
    for terms in within.chunk_by(|a, b| component_of[a.row] == component_of[b.row]) {
        match component_grows(terms, rate) {
            Some(true) => return Some(true),
            Some(false) => {}
            None => verdict = None,
        }
    }
    verdict
}

/// A term's entry in the comparison matrix, which has the couplings' sizes in their place. No eigenvalue lies further
/// right than its largest, whatever the delays.
pub fn bound(term: &JacobianEntry) -> f64 {
    if term.row == term.column && term.delay == 0.0 { term.entry } else { term.entry.abs() }
}

/// The largest sets of two or more states that all feed each other.
pub fn feedback_loops(sparsity: &SparseLu) -> Vec<Vec<usize>> {
    let labels = strong_components(sparsity.states(), sparsity.places());
    let mut states = Vec::from_iter(0..sparsity.states());
    states.sort_by_cached_key(|&state| labels[state]);
    states.chunk_by(|&a, &b| labels[a] == labels[b]).filter(|each| each.len() > 1).map(<[usize]>::to_vec).collect()
}

/// For each state, a label that it shares with those that it both feeds and is fed by, at any remove (Kosaraju's
/// algorithm). Taken apart, a fast set cannot drown a slow one in rounding error.
fn strong_components(states: usize, places: impl Iterator<Item = (usize, usize)>) -> Vec<usize> {
    let (mut feeders, mut fed) = (vec![Vec::new(); states], vec![Vec::new(); states]);
    for (row, column) in places {
        feeders[row].push(column);
        fed[column].push(row);
    }
    let (mut is_seen, mut finished, mut path) = (vec![false; states], Vec::new(), Vec::new());
    for root in 0..states {
        path.extend((!std::mem::replace(&mut is_seen[root], true)).then_some(root));
        while let Some(&state) = path.last() {
            match fed[state].pop() {
                Some(next) => path.extend((!std::mem::replace(&mut is_seen[next], true)).then_some(next)),
                None => finished.extend(path.pop()),
            }
        }
    }
    let mut labels = vec![usize::MAX; states];
    for &root in finished.iter().rev() {
        path.push(root);
        while let Some(state) = path.pop() {
            if labels[state] == usize::MAX {
                labels[state] = root;
                path.extend(&feeders[state]);
            }
        }
    }
    labels
}

/// For the terms among states that all feed each other.
fn component_grows(terms: &[JacobianEntry], rate: f64) -> Option<bool> {
    let states = terms.iter().map(|term| term.row).sorted_unstable().dedup().collect_vec();
    let place = |state: usize| states.partition_point(|&other| other < state);
    let (size, delayed) = (states.len(), Vec::from_iter(terms.iter().filter(|term| term.delay > 0.0)));
    if delayed.is_empty() && size > LARGEST_BLOCK {
        return None;
    }
    let matrix_of = |size: usize, entry: &dyn Fn(&JacobianEntry) -> f64| {
        let mut matrix = DMatrix::zeros(size, size);
        terms.iter().for_each(|term| matrix[(place(term.row), place(term.column))] += entry(term));
        matrix
    };
    if !delayed.is_empty() && !abscissa_exceeds(matrix_of(size, &bound), rate) {
        return Some(false);
    }
    let mut lines: Vec<(usize, f64)> = delayed.iter().map(|term| (term.column, term.delay)).collect();
    lines.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    lines.dedup();
    let mut matrix = matrix_of(size + SECTIONS * lines.len(), &|term| if term.delay > 0.0 { 0.0 } else { term.entry });
    for (line, &(state, delay)) in lines.iter().enumerate() {
        // A section with the input `u` obeys `z' = speed (u - z)`, and puts out `2 z - u`.
        let (mut signal, speed) = (vec![(place(state), 1.0)], 2.0 * SECTIONS as f64 / delay);
        for section in (size + SECTIONS * line..).take(SECTIONS) {
            for (source, weight) in &mut signal {
                (matrix[(section, *source)], *weight) = (speed * *weight, -*weight);
            }
            matrix[(section, section)] = -speed;
            signal.push((section, 2.0));
        }
        for term in delayed.iter().filter(|term| (term.column, term.delay) == (state, delay)) {
            signal.iter().for_each(|&(source, weight)| matrix[(place(term.row), source)] += term.entry * weight);
        }
    }
    Some(abscissa_exceeds(matrix, rate))
}

fn abscissa_exceeds(mut matrix: DMatrix<f64>, rate: f64) -> bool {
    let size = matrix.nrows();
    if size == 1 {
        return matrix[0] > rate;
    }
    // Osborne's (1960) balancing takes the states' units out.
    for state in (0..size).cycle().take(4 * size) {
        let others = || (0..size).filter(|&other| other != state);
        let row: f64 = others().map(|other| matrix[(state, other)].abs()).sum();
        let column: f64 = others().map(|other| matrix[(other, state)].abs()).sum();
        let factor = row.sqrt() / column.sqrt();
        for other in others() {
            matrix[(state, other)] /= factor;
            matrix[(other, state)] *= factor;
        }
    }
    // Where states only feed each other the rightmost eigenvalue is simple. Any other may be double, as at a conserved
    // total, and then has only half its digits.
    let is_cooperative = (0..size * size).all(|at| at % (size + 1) == 0 || matrix[at] >= 0.0);
    let rounding = matrix.amax() * if is_cooperative { 1e-12 } else { 1e-6 };
    let schur = matrix.try_schur(f64::EPSILON, 100 * size);
    schur.is_some_and(|schur| schur.complex_eigenvalues().iter().any(|value| value.re > rate.max(rounding)))
}
