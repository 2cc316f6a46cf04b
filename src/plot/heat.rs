//! The cells and colours of heat maps.

use super::view::Extent;
use super::{Mark, Panel, Scale};

/// Viridis (van der Walt and Smith, CC0) at even steps: it keeps its order in grey and for colour-blind readers.
const STOPS: [[u8; 3]; 9] = [
    [68, 1, 84],
    [71, 45, 123],
    [59, 82, 139],
    [44, 114, 142],
    [33, 145, 140],
    [40, 174, 128],
    [94, 201, 98],
    [173, 220, 48],
    [253, 231, 37],
];

/// Red, green and blue for a level, 0 being the lowest.
pub fn heat_colour(level: u8) -> [u8; 3] {
    let along = f64::from(level) / 255.0 * (STOPS.len() - 1) as f64;
    let stop = (along as usize).min(STOPS.len() - 2);
    let mix = |low: u8, high: u8| f64::from(low) + (along - stop as f64) * (f64::from(high) - f64::from(low));
    [0, 1, 2].map(|channel| mix(STOPS[stop][channel], STOPS[stop + 1][channel]).round() as u8)
}

impl Mark {
    /// The heat map of `[x, y, value]` cells, which may come in any order and leave gaps.
    pub fn heat(cells: impl Iterator<Item = [f64; 3]>) -> Mark {
        let cells: Vec<_> = cells.filter(|cell| cell[0].is_finite() && cell[1].is_finite()).collect();
        let [x, y] = [0, 1].map(|k| {
            let mut centres: Vec<f64> = cells.iter().map(|cell| cell[k]).collect();
            centres.sort_unstable_by(f64::total_cmp);
            centres.dedup();
            centres
        });
        let place = |centres: &[f64], at: f64| centres.partition_point(|&centre| centre < at);
        let mut values = vec![f64::NAN; x.len() * y.len()];
        cells.iter().for_each(|cell| values[place(&y, cell[1]) * x.len() + place(&x, cell[0])] = cell[2]);
        Mark::Heat { x, y, values }
    }
}

/// The scale of a panel's heat maps, if it has any.
pub(super) fn scale(panel: &Panel) -> Option<Scale> {
    let mut extent = None;
    for layer in &panel.layers {
        if let Mark::Heat { values, .. } = &layer.mark {
            let extent = extent.get_or_insert(Extent::new(panel.heat.log));
            values.iter().for_each(|&value| extent.add(value));
        }
    }
    extent.map(|extent| extent.scale(&panel.heat, 0.0))
}

pub(super) fn level(scale: &Scale, value: f64) -> Option<u8> {
    value.is_finite().then(|| (scale.share(value) * 256.0) as u8)
}

/// The boundaries of the cells around ordered centres: one more than there are centres.
pub(super) fn edges(centres: &[f64], log: bool) -> Vec<f64> {
    let log = log && centres.iter().all(|&centre| centre > 0.0);
    let at: Vec<f64> = centres.iter().map(|&centre| if log { centre.log10() } else { centre }).collect();
    let edges = match at[..] {
        [] => Vec::new(),
        [only] => vec![only - 0.5, only + 0.5],
        _ => {
            let (first, last) = (1.5 * at[0] - 0.5 * at[1], 1.5 * at[at.len() - 1] - 0.5 * at[at.len() - 2]);
            [first].into_iter().chain(at.windows(2).map(|pair| pair[0].midpoint(pair[1]))).chain([last]).collect()
        }
    };
    edges.into_iter().map(|edge| if log { 10f64.powf(edge) } else { edge }).collect()
}

/// Which cell holds a value.
pub(super) fn cell(edges: &[f64], value: f64) -> Option<usize> {
    let ascending = edges.first() <= edges.last();
    let after = edges.partition_point(|&edge| if ascending { edge <= value } else { edge >= value });
    (1..edges.len()).contains(&after).then(|| after - 1)
}
