//! What the model's form and the data say about where each free parameter lies, before any fit.

use std::f64::consts::TAU;

use itertools::Itertools;
use nalgebra::DMatrix;

use super::dimensions;
use super::problem::Problem;
use super::roles::{Role, Roles};
use super::structure::{declared_in, declared_index};
use crate::model::{Family, Node, NodeId, Observation, Slot, Variable};
use crate::numeric::{distinct, min_max};
use crate::solve::{Binding, Simulator};
use crate::work::{Cancel, Result};

/// In logarithms: how far a parameter may be from what dimensional analysis says, were the data all of one magnitude.
const LEAST_SPREAD: f64 = 2.0;

/// The argument of a nonlinear function that a free parameter shifts or stretches, as `t - t0` in `abs(t - t0)`.
#[derive(Clone, Copy)]
pub struct Pivot {
    /// Among the free parameters.
    pub index: usize,
    pub role: Role,
    pub node: NodeId,
    readout: usize,
}

/// Reads the pivots at the rows.
pub struct Pivots<'a> {
    problem: &'a Problem,
    /// One for each parameter, the frequencies first.
    pub all: Vec<Pivot>,
    simulator: Option<Simulator>,
}

/// The logarithm of a usual magnitude of some values, and half their range in logarithms. Far from zero, their spread
/// counts in place of their size.
fn feature(values: impl Iterator<Item = f64>, is_centred: bool) -> [f64; 2] {
    let (mut ends, mut sizes, mut logs, mut n) =
        ([f64::INFINITY, f64::NEG_INFINITY], [f64::INFINITY, 0.0f64], 0.0, 0.0);
    for value in values.filter(|value| value.is_normal()) {
        (ends, sizes) =
            ([ends[0].min(value), ends[1].max(value)], [sizes[0].min(value.abs()), sizes[1].max(value.abs())]);
        (logs, n) = (logs + value.abs().ln(), n + 1.0);
    }
    let half_range = Some(0.5 * (ends[1] - ends[0])).filter(|&half| is_centred && half > 0.0).unwrap_or(f64::INFINITY);
    if n == 0.0 {
        return [0.0; 2];
    }
    [(logs / n).min(half_range.ln()), 0.5 * (sizes[1] / sizes[0]).clamp(n, n.max(1e6)).ln()]
}

impl Problem {
    fn declared(&self, i: usize) -> Option<usize> {
        declared_index(&self.study.model, self.name(i))
    }

    fn dimensions(&self) -> &DMatrix<f64> {
        self.study.dimensions.get_or_init(|| dimensions::weights(&self.study.model))
    }

    /// For each free parameter, the mean and the standard deviation of the logarithm of its magnitude.
    pub fn magnitudes(&self) -> &[[f64; 2]] {
        self.magnitudes.get_or_init(|| {
            let (study, rows) = (&self.study, self.used_rows());
            let of_column = |name: &str| {
                let values =
                    study.table.find(name).filter(|column| !column.is_text()).and_then(|column| column.numbers().ok());
                values.map_or([0.0; 2], |values| feature(rows.iter().map(|&row| values[row]), true))
            };
            let columns = study.model.columns.iter();
            let columns =
                columns.map(|column| if column.equals.is_some() { [0.0; 2] } else { of_column(&column.name) });
            let observed = (0..self.rows.len()).map(|o| feature(self.observed_values(o), false));
            let features: Vec<[f64; 2]> = columns.chain([of_column("t")]).chain(observed).chain([[1.0, 0.0]]).collect();
            let weights = self.dimensions();
            let of_parameter = |i: usize| {
                let terms = self.declared(i).into_iter().flat_map(|p| {
                    features.iter().enumerate().map(move |(k, own)| own.map(|part| weights[(p, k)] * part))
                });
                terms.fold([0.0, LEAST_SPREAD], |[mean, spread], [centre, half]| {
                    [mean + centre, spread.hypot(0.5 * half)]
                })
            };
            (0..self.free.len()).map(of_parameter).collect()
        })
    }

    /// Whether two free parameters change alike with the units of the data.
    pub fn have_one_dimension(&self, i: usize, j: usize) -> bool {
        let weights = self.dimensions();
        let (Some(p), Some(q)) = (self.declared(i), self.declared(j)) else { return false };
        p != q && (0..weights.ncols() - 1).all(|feature| (weights[(p, feature)] - weights[(q, feature)]).abs() < 0.01)
    }

    fn roles(&self) -> &(Roles, Option<Binding>) {
        self.study.roles.get_or_init(|| {
            let mut model = self.study.model.clone();
            let roles = Roles::of(&mut model);
            let readouts = Vec::from_iter(roles.pivots.iter().map(|pivot| vec![pivot.2]));
            let binding = (!readouts.is_empty()).then(|| self.study.bind(&model, &readouts, &[&self.study.table]).ok());
            (roles, binding.flatten())
        })
    }

    /// Whether the centres are linear in a free parameter, and in all others for which this holds.
    pub fn is_linear(&self, i: usize) -> bool {
        self.declared(i).is_some_and(|p| self.roles().0.linear.contains(&p))
    }

    /// The same, on the scale of the search too.
    pub fn is_coefficient(&self, i: usize) -> bool {
        self.is_linear(i) && !self.coordinates[i].log
    }

    fn pivots_of(&self, index: usize) -> impl Iterator<Item = Pivot> {
        let (all, declared) = (self.roles().0.pivots.iter().enumerate(), self.declared(index));
        all.filter(move |(_, pivot)| Some(pivot.0) == declared).map(move |(readout, &(_, role, node))| Pivot {
            index,
            role,
            node,
            readout,
        })
    }

    pub fn role(&self, i: usize) -> Option<Role> {
        self.pivots_of(i).next().map(|pivot| pivot.role)
    }

    /// Whether a free parameter shifts one side of a comparison.
    pub fn is_step(&self, i: usize) -> bool {
        self.role(i) == Some(Role::Step)
    }

    /// The free parameters that move a corner or a jump of the model.
    pub fn kinks(&self) -> Vec<usize> {
        let moves = |i: usize, slot: usize| declared_in(&self.study.model, slot) == self.declared(i);
        (0..self.free.len()).filter(|&i| self.study.kinks.iter().any(|&slot| moves(i, slot))).collect()
    }

    /// The free parameters along which the cost can have many valleys: kinks, and the places and frequencies of features.
    /// Those of a phase are all the same.
    pub fn rugged(&self) -> Vec<usize> {
        let features = self.of_means().filter(|&i| self.role(i).is_some_and(|role| role != Role::Phase));
        features.merge(self.kinks()).dedup().filter(|&i| !self.is_phase(i)).collect()
    }

    pub fn pivots(&self, cancel: &Cancel) -> Pivots<'_> {
        let (roles, Some(binding)) = self.roles() else {
            return Pivots { problem: self, all: Vec::new(), simulator: None };
        };
        let used = self.used_rows();
        let rows = |readout| used.iter().copied().filter(|&row| binding.is_complete(readout, row)).collect_vec();
        let experiment = self.experiment_of(binding, &(0..roles.pivots.len()).map(rows).collect_vec());
        let first = (0..self.free.len()).filter_map(|i| self.pivots_of(i).next());
        let all = first.sorted_by_cached_key(|pivot| pivot.role).collect();
        Pivots { problem: self, all, simulator: experiment.ok().map(|experiment| experiment.simulator(cancel)) }
    }

    /// All pivots of a free parameter at the rows, as [`Pivots::read`] gives them, if it has one of these roles.
    fn read_pivots(&self, i: usize, roles: &[Role], x: &[f64], cancel: &Cancel) -> Vec<[f64; 2]> {
        let (own, mut pivots) = (self.pivots_of(i).filter(|pivot| roles.contains(&pivot.role)), None);
        own.flat_map(|pivot| pivots.get_or_insert_with(|| self.pivots(cancel)).read(x, pivot)).collect()
    }

    /// Where a free parameter that is a place passes the rows, with the others at `x`: ascending, on its search scale.
    pub fn crossings(&self, i: usize, x: &[f64], cancel: &Cancel) -> Vec<f64> {
        let zeros = zeros(self.own(i, x[i]), &self.read_pivots(i, &[Role::Step, Role::Location], x, cancel));
        zeros
            .into_iter()
            .map(|own| if self.coordinates[i].log { own.ln() } else { own })
            .filter(|at| at.is_finite())
            .collect()
    }

    /// The change in a [phase](Problem::is_phase) after which the model repeats.
    pub fn period(&self, i: usize, x: &[f64], cancel: &Cancel) -> Option<f64> {
        let rows = self.is_phase(i).then(|| self.read_pivots(i, &[Role::Phase], x, cancel))?;
        rows.first().map(|[_, slope]| TAU / slope.abs())
    }

    /// Whether weighted least squares is a fair guide to the likelihood's basins.
    pub fn has_plain_noise(&self) -> bool {
        let is_plain = |(o, observation): (usize, &Observation)| {
            use Family::{Binomial, Lognormal, NegBinomial, Normal, Poisson};
            matches!(observation.family, Normal | Lognormal | Poisson | NegBinomial | Binomial)
                && self.observed[o].censoring.is_none()
                && self.links[o].is_empty()
        };
        self.study.model.observations.iter().enumerate().all(is_plain)
    }

    /// The residual sum of squares `n σ²` at the end `x` of a search, if all rows have one normal `σ`.
    pub fn residual_squares(&self, x: &[f64]) -> Option<f64> {
        let (i, model) = (self.sole_scale().filter(|&i| !self.coordinates[i].is_bound(x[i]))?, &self.study.model);
        let [Observation { family: Family::Normal, arguments, .. }] = &model.observations[..] else { return None };
        let Node::Variable(Variable::Parameter(slot)) = model.graph.node(arguments[1]) else { return None };
        matches!(model.slots[slot], Slot::Declared(_)).then(|| self.n as f64 * self.own(i, x[i]).powi(2))
    }

    /// The observed values, in the order of `rows`.
    pub fn observations(&self) -> Vec<f64> {
        let mut all = Vec::with_capacity(self.n);
        (0..self.rows.len()).for_each(|o| all.extend(self.rows[o].iter().map(|&row| self.observed[o].columns[0][row])));
        all
    }

    /// The centres in the same order, and roughly the standard deviations, for [plain noise](Problem::has_plain_noise).
    pub fn curve(&self, values: &[f64], cancel: &Cancel) -> Option<(Vec<f64>, Vec<f64>)> {
        let (mut centres, mut spreads) = (vec![0.0; self.n], vec![0.0; self.n]);
        let solved = self.simulator(&self.experiment, cancel).run(values, false, &mut |block| {
            let (rows, family) = (&self.rows[block.readout], self.family(block.readout));
            let y = &self.observed[block.readout].columns[0];
            let first: usize = self.rows[..block.readout].iter().map(Vec::len).sum();
            let (arguments, mut place) = ([block.values(0), block.values(usize::from(family != Family::Poisson))], 0);
            for (r, &row) in block.rows.iter().enumerate() {
                if rows.get(place) != Some(&row) {
                    place = rows.partition_point(|&other| other < row);
                }
                let [a, b] = [arguments[0][r], arguments[1][r]];
                (centres[first + place], spreads[first + place]) = match family {
                    Family::Normal => (a, b),
                    Family::Lognormal => (a, b * y[row]),
                    Family::Binomial => (a * b, ((y[row] + 1.0) * (a - y[row] + 1.0) / (a + 2.0)).sqrt()),
                    _ => (a, (y[row] + 1.0).sqrt()),
                };
                place += 1;
            }
        });
        solved.ok().map(|()| (centres, spreads))
    }

    /// The problem at the rows in the first share of its span of time; `None` if that leaves too few.
    pub fn window(&self, share: f64) -> Result<Option<Problem>> {
        let times = self.study.table.column("t")?.numbers()?;
        let [first, last] = min_max(self.rows.iter().flatten().map(|&row| times[row]));
        let end = first + share * (last - first);
        let early = |rows: &Vec<usize>| rows.iter().copied().filter(|&row| times[row] <= end).collect();
        let rows: Vec<Vec<usize>> = self.rows.iter().map(early).collect();
        let n = rows.iter().map(Vec::len).sum();
        let is_serial = self.links.iter().any(|links| !links.is_empty());
        if n <= self.free.len() || n == self.n || !self.shape.is_dense() || is_serial {
            return Ok(None);
        }
        let experiment = self.experiment_of(&self.study.binding, &rows)?;
        Ok(Some(Problem { rows, n, experiment, ..self.clone() }))
    }
}

/// The values of a parameter at which a pivot that it shifts is zero, from what was [read](Pivots::read) at its `own`.
pub fn zeros(own: f64, rows: &[[f64; 2]]) -> Vec<f64> {
    distinct(rows.iter().map(|[value, slope]| own - value / slope).filter(|at| at.is_finite()))
}

impl Pivots<'_> {
    pub fn of(&self, i: usize) -> Option<Pivot> {
        self.all.iter().copied().find(|pivot| pivot.index == i)
    }

    /// At each row that its parameter reaches: the pivot, and its derivative by the parameter's own value.
    pub fn read(&mut self, x: &[f64], Pivot { index: i, readout, .. }: Pivot) -> Vec<[f64; 2]> {
        let (problem, mut found) = (self.problem, Vec::new());
        let Some(simulator) = &mut self.simulator else { return found };
        let solved = simulator.run(&problem.values(x), true, &mut |block| {
            let position =
                block.parameters.iter().position(|&p| p == problem.free[i]).filter(|_| block.readout == readout);
            let pairs =
                position.into_iter().flat_map(|position| block.values(0).iter().zip(block.gradient(0, position)));
            found.extend(pairs.map(|(&value, &slope)| [value, slope]).filter(|pair| (pair[0] + pair[1]).is_finite()));
        });
        solved.map_or(Vec::new(), |()| found)
    }
}
