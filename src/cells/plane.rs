//! The plane of two quantities, in which `surface` and `ridge` work.

use super::Grid;
use super::columns::with_results;
use crate::infer::likelihood::{Formulas, Problem, Quantity};
use crate::plot::Axis;
use crate::table::{Column, Table};
use crate::work::{Diagnostic, Error, Result, count, quoted};

const MOST_POINTS: usize = 250_000;

/// Points are on the scales of the search unless they are called `own`.
pub struct Plane<'a> {
    pub problem: &'a Problem,
    pub quantities: [Quantity; 2],
}

/// The points of a grid in the plane.
pub struct Mesh {
    pub values: [Vec<f64>; 2],
    /// The same as the user wrote them, on the quantities' own scales.
    pub own: [Vec<f64>; 2],
    pub is_given: [bool; 2],
    /// The quantity that changes slowest in the table.
    slowest: usize,
}

impl<'a> Plane<'a> {
    pub fn new(problem: &'a Problem, formulas: &Formulas) -> Result<Self> {
        let quantities = formulas.quantities(problem)?.try_into().map_err(|found: Vec<Quantity>| {
            let names = quoted(found.iter().map(|quantity| &quantity.name));
            Error::new(format!("`of` must name two different things, and it names {}: {names}", found.len()))
        })?;
        Ok(Plane { problem, quantities })
    }

    /// Their indices among the free parameters, for a `usage` that takes nothing else.
    pub fn parameters(&self, usage: &str) -> Result<[usize; 2]> {
        let index = |quantity: &Quantity| {
            let fault = || Diagnostic::new(format!("{usage} needs two parameters, and `{}` is not one", quantity.name));
            quantity.coordinate().ok_or_else(|| fault().hint("an overlay of the model can make it a `param`"))
        };
        Ok([index(&self.quantities[0])?, index(&self.quantities[1])?])
    }

    /// The values of `grid`, and `default` for a quantity that it leaves out.
    pub fn mesh(&self, grid: Option<&Grid>, default: [Vec<f64>; 2]) -> Result<Mesh> {
        let own = [0, 1].map(|k| default[k].iter().map(|&v| self.quantities[k].own(self.problem, v)).collect());
        let mut mesh = Mesh { values: default, own, is_given: [false; 2], slowest: 0 };
        for (place, column) in grid.map_or(Ok(Vec::new()), Grid::axes)?.iter().enumerate() {
            let names = self.quantities.iter().map(|quantity| quantity.name.as_str());
            let Some(k) = names.clone().position(|name| name == column.name) else {
                let fault = Diagnostic::new(format!("`grid` names `{}`, which is not in `of`", column.name));
                return Err(fault.suggest(&column.name, names).into());
            };
            (mesh.own[k], mesh.is_given[k]) = (column.numbers()?.to_vec(), true);
            let values = mesh.own[k].iter().map(|&own| searched(self.problem, &self.quantities[k], "grid", own));
            mesh.values[k] = values.collect::<Result<_>>()?;
            mesh.slowest = if place == 0 { k } else { mesh.slowest };
        }
        let points = mesh.values[0].len().saturating_mul(mesh.values[1].len());
        if points > MOST_POINTS {
            return Err(Error::new(format!("`grid` has {}, and may have {MOST_POINTS}", count(points, "point"))));
        }
        Ok(mesh)
    }

    pub fn axes(&self) -> [Axis; 2] {
        self.quantities.each_ref().map(|quantity| Axis::new(&quantity.name).log(quantity.log))
    }

    pub fn own(&self, point: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|k| self.quantities[k].own(self.problem, point[k]))
    }

    pub fn own_points(&self, points: &[[f64; 2]]) -> Vec<[f64; 2]> {
        points.iter().map(|&point| self.own(point)).collect()
    }

    /// `values` has one for each of the mesh's [points](Mesh::points).
    pub fn table(&self, mesh: &Mesh, name: &str, values: &[f64]) -> Table {
        let mut places: Vec<[usize; 2]> = mesh.places().collect();
        places.sort_by_cached_key(|place| place[mesh.slowest]);
        let column = |k: usize| Column {
            log: self.quantities[k].log,
            ..Column::of_numbers(&self.quantities[k].name, places.iter().map(|place| mesh.own[k][place[k]]))
        };
        let values = places.iter().map(|[i, j]| values[i * mesh.own[1].len() + j]);
        with_results(Table::new([column(0), column(1)]), [Column::of_numbers(name, values)])
    }
}

impl Mesh {
    fn places(&self) -> impl Iterator<Item = [usize; 2]> {
        (0..self.own[0].len()).flat_map(|i| (0..self.own[1].len()).map(move |j| [i, j]))
    }

    /// The second quantity changes fastest.
    pub fn points(&self) -> Vec<[f64; 2]> {
        self.places().map(|[i, j]| [self.values[0][i], self.values[1][j]]).collect()
    }
}

/// The middles of `n` equal parts of a range.
pub fn middles([low, high]: [f64; 2], n: usize) -> Vec<f64> {
    (0..n).map(|k| low + (high - low) * (k as f64 + 0.5) / n as f64).collect()
}

/// A value that the setting `key` gives to a quantity, if that can take it.
pub fn searched(problem: &Problem, quantity: &Quantity, key: &str, own: f64) -> Result<f64> {
    let (value, axis) = (quantity.searched(own), quantity.axis(problem));
    if value.is_finite() && (axis.clamp(value) - value).abs() <= 1e-12 * value.abs() {
        return Ok(axis.clamp(value));
    }
    let [lower, upper] = [axis.lower, axis.upper].map(|end| quantity.own(problem, end));
    Err(Error::new(format!("`{key}` has {} = {own}, which is not between {lower} and {upper}", quantity.name)))
}
