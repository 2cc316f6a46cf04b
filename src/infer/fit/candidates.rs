//! A map of the whole parameter space, which all groups of one design share.

use super::curves::Curves;
use super::local::{LocalOptimum, LocalSearch, Method};
use super::race::Standings;
use super::start_kind::StartKind;
use super::stopping::is_level;
use super::ties::{Mirror, Tie, preferred};
use crate::infer::likelihood::{Problem, Role};
use crate::numeric::{add_scaled, dot, ordered, sorted};
use crate::work::{Cancel, Work, options};

options! {
    /// How finely the space is mapped, and how much of it one group explores.
    CandidateOptions {
        /// Places along a parameter that has no role, and along a phase. Any other has twice as many as a scan tries.
        places: [usize; 2] = [20, 6],
        /// The fewest candidates and the most.
        count: [usize; 2] = [256, 4096],
        /// Solves for each group that making the curves may take.
        solves: usize = 16,
        /// The solver's steps that one curve may take, and for each of its rows.
        steps: [usize; 2] = [4000, 200],
        /// Searches for a group whose best optimum gives cause for doubt, and the most for any.
        searches: [usize; 2] = [6, 12],
    }
}

/// Neighbours with a like curve are sought this many times as far away as the nearest.
const NEARBY: usize = 3;

/// Points spread evenly over the nonlinear parameters, with their curves.
///
/// A group's misfit to every curve shows its basins: a candidate that fits better than its neighbours begins a search,
/// unless a better optimum is already known that close to it (the topographical method; Törn and Viitanen 1992). So an
/// ordinary group is searched once, and a rare one has its own basin found like any other.
pub struct Candidates {
    points: Vec<Vec<f64>>,
    curves: Curves,
    /// The coordinates that shape the curve, each with its sorted values and its number of places.
    axes: Vec<(usize, Vec<f64>, f64)>,
    /// The nearest others, and those nearby whose curves are most alike, which link a narrow valley. The furthest is last.
    neighbours: Vec<Vec<usize>>,
    /// Of each point, along the axes.
    places: Vec<Vec<f64>>,
    mirrors: Vec<Mirror>,
    /// No basin is likely to hide between the points.
    is_dense: bool,
}

impl Candidates {
    /// `samples` are a few of so many `groups`, and tell the parameters' magnitudes. `None` if the curves would not repay
    /// their making.
    pub fn new(samples: &[Problem], groups: usize, work: &Work) -> Option<Candidates> {
        let (problem, options, random) = (samples.first()?, CandidateOptions::DEFAULT, &mut work.seed.random());
        let mut locals =
            Vec::from_iter(samples.iter().map(|own| LocalSearch::new(own, Method::TrustRegion, &work.cancel)));
        let (linear, shapes): (Vec<usize>, Vec<usize>) = problem.of_means().partition(|&i| problem.is_linear(i));
        let middle = locals[0].starts().at_shares(&vec![0.5; problem.free.len()], random);
        let places = Vec::from_iter(shapes.iter().map(|&i| match locals[0].starts().resolution(i, &middle) {
            _ if problem.role(i) == Some(Role::Phase) => options.places[1] as f64,
            scanned => options.places[0].max(2 * scanned.unwrap_or(0)) as f64,
        }));
        let wanted: f64 = places.iter().product();
        let count = if shapes.is_empty() { 1 } else { (wanted as usize).clamp(options.count[0], options.count[1]) };
        // The basins of a parameter with a role are narrow, and one that the map misses may leave no cause for doubt.
        let (has_roles, is_whole) = (shapes.iter().any(|&i| problem.role(i).is_some()), wanted <= count as f64);
        let is_costly = count * (linear.len() + 1) > options.solves * groups;
        if is_costly || (has_roles && !is_whole) || !problem.has_plain_noise() {
            return None;
        }

        let (steps, cancel) = (kronecker_steps(shapes.len()), work.cancel.metered());
        let (mut points, mut vectors) = (Vec::new(), Vec::new());
        for k in 0..count {
            let mut shares = vec![0.5; problem.free.len()];
            shapes.iter().zip(&steps).for_each(|(&i, step)| shares[i] = (0.5 + step * k as f64).fract());
            let x = locals[k % samples.len()].starts().at_shares(&shares, random);
            let most = options.steps[0] + options.steps[1] * problem.n;
            if let Some((Some(terms), _)) = cancel.within(most, || terms(problem, &x, &linear, &cancel)) {
                points.push(x);
                vectors.extend(terms);
            }
        }
        let axis = |(&i, &places): (&usize, &f64)| (i, sorted(points.iter().map(|x| x[i])), places);
        let mut candidates = Candidates {
            axes: shapes.iter().zip(&places).map(axis).collect(),
            curves: Curves::new(problem.n, linear.len() + 1, vectors.clone()).compressed(),
            mirrors: Mirror::all(problem),
            // Each row that a kink or a narrow peak passes can make an optimum.
            is_dense: is_whole && (shapes.len() == 1 || !(has_roles || problem.has_kinks())),
            neighbours: Vec::new(),
            places: Vec::new(),
            points,
        };
        candidates.places = candidates.points.iter().map(|x| candidates.place(x)).collect();
        let each = vectors.chunks_exact(problem.n * (linear.len() + 1)).enumerate();
        candidates.neighbours = each.map(|(k, terms)| candidates.neighbours_of(k, terms, problem.n)).collect();
        (4 * candidates.points.len() > count).then_some(candidates)
    }

    fn neighbours_of(&self, own: usize, terms: &[f64], rows: usize) -> Vec<usize> {
        let (count, mut curve) = (2 * self.axes.len() + 2, vec![0.0; rows]);
        terms.chunks_exact(rows).for_each(|term| add_scaled(&mut curve, 1.0, term));
        let gap = |other: usize| distance(&self.places[other], &self.places[own]);
        let others = (0..self.points.len()).filter(|&other| other != own);
        let nearby = least(others, count * NEARBY.pow(self.axes.len().min(2) as u32), gap);
        let alike =
            least(nearby.iter().copied(), count, |other| self.curves.misfit(other, &curve, dot(&curve, &curve)));
        let (nearest, further) = nearby.split_at(count.min(nearby.len()));
        nearest.iter().chain(further.iter().filter(|other| alike.contains(other))).copied().collect()
    }

    /// By rank, so that the points are evenly spread however they were drawn.
    fn place(&self, x: &[f64]) -> Vec<f64> {
        let place = |(i, values, places): &(usize, Vec<f64>, f64)| {
            places * values.partition_point(|&value| value < x[*i]) as f64 / values.len() as f64
        };
        self.axes.iter().map(place).collect()
    }

    /// The rough ends of searches in every basin that may hold the best optimum. `None` if the map cannot vouch for that.
    pub fn search(&self, local: &mut LocalSearch, work: &Work) -> Option<Vec<LocalOptimum>> {
        let (problem, [doubted, most]) = (local.problem, CandidateOptions::DEFAULT.searches);
        let y = problem.observations();
        let mut misfits = self.curves.misfits(&y);
        let mut ends = vec![match self.axes.iter().all(|axis| !problem.start[axis.0].is_nan()) {
            true => local.explore(0, StartKind::First, &Standings::default(), work.seed),
            false => {
                let best = (0..misfits.len()).min_by(|&a, &b| misfits[a].total_cmp(&misfits[b]))?;
                local.explore_from(self.points[best].clone(), &Standings::default(), work.seed)
            }
        }];
        let curve = |x: &[f64]| problem.curve(&problem.values(x), &work.cancel);
        let first = Some(&ends[0]).filter(|end| end.cost.is_finite())?;
        let spreads = if problem.residual_squares(&first.x).is_some() { Vec::new() } else { curve(&first.x)?.1 };
        let weights = Vec::from_iter(spreads.iter().map(|spread| spreads[0] / spread));
        if weights.iter().any(|&weight| weight != 1.0) {
            misfits = self.curves.weighted_misfits(&y, &weights);
        }
        let misfit = |x: &[f64]| {
            let square = |(row, centre): (usize, &f64)| ((y[row] - centre) * weights.get(row).unwrap_or(&1.0)).powi(2);
            problem.residual_squares(x).or_else(|| Some(curve(x)?.0.iter().enumerate().map(square).sum()))
        };
        let (mut best, mut lowest) = (0, misfit(&first.x)?);
        let mut known = vec![(self.place(&ends[0].x), lowest)];
        let has_cause = problem.has_kinks() || problem.priors().next().is_some();
        let is_doubtful = |end: &LocalOptimum| has_cause || end.is_doubtful || !end.converged || end.is_spike;
        for (k, floor) in self.basins(&misfits) {
            let reach = self.neighbours[k].last().map_or(0.0, |&far| distance(&self.places[k], &self.places[far]));
            let is_known =
                known.iter().any(|(place, misfit)| *misfit <= misfits[k] && distance(place, &self.places[k]) <= reach);
            // A hundredth of a row's share is a deviance that does not matter.
            let may_win = floor < lowest * (1.0 - 0.01 / problem.n as f64);
            if is_known || !(may_win || (is_doubtful(&ends[best]) && ends.len() < doubted)) {
                continue;
            } else if ends.len() == most {
                return None;
            }
            let standings = local.standings(&[&ends[best]]);
            let end = local.explore_from(self.points[k].clone(), &standings, work.seed);
            if end.cost < ends[best].cost {
                (best, lowest) = (ends.len(), misfit(&end.x)?);
                known.push((self.place(&end.x), lowest));
            }
            ends.push(end);
        }
        if ends[best].is_spike || (!self.is_dense && is_doubtful(&ends[best])) {
            return None;
        }
        self.add_mirror_images(&mut ends, best, local, work);
        Some(ends)
    }

    /// The map may not tell apart optima that fit equally well, so this looks for any that is preferred to the `best`.
    fn add_mirror_images(&self, ends: &mut Vec<LocalOptimum>, mut best: usize, local: &mut LocalSearch, work: &Work) {
        for mirror in &self.mirrors {
            let Some(image) = mirror.of(local.problem, &ends[best].x) else { continue };
            let end = local.explore_from(image, &Standings::default(), work.seed);
            let ties = [&ends[best], &end].map(|end| Tie { x: &end.x, is_first: false, roughness: 0.0 });
            let is_better = if is_level(&end, &ends[best]) {
                preferred(local.problem, &ties, true) == 1
            } else {
                end.cost < ends[best].cost
            };
            best = if is_better { ends.len() } else { best };
            ends.push(end);
        }
    }

    /// The candidates that fit better than their neighbours, the best first. Each comes with the least misfit that its
    /// basin may reach: as far below it as any neighbour is above.
    fn basins(&self, misfits: &[f64]) -> Vec<(usize, f64)> {
        let mut basins = Vec::new();
        for (k, (neighbours, &own)) in self.neighbours.iter().zip(misfits).enumerate() {
            if neighbours.iter().all(|&other| own <= misfits[other]) {
                basins.push((k, 2.0 * own - neighbours.iter().map(|&other| misfits[other]).fold(own, f64::max)));
            }
        }
        basins.sort_by_cached_key(|basin| ordered(misfits[basin.0]));
        basins
    }
}

/// What each linear parameter adds to the centres at `x`, and then the centres without them.
fn terms(problem: &Problem, x: &[f64], linear: &[usize], cancel: &Cancel) -> Option<Vec<f64>> {
    let mut values = problem.values(x);
    linear.iter().for_each(|&i| values[problem.free[i]] = 0.0);
    let (offset, mut terms) = (problem.curve(&values, cancel)?.0, Vec::new());
    for &i in linear {
        values[problem.free[i]] = problem.magnitudes()[i][0].exp();
        terms.extend(problem.curve(&values, cancel)?.0.iter().zip(&offset).map(|(with, without)| with - without));
        values[problem.free[i]] = 0.0;
    }
    terms.extend(offset);
    terms.iter().all(|term| term.abs() < 1e100).then_some(terms)
}

/// Multiples of these fill a cube evenly, modulo 1: the powers of `1 / φ`, where `φ^(d + 1) = φ + 1`.
fn kronecker_steps(dimensions: usize) -> Vec<f64> {
    let root = (0..50).fold(2.0, |root: f64, _| (1.0 + root).powf(1.0 / (dimensions as f64 + 1.0)));
    (1..=dimensions as i32).map(|power| root.powi(-power)).collect()
}

/// Squared.
fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// So many of some indices with the least keys, ascending.
fn least(indices: impl Iterator<Item = usize>, count: usize, key: impl Fn(usize) -> f64) -> Vec<usize> {
    let mut least: Vec<(f64, usize)> = Vec::new();
    for index in indices {
        let key = key(index);
        if least.len() < count || key < least[count - 1].0 {
            least.insert(least.partition_point(|other| other.0 <= key), (key, index));
            least.truncate(count);
        }
    }
    least.into_iter().map(|(_, index)| index).collect()
}
