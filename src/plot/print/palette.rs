//! The colours of print.

use crate::plot::figure::{COLOURS, Shading};
use crate::plot::heat::TOP;

/// Red, green and blue.
pub type Colour = [u8; 3];

pub const BLACK: Colour = [0, 0, 0];
pub const WHITE: Colour = [255, 255, 255];
pub const GREY: Colour = [102, 102, 102];
const DARK: Colour = [45, 45, 45];

/// Okabe and Ito's colours, which colour-blind readers can tell apart. Their yellow is too faint on white, so a
/// purple and a brown complete the set.
const SERIES: [Colour; COLOURS] = [
    [0, 114, 178],
    [213, 94, 0],
    [0, 158, 115],
    [204, 121, 167],
    [230, 159, 0],
    [86, 180, 233],
    [85, 45, 135],
    [120, 85, 45],
];

/// Viridis (van der Walt and Smith, CC0) at even steps: it keeps its order in grey and for colour-blind readers.
const VIRIDIS: [Colour; 9] = [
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

/// From blue to white, and light enough throughout for black contours.
const FADING: [Colour; 5] = [[38, 125, 190], [110, 172, 216], [175, 210, 233], [222, 235, 246], WHITE];

pub fn series(colour: usize) -> Colour {
    SERIES.get(colour).copied().unwrap_or(DARK)
}

pub fn mixed(from: Colour, to: Colour, share: f64) -> Colour {
    [0, 1, 2].map(|k| (f64::from(from[k]) + share * (f64::from(to[k]) - f64::from(from[k]))).round() as u8)
}

fn along(stops: &[Colour], level: u8) -> Colour {
    let along = f64::from(level.min(TOP)) / f64::from(TOP) * (stops.len() - 1) as f64;
    let stop = (along as usize).min(stops.len() - 2);
    mixed(stops[stop], stops[stop + 1], along - stop as f64)
}

/// The colour of each level, and white for none.
pub fn of_levels(shading: Shading) -> Vec<Colour> {
    let stops = if shading == Shading::Valley { &FADING[..] } else { &VIRIDIS };
    (0..=TOP).map(|level| along(stops, level)).chain([WHITE]).collect()
}
