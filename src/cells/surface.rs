//! The `surface` cell.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::fit::{conditional_warning, open};
use super::groups::each_fit;
use super::plane::{Mesh, Plane, middles};
use super::settings::checked_levels;
use super::{Block, Cell, Context, Grid, Needs, Output, Role};
use crate::infer::fit::{Fit, Optimum, Threshold};
use crate::infer::groups::Fits;
use crate::infer::likelihood::{Expense, Formulas, Quantity};
use crate::infer::surface::{Contour, Outline, Pair, Surface, extent, reference_of};
use crate::plot::{Axis, Figure, Mark, NEUTRAL, Panel, Shading};
use crate::table::{Column, Table};
use crate::work::{Error, Result, Work, count, percent, quoted, significant};

/// Colours run up to this multiple of the highest threshold.
const SHADED: f64 = 3.0;

/// The joint confidence region of two quantities, with the deviance around it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SurfaceCell {
    /// The fit; by default the nearest above.
    fit: Option<String>,
    /// Two parameters, derived quantities or expressions.
    of: Vec<String>,
    /// Confidence levels; by default [0.95].
    levels: Option<Vec<f64>>,
    /// Where the deviance threshold comes from.
    #[serde(default)]
    threshold: Threshold,
    /// Keeps the other parameters at the estimate, which gives a slice. By default they are re-optimised.
    #[serde(default)]
    hold: bool,
    /// By name, the values at which to tabulate the deviance; by default around the contours.
    grid: Option<Grid>,
}

impl Cell for SurfaceCell {
    const NAME: &'static str = "surface";

    fn declare(&self, needs: &mut dyn Needs) -> Result<()> {
        needs.input("fit", self.fit.as_deref(), Role::Fit)
    }

    fn run(&self, context: &dyn Context) -> Result<Output> {
        let (levels, fits) = (checked_levels(self.levels.as_deref())?, open(context)?);
        let formulas = fits.study.formulas(&self.of)?;
        let output = each_fit(&fits, context.work(), &|fit, work| self.single(&fits, fit, &formulas, &levels, work))?;
        Ok(Output { method: super::methods::surface(&fits, self.threshold, &levels, &self.of, self.hold), ..output })
    }
}

impl SurfaceCell {
    /// The fit in which the two vary, and they themselves.
    fn varied(&self, fit: &Fit, formulas: &Formulas, work: &Work) -> Result<(Fit, [Quantity; 2])> {
        let plane = Plane::new(&fit.problem, formulas)?;
        if self.hold {
            let Pair { fit, indices } = Pair::of(fit, plane.parameters("`hold`")?, &fit.best().values, &work.cancel)?;
            let quantities = indices.map(|i| Quantity::parameter(&fit.problem, i));
            return Ok((fit, quantities));
        }
        let [first, second] = plane.quantities.map(|q| q.checked(&fit.problem, &fit.position(), &work.cancel));
        Ok((fit.clone(), [first?, second?]))
    }

    fn single(&self, fits: &Fits, whole: Fit, formulas: &Formulas, levels: &[f64], work: &Work) -> Result<Output> {
        let (fit, quantities) = self.varied(&whole, formulas, work)?;
        if let Some(why) = whole.without_intervals(&work.cancel)? {
            return Err(Error::new(format!("there is no confidence region: {why}")));
        }
        // A fault in the grid should not wait for the contours.
        Plane { problem: &fit.problem, quantities: quantities.clone() }.mesh(self.grid.as_ref(), Default::default())?;
        let is_whole = fit.problem.free.len() == whole.problem.free.len();
        let reference = reference_of(&whole, self.threshold, if is_whole { &quantities } else { &[] }, &work.cancel)?;
        let levels: Vec<_> = levels.iter().map(|&level| (level, reference.quantile(level, 2))).collect();
        let surface = Surface::new(fit, &quantities, &levels, work)?;
        let plane = Plane { problem: &surface.fit.problem, quantities };
        let points = if plane.problem.expense() > Expense::Formula { 15 } else { 31 };
        let mesh = plane.mesh(self.grid.as_ref(), surface.window().map(|range| middles(range, points)))?;
        let grid = surface.grid(&mesh.values, work)?;
        let outlines = levels.iter().enumerate().map(|(k, &level)| surface.outline(level, &grid, &work.part(k)));
        let outlines = outlines.collect::<Result<Vec<_>>>()?;

        let conditional = fits.conditional(&surface.fit, &plane.quantities, &work.cancel)?;
        let (mut warnings, mut better) = (Vec::from_iter(conditional_warning(&quoted(&conditional))), Vec::new());
        if surface.gained > 0.0 {
            // The cost of a slice leaves out the priors of the held parameters.
            better.push((0, Optimum { cost: whole.best().cost - surface.gained, ..surface.fit.best().clone() }));
            let gained = significant(surface.gained, 3);
            warnings
                .push(format!("the surface found a better optimum, by {gained} in log-likelihood, and starts from it"));
        }
        for outline in outlines.iter().filter(|outline| !outline.is_whole) {
            let level = percent(outline.level);
            warnings.push(format!("the {level} contour misses part of the region; the table and the colours show it"));
        }
        let estimate = plane.own(surface.directions.each_ref().map(|direction| direction.estimate()));
        let entries = outlines.iter().flat_map(|Outline { level, threshold, contours, .. }| {
            contours
                .iter()
                .map(move |c| json!({ "level": level, "threshold": threshold, "closed": c.closed, "points": c.points }))
        });
        let widest = outlines.iter().fold(&outlines[0], |a, b| if b.level > a.level { b } else { a });
        let badge = match (widest.is_closed(), widest.is_whole) {
            (true, _) => "closed",
            (_, true) => "open",
            _ => "partial",
        };
        Ok(Output {
            fields: json!({ "contours": entries.collect::<Vec<_>>() }),
            badge: badge.to_owned(),
            verdict: self.verdict(&plane, widest, !conditional.is_empty()),
            summary: vec![Block::Table(extents(&plane, &outlines))],
            figures: vec![figure(&plane, (&mesh, &grid.deviances), &outlines, estimate, self.hold)],
            warnings,
            better,
            ..Output::of_table(plane.table(&mesh, "deviance", &grid.deviances))
        })
    }

    fn verdict(&self, plane: &Plane, outline: &Outline, is_conditional: bool) -> String {
        let [first, second] = plane.quantities.each_ref().map(|quantity| &quantity.name);
        let what = if self.hold { "slice" } else { "region" };
        let pieces = outline.pieces().count();
        let pieces = if pieces > 1 { format!(", in {},", count(pieces, "piece")) } else { String::new() };
        let shape = match (outline.is_whole, outline.is_closed()) {
            (false, _) => "could be outlined only in part",
            (_, true) => "is closed",
            _ => "is open: somewhere the data do not end it",
        };
        let caveat = match (self.hold, is_conditional) {
            (true, _) => " The other parameters are held, so it understates the uncertainty.",
            (_, true) => " It is conditional on the directions that the reduction holds.",
            _ => "",
        };
        format!("The {} {what} of {first} and {second}{pieces} {shape}.{caveat}", percent(outline.level))
    }
}

/// How far each piece reaches, or the whole region where the contours miss a part of it.
fn extents(plane: &Plane, outlines: &[Outline]) -> Table {
    let mut rows = Vec::new();
    for outline in outlines {
        let Outline { level, is_whole, extents, .. } = *outline;
        let row = |contour: &Contour| (level, [0, 1].map(|k| extent(&contour.points, k)), Some(contour.closed));
        if is_whole {
            rows.extend(outline.pieces().map(row));
        } else {
            rows.push((level, extents, None));
        }
    }
    let mut table = Table::new([Column::of_text("level", rows.iter().map(|row| percent(row.0)))]);
    for (k, quantity) in plane.quantities.iter().enumerate() {
        for (end, side) in ["from", "to"].into_iter().enumerate() {
            table.set(Column::of_numbers(format!("{} {side}", quantity.name), rows.iter().map(|row| row.1[k][end])));
        }
    }
    table.set(Column::of_flags("closed", rows.iter().map(|row| row.2)));
    table
}

/// The deviance in a plane, with its contours.
/// `at` is the estimate. With `hold` it is a slice.
fn figure(plane: &Plane, (mesh, deviances): (&Mesh, &[f64]), outlines: &[Outline], at: [f64; 2], hold: bool) -> Figure {
    let top = SHADED * outlines.iter().map(|outline| outline.threshold).fold(0.0, f64::max);
    let [x, y] = plane.axes();
    let mut panel = Panel::new(x, y).shaded(Axis::new("Deviance").spanning([0.0, top]));
    panel.shading = Shading::Valley;
    let cells = mesh.own[0].iter().cartesian_product(&mesh.own[1]);
    panel = panel.with(0, "", Mark::heat(cells.zip(deviances).map(|((&x, &y), &value)| [x, y, value])));
    for outline in outlines {
        let lines = outline.contours.iter().flat_map(|contour| contour.points.iter().copied().chain([[f64::NAN; 2]]));
        panel = panel.with(NEUTRAL, percent(outline.level), Mark::Line(lines.collect()));
    }
    let title = if hold { "Slice of the deviance" } else { "Profile of the deviance" };
    Figure::new(title, vec![panel.with(NEUTRAL, "estimate", Mark::Points(vec![at]))]).named("surface")
}
