//! Where searches begin.

use std::f64::consts::TAU;

use rand::Rng;
use rand::seq::SliceRandom;

use super::draw::stratified;
use super::hops::{Hop, central};
use super::optimum::Fit;
use super::projection::Projection;
use super::start_kind::StartKind;
use crate::infer::likelihood::{Pivot, Pivots, Problem, Role, zeros};
use crate::numeric::{distinct, min_max, quantile, replaced, sorted};
use crate::optimise::{Coordinate, Objective};
use crate::work::{Cancel, Random, Seed, options, rule};

options! {
    /// How many points are looked at for one start.
    StartOptions {
        /// Draws of which a screened start is the best. It starts nearer the data, but favours plateaus.
        screened: usize = 8,
        /// Draws for each missing start value, in the first start.
        first: usize = 24,
        /// Draws before a start is given up as undefined.
        most_draws: usize = 30,
        /// Places at which a location is tried, and a step, which no gradient will move afterwards.
        places: [usize; 2] = [48, 1000],
        /// Frequencies for each further cycle in the record. A peak of the likelihood is about one cycle wide.
        per_cycle: f64 = 3.0,
        /// Rows times points, beyond which a scan leaves out the highest frequencies or thins out its places.
        budget: usize = 20_000_000,
    }
}
const OPTIONS: StartOptions = StartOptions::DEFAULT;

/// Draws points for one problem, on the scale of the search.
///
/// Parameters in which the mean is linear are solved for. One that the graph shows to be a frequency, or a place among
/// the data, is scanned over its whole range. The rest are drawn, over their bounds or their likely magnitudes.
pub struct Starts<'a> {
    problem: &'a Problem,
    /// The coordinates that move and are not solved for.
    drawn: Vec<usize>,
    pub projection: Projection,
    pivots: Pivots<'a>,
}

/// The least and the greatest value of a frequency that the rows can tell apart; `None` for any other free parameter.
pub fn frequency_range(fit: &Fit, i: usize, cancel: &Cancel) -> Option<[f64; 2]> {
    let mut starts = Starts::new(&fit.problem, &fit.problem.coordinates, cancel);
    let pivot = starts.pivots.of(i).filter(|pivot| pivot.role == Role::Frequency)?;
    let values = [0.01, 0.99].into_iter().flat_map(|offset| starts.values(&fit.position(), pivot, offset));
    Some(min_max(values)).filter(|[least, most]| least < most)
}

impl<'a> Starts<'a> {
    pub fn new(problem: &'a Problem, coordinates: &[Coordinate], cancel: &Cancel) -> Self {
        let projection = Projection::new(problem, coordinates);
        let drawn = (0..coordinates.len()).filter(|&i| coordinates[i].moves && !projection.solves(i)).collect();
        Starts { problem, drawn, projection, pivots: problem.pivots(cancel) }
    }

    /// Some parameter has a narrow basin that only a scan finds.
    pub fn scans(&self) -> bool {
        self.pivots.all.iter().any(|pivot| pivot.role != Role::Phase)
    }

    /// The user's values, with the missing ones chosen to suit the data.
    pub fn first(&mut self, objective: &mut dyn Objective, random: &mut Random) -> Vec<f64> {
        let problem = self.problem;
        let missing = Vec::from_iter(self.drawn.iter().copied().filter(|&i| problem.start[i].is_nan()));
        let draw = |starts: &mut Self, k: usize, random: &mut Random| {
            let mut x = problem.plain_start();
            missing.iter().filter(|_| k > 0).for_each(|&i| x[i] = problem.anywhere(i, random.random(), random));
            starts.place(&mut x, &missing, random);
            x
        };
        let (_, mut x) = self.best_of(1 + OPTIONS.first * missing.len().min(4), objective, random, draw);
        self.scan_all(objective, &mut x, &missing, random);
        x
    }

    /// A start after the first. Hops leave from the `leaders`.
    pub fn numbered(
        &mut self,
        (number, kind): (usize, StartKind),
        leaders: &[Vec<f64>],
        objective: &mut dyn Objective,
        seed: Seed,
    ) -> Vec<f64> {
        let (problem, drawn, random) = (self.problem, self.drawn.clone(), &mut seed.numbered(number).random());
        if let StartKind::Hop(hop) = kind {
            let mut x = hop.start(leaders, problem, &drawn, objective, random);
            self.projection.apply(objective, &mut x);
            if hop != Hop::Sloppy {
                self.scan_all(objective, &mut x, &drawn, random);
            }
            return x;
        }
        let draw = |starts: &mut Self, k: usize, random: &mut Random| {
            let (mut x, mut changed) = (problem.plain_start(), Vec::new());
            for &i in &drawn {
                let share =
                    if k == 0 { stratified(number, seed.named("strata").numbered(i), random) } else { random.random() };
                let is_near = kind == StartKind::Near && k < OPTIONS.screened && !problem.start[i].is_nan();
                let share = if kind == StartKind::Central { central(share, random) } else { share };
                x[i] = if is_near { problem.near_start(i, share) } else { problem.anywhere(i, share, random) };
                changed.extend((!is_near).then_some(i));
            }
            starts.place(&mut x, &changed, random);
            x
        };
        let is_screened = kind == StartKind::Screened && rule("screened-start");
        let draws = if is_screened { OPTIONS.screened } else { 1 };
        let (mut cost, mut x) = self.best_of(draws, objective, random, draw);
        for k in draws..OPTIONS.most_draws {
            if cost.is_finite() {
                break;
            }
            x = draw(self, k, random);
            cost = self.projection.apply(objective, &mut x);
        }
        self.scan_all(objective, &mut x, &drawn, random);
        x
    }

    /// The point at these shares of the range of each drawn coordinate, which is that of its role if it has one.
    pub fn at_shares(&mut self, shares: &[f64], random: &mut Random) -> Vec<f64> {
        let mut x = self.problem.plain_start();
        self.drawn.iter().for_each(|&i| x[i] = self.problem.anywhere(i, shares[i], random));
        for pivot in self.pivots.all.clone() {
            let place = shares[pivot.index] * self.values(&x, pivot, 0.5).len() as f64;
            x[pivot.index] =
                self.values(&x, pivot, place.fract()).get(place as usize).copied().unwrap_or(x[pivot.index]);
        }
        x
    }

    /// How many values a scan tries for a coordinate; `None` if it has no role.
    pub fn resolution(&mut self, i: usize, x: &[f64]) -> Option<usize> {
        self.pivots.of(i).map(|pivot| self.values(x, pivot, 0.5).len())
    }

    fn best_of(
        &mut self,
        draws: usize,
        objective: &mut dyn Objective,
        random: &mut Random,
        draw: impl Fn(&mut Self, usize, &mut Random) -> Vec<f64>,
    ) -> (f64, Vec<f64>) {
        let tried = (0..draws).map(|k| {
            let mut x = draw(self, k, random);
            (self.projection.apply(objective, &mut x), x)
        });
        tried.reduce(|best, other| if other.0 < best.0 { other } else { best }).unwrap_or_default()
    }

    /// Gives those of some parameters that have a role a random one of its values.
    fn place(&mut self, x: &mut [f64], among: &[usize], random: &mut Random) {
        for pivot in self.pivots.all.clone().into_iter().filter(|pivot| among.contains(&pivot.index)) {
            let values = self.values(x, pivot, random.random());
            if !values.is_empty() {
                x[pivot.index] = values[random.random_range(0..values.len())];
            }
        }
    }

    /// Scans those of some parameters that have a role, each once, and a frequency together with its phase.
    fn scan_all(&mut self, objective: &mut dyn Objective, x: &mut Vec<f64>, among: &[usize], random: &mut Random) {
        let mut pivots = Vec::from_iter(self.pivots.all.iter().copied().filter(|pivot| among.contains(&pivot.index)));
        // The first of two peaks or rhythms to be scanned takes the stronger feature, whether it suits it or not.
        pivots.shuffle(random);
        pivots.sort_by_cached_key(|pivot| pivot.role);
        let mut cost = f64::INFINITY;
        for &pivot in pivots.iter().filter(|_| rule("scan-by-role")) {
            let is_its_phase =
                |other: &&Pivot| pivot.role == Role::Frequency && other.role == Role::Phase && pivot.node == other.node;
            let phase = pivots.iter().find(is_its_phase).copied();
            let values = [vec![x[pivot.index]], self.values(x, pivot, random.random())].concat();
            self.scan(objective, x, &mut cost, pivot.index, &values, phase.map(|phase| (phase, &mut *random)));
        }
    }

    /// Moves the coordinate `i` to the best of some values, if that lowers the cost.
    fn scan(
        &mut self,
        objective: &mut dyn Objective,
        best: &mut Vec<f64>,
        lowest: &mut f64,
        i: usize,
        values: &[f64],
        mut phase: Option<(Pivot, &mut Random)>,
    ) {
        let base = best.clone();
        for &value in values {
            let x = replaced(&base, i, value);
            let (j, phases) = phase
                .as_mut()
                .map_or((i, vec![value]), |(pivot, random)| (pivot.index, self.values(&x, *pivot, random.random())));
            for phase in phases {
                let mut x = replaced(&x, j, phase);
                let cost = self.projection.apply(objective, &mut x);
                if cost < *lowest {
                    (*lowest, *best) = (cost, x);
                }
            }
        }
    }

    /// The values that a parameter's role calls for, with the others at `x`, from an offset between 0 and 1.
    fn values(&mut self, x: &[f64], pivot @ Pivot { index: i, role, .. }: Pivot, offset: f64) -> Vec<f64> {
        let problem = self.problem;
        let (own, rows, most) =
            (problem.own(i, x[i]), self.pivots.read(x, pivot), (OPTIONS.budget / problem.n).max(16));
        let values: Vec<f64> = match (role, rows.first()) {
            (_, None) => Vec::new(),
            (Role::Phase, Some(&[_, slope])) => {
                // The three thirds of the period that starts at the lower bound, or is centred on zero.
                let (period, c) = (TAU / slope.abs(), &problem.coordinates[i]);
                let first = if c.log { 0.0 } else { (-0.5 * period).min(c.upper - period).max(c.lower) };
                (0..3).map(|k| first + period * (f64::from(k) + offset) / 3.0).collect()
            }
            (Role::Frequency, _) => self.frequencies(i, own, &rows, offset, most),
            (Role::Step | Role::Location, _) => {
                // Between the values at which the pivot is zero at one row and at the next.
                let zeros = zeros(own, &rows);
                let (gaps, is_step) = (zeros.len().saturating_sub(1), role == Role::Step);
                let count =
                    if is_step { gaps.min(OPTIONS.places[1]) } else { (2 * gaps).min(OPTIONS.places[0]) }.min(most);
                let at = |k: usize| {
                    (k as f64 + if is_step && count == gaps { 0.5 } else { offset }) * gaps as f64 / count as f64
                };
                (0..count).map(|k| quantile(&zeros, at(k) / gaps as f64)).collect()
            }
        };
        let c = &problem.coordinates[i];
        let searched = values.into_iter().map(|value| if c.log { value.ln() } else { value });
        searched.filter(|&x| x.is_finite() && c.clamp(x) == x).collect()
    }

    /// From a fraction of a cycle in the whole record up to the sampling limit, or to the bounds, the slowest first.
    fn frequencies(&self, i: usize, own: f64, rows: &[[f64; 2]], offset: f64, most: usize) -> Vec<f64> {
        let [first, last] = [1.0, -1.0]
            .map(|side| rows.iter().min_by(|a, b| (side * a[0]).total_cmp(&(side * b[0]))).unwrap_or(&[0.0; 2]));
        // The cycles in the record are proportional to this power of the parameter: 1 for a rate, and -1 for a period.
        let (cycles, power) = ((last[0] - first[0]) / TAU, own * (last[1] - first[1]) / (last[0] - first[0]));
        let angles = distinct(rows.iter().map(|row| row[0]));
        let gaps = sorted(angles.windows(2).map(|pair| pair[1] - pair[0]));
        let parameter = self.problem.parameter(i);
        let allowed =
            sorted([parameter.lower.max(0.0), parameter.upper].map(|bound| cycles * (bound / own.abs()).powf(power)));
        let nyquist = cycles * 0.5 * TAU / quantile(&gaps, 0.5);
        let highest = if allowed[1] < 20.0 * nyquist || allowed[0] >= nyquist { allowed[1] } else { nyquist };
        let wanted = (0..most)
            .map(|k| allowed[0] + (k as f64 + offset) / OPTIONS.per_cycle)
            .take_while(|&wanted| wanted < highest);
        wanted.map(|wanted| own.abs() * (wanted / cycles).powf(power.recip())).collect()
    }
}
