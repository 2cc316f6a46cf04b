//! An order of elimination that makes little fill.

use std::collections::BTreeSet;

/// Eliminates the state with the fewest neighbours first (Tinney and Walker 1967).
pub fn minimum_degree(rows: &[Vec<usize>]) -> Vec<usize> {
    let mut neighbours = vec![BTreeSet::new(); rows.len()];
    for (state, row) in rows.iter().enumerate() {
        for &column in row.iter().filter(|&&column| column != state) {
            neighbours[state].insert(column);
            neighbours[column].insert(state);
        }
    }
    let mut waiting: BTreeSet<(usize, usize)> = neighbours.iter().map(BTreeSet::len).zip(0..).collect();
    let mut order = Vec::new();
    while let Some((degree, state)) = waiting.pop_first() {
        order.push(state);
        if degree == waiting.len() {
            // All that are left touch each other, so their order makes no difference.
            order.extend(waiting.iter().map(|entry| entry.1));
            break;
        }
        let joined = std::mem::take(&mut neighbours[state]);
        for &other in &joined {
            waiting.remove(&(neighbours[other].len(), other));
            neighbours[other].remove(&state);
            neighbours[other].extend(joined.iter().filter(|&&third| third != other));
            waiting.insert((neighbours[other].len(), other));
        }
    }
    order
}
