//! Pictures of regions.

use crate::cells::copula::{STEPS, axis};
use crate::density::{Joint, Region, Regions};
use crate::numeric::{ordered, quantile, sorted};
use crate::plot::{Axis, Figure, Mark, NEUTRAL, Panel};
use crate::work::percent;

const GAP: [f64; 2] = [f64::NAN; 2];
const MOST_VARIABLES: usize = 6;
const DRAWS_SHOWN: usize = 1500;

pub fn figure(joint: &Joint, found: &Regions) -> Figure {
    let mut regions: Vec<_> = found.regions.iter().collect();
    regions.sort_by_cached_key(|region| ordered(-region.level));
    match joint.names().len() {
        1 => Figure::new("Highest-density regions", vec![density(joint, &regions, &found.draws[0])]),
        2 => Figure::new("Highest-density regions", vec![contours(joint, &regions, &found.mode)]),
        all => {
            let panels = shadows(joint, &regions, &found.draws);
            Figure::new("Draws inside the highest-density regions", panels).showing(MOST_VARIABLES, all, "variables")
        }
    }
}

/// Each region lies along the height that cuts it out.
fn density(joint: &Joint, regions: &[&Region], draws: &[f64]) -> Panel {
    let draws = sorted(draws.iter().copied());
    let ends =
        regions[0].intervals.iter().flatten().copied().chain([0.002, 0.998].map(|share| quantile(&draws, share)));
    // A region may start at zero, which a log axis lacks.
    let ends = sorted(ends.filter(|&end| end > 0.0 || !joint.is_log(0)));
    let curve = Mark::curve([ends[0], ends[ends.len() - 1]], joint.is_log(0), STEPS, |x| joint.log_density(&[x]).exp());
    let panel = Panel::new(axis(joint, 0), Axis::new("Density")).with(0, "", curve);
    regions.iter().zip(1..).fold(panel, |panel, (region, series)| {
        let height = region.log_density.exp();
        let pieces =
            region.intervals.iter().flat_map(|&[lower, upper]| [[lower.max(ends[0]), height], [upper, height], GAP]);
        panel.with(series, percent(region.level), Mark::Line(pieces.collect()))
    })
}

fn contours(joint: &Joint, regions: &[&Region], mode: &[f64]) -> Panel {
    let panel = Panel::new(axis(joint, 0), axis(joint, 1));
    let panel = regions.iter().fold(panel, |panel, region| {
        let curves = region.contours.iter().flat_map(|curve| curve.iter().copied().chain([GAP]));
        panel.with(0, percent(region.level), Mark::Region(curves.collect()))
    });
    panel.with(NEUTRAL, "mode", Mark::Points(vec![[mode[0], mode[1]]]))
}

/// For each pair of variables, draws by the smallest region that holds them.
fn shadows(joint: &Joint, regions: &[&Region], draws: &[Vec<f64>]) -> Vec<Panel> {
    let mut rings = vec![Vec::new(); regions.len()];
    for point in (0..DRAWS_SHOWN).map(|row| draws.iter().map(|column| column[row]).collect::<Vec<_>>()) {
        let log_density = joint.log_density(&point);
        if let Some(smallest) = regions.iter().rposition(|region| log_density >= region.log_density) {
            rings[smallest].push(point);
        }
    }
    let panel = |(i, j): (usize, usize)| {
        let mut panel = Panel::new(axis(joint, i), axis(joint, j));
        for (series, (ring, region)) in rings.iter().zip(regions).enumerate() {
            panel.add(series, percent(region.level), Mark::Points(ring.iter().map(|at| [at[i], at[j]]).collect()));
        }
        panel
    };
    (0..draws.len().min(MOST_VARIABLES)).flat_map(|j| (0..j).map(move |i| (i, j))).map(panel).collect()
}
