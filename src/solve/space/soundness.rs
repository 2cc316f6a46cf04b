//! Equations that the solver must not be left to make something of.

use itertools::Itertools;

use super::grid::Grid;
use super::scheme::Scheme;
use super::terms::Terms;
use crate::model::{Boundary, Model, Reads, SIDES, Trigger};
use crate::solve::engine::Quantity;
use crate::work::{Diagnostic, Result, significant};

/// A coefficient such as `D * u` dips below zero by the solver's error, which is less than this share of its largest.
const DIP: f64 = 1e-3;

/// Refuses what only a model without space can do.
pub fn refuse_unsupported(model: &Model, quantities: &[Quantity]) -> Result<()> {
    let reads = |id, what| model.graph.reads(id).any(what);
    if quantities.iter().any(|quantity| matches!(quantity, Quantity::Peak { .. })) {
        let fault = Diagnostic::new("`peak` and `peak_time` are not available in a model with a `space` line");
        return Err(fault.hint("read the field at chosen times with `value`").into());
    }
    let local = Reads::STATE | Reads::COORDINATE | Reads::INTEGRAL;
    for event in &model.events {
        let (message, hint) = match event.trigger {
            Trigger::When(_) if event.trigger.nodes().into_iter().any(|id| reads(id, local)) => (
                "in a model with a `space` line, an event's trigger can read the time but no field or coordinate",
                "to act on a part of the domain, put the test in the assignment: `u = if(x < 1, 0, u)`",
            ),
            Trigger::At { over: Some(_), .. }
                if event.assignments.iter().any(|each| reads(each.1, Reads::COORDINATE | Reads::INTEGRAL)) =>
            {
                (
                    "an infusion adds the same amount everywhere",
                    "put a source that varies in the rate: `if(t < 1, f(x), 0)`",
                )
            }
            _ => continue,
        };
        return Err(model.fault(message, &event.span).hint(hint).into());
    }
    Ok(())
}

/// Something that must not be negative at any of some nodes.
pub struct SignConstraint {
    field: usize,
    axis: usize,
    /// The end where this is the speed outward; otherwise it is the diffusion coefficient.
    upper: Option<bool>,
    nodes: Vec<usize>,
    slots: Vec<usize>,
    /// Whether it can change between two breaks.
    pub moves: bool,
}

pub fn constraints<'s>(scheme: &mut Scheme<'s>, all: &[Terms<'s>]) -> Result<Vec<SignConstraint>> {
    let (symbols, mut constraints) = (scheme.symbols, Vec::new());
    for (field, terms) in all.iter().enumerate() {
        for axis in 0..symbols.grid.dimensions {
            let diffusion = terms.diffusion(symbols.field(field), axis);
            let speed = terms.rest.by(symbols.field(field).gradient(axis));
            let mut wanted = Vec::new();
            if diffusion.is(0.0) && !symbols.grid.periodic {
                let ends = [(false, speed), (true, -speed)].into_iter();
                let unsaid = ends.filter(|end| scheme.boundary(field, axis, end.0).is_none());
                wanted.extend(unsaid.map(|(upper, outward)| (Some(upper), outward, symbols.grid.wall(axis, upper))));
            } else if !terms.is_of_high_order() {
                // A higher derivative can hold a negative coefficient in check, as in the Cahn-Hilliard equation.
                wanted.push((None, diffusion, scheme.all_nodes()));
            }
            for (upper, expression, nodes) in wanted {
                let is_sure = symbols.graph().as_number(expression.id).is_some_and(|number| number >= 0.0);
                if !is_sure {
                    let moves = upper.is_none() && symbols.graph().reads(expression.id).any(Reads::STATE | Reads::TIME);
                    let slots = scheme.at(expression, &nodes)?;
                    constraints.push(SignConstraint { field, axis, upper, nodes, slots, moves });
                }
            }
        }
    }
    Ok(constraints)
}

/// A constraint that is not met.
#[derive(Clone, Copy)]
pub struct Violation {
    node: usize,
    value: f64,
    is_everywhere: bool,
}

impl SignConstraint {
    /// `peak` is the largest value so far in this solve.
    pub fn violation(&self, value: impl Fn(usize) -> f64, peak: &mut f64) -> Option<Violation> {
        let values = || self.slots.iter().map(|&slot| value(slot)).zip(&self.nodes).filter(|entry| entry.0.is_finite());
        let largest = values().fold(f64::NEG_INFINITY, |largest, entry| largest.max(entry.0));
        *peak = peak.max(largest);
        let (value, &node) = values().min_by(|a, b| a.0.total_cmp(&b.0)).filter(|least| least.0 < 0.0)?;
        let allowed = *peak * if self.moves { -DIP } else { -1e-12 };
        (value < allowed).then_some(Violation { node, value, is_everywhere: largest == value })
    }

    pub fn explain(&self, violation: Violation, model: &Model, grid: &Grid) -> String {
        let name = &model.states[self.field].name;
        if let Some(upper) = self.upper {
            let side = SIDES[2 * self.axis + usize::from(upper)];
            return format!("`{name}` flows in at the {side} end, which has no boundary line; add `{side} {name} = …`");
        }
        let place =
            if violation.is_everywhere { String::new() } else { format!(" at {}", place(model, grid, violation.node)) };
        format!("the diffusion coefficient of `{name}` is negative ({}{place})", significant(violation.value, 4))
    }
}

/// The usual cause is a source with no way out.
pub fn without_steady_state(model: &Model) -> String {
    let Some(space) = model.space.as_ref().filter(|space| !space.periodic) else {
        return "the system never settles".to_owned();
    };
    let side_of = |line: &Boundary| (line.state, 2 * line.axis + usize::from(line.upper));
    let mut ends = (0..model.states.len()).cartesian_product(0..2 * space.axes.len());
    let closed = ends.find(|&end| space.boundaries.iter().all(|line| side_of(line) != end));
    let hint = closed.map_or(String::new(), |(field, side)| {
        let (name, side) = (&model.states[field].name, SIDES[side]);
        format!("; `{name}` has no boundary line at the {side} end, so nothing leaves there")
    });
    format!("the system never settles{hint}")
}

/// `x = 0.5, y = 2`.
pub fn place(model: &Model, grid: &Grid, node: usize) -> String {
    let axes = model.space.iter().flat_map(|space| space.axes.iter().enumerate());
    axes.map(|(index, axis)| format!("{} = {}", axis.name, significant(grid.position(node, index), 4))).join(", ")
}
