//! The integrand of one unit around its mode, and Laplace's approximation to its integral. At each point, the units
//! within it are integrated out.

use nalgebra::{DMatrix, DVector};

use super::mode::{Expansion, Tree, unless_undefined};
use super::rules::simplex_corner;
use super::sums::{Integral, IntegralError, Node, NodeSums};
use crate::model::Family;
use crate::optimise::Defined;
use crate::work::Seed;

/// The integrand is taken for a normal density if its logarithm is that of one to within the first of these, at the
/// second in conditional standard deviations all around.
const NORMAL: [f64; 2] = [1e-7, 3.5];
/// The size of the simplex over which differences give the gradient of Laplace's approximation, in the same units.
const SIMPLEX: f64 = 0.2;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Value,
    Gradient,
    /// The conditional moments of the effects.
    Moments,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Laplace,
    /// As far as the gradient needs.
    Coarse,
    Full,
}

#[derive(Debug, Clone, Copy)]
pub struct Request {
    pub wanted: Wanted,
    pub depth: Depth,
    /// The units whose errors add up with this one's.
    pub peers: usize,
    pub seed: Seed,
}

/// The normal approximation at a mode of one unit's scores.
#[derive(Debug, Clone)]
pub struct Peak {
    /// Of the unit, and then of all within it.
    pub scores: Vec<DVector<f64>>,
    pub expansion: Expansion,
    /// `F`, where the curvature is `F F'`.
    pub factor: DMatrix<f64>,
}

impl Peak {
    /// Laplace's approximation to minus the log integral.
    pub fn cost(&self) -> f64 {
        self.expansion.cost + self.expansion.half_log_det
    }

    /// Minus the logarithm of the integrand at the mode, by the same approximation for the units within.
    pub fn height(&self) -> f64 {
        self.cost() - self.factor.diagonal().map(f64::ln).sum()
    }

    /// From the mode to some scores, in standard deviations.
    pub fn distance(&self, scores: &DVector<f64>) -> DVector<f64> {
        self.factor.tr_mul(&(scores - &self.scores[0]))
    }
}

impl Tree<'_> {
    /// Searches from the present scores.
    pub fn peak(&mut self, unit: usize, width: usize) -> Defined<Peak> {
        let expansion = self.find_mode(unit, width)?;
        Ok(Peak { scores: self.scores(unit), expansion, factor: self.states[unit].factor.clone() })
    }

    pub fn expand_at(&mut self, unit: usize, peak: &Peak, width: usize) -> Defined<Expansion> {
        self.restore(unit, &peak.scores);
        self.expand(unit, width)
    }

    pub fn blank_node(&self, unit: usize, wanted: Wanted) -> Node {
        let n = self.states[unit].scores.len();
        let effects: usize = self.states[self.span(unit)].iter().map(|state| state.scores.len()).sum();
        let gradient = vec![0.0; if wanted == Wanted::Gradient { self.width(1) } else { 0 }];
        let moments = vec![0.0; if wanted == Wanted::Moments { 3 * effects } else { 0 }];
        Node { cost: 0.0, gradient, offset: vec![0.0; n], pull: vec![0.0; n], moments, error: IntegralError::default() }
    }

    /// Fills a node, whose `offset` comes in standard deviations. Says whether the integrals within it are exact.
    pub fn visit(&mut self, unit: usize, peak: &Peak, request: Request, node: &mut Node) -> Defined<bool> {
        let n = node.offset.len();
        for i in (0..n).rev() {
            let later: f64 = (i + 1..n).map(|j| peak.factor[(j, i)] * node.offset[j]).sum();
            node.offset[i] = (node.offset[i] - later) / peak.factor[(i, i)];
            node.pull[i] = peak.scores[0][i] + node.offset[i];
        }
        self.states[unit].set_scores(&node.pull);
        self.enter(unit);
        let (subject, state) = (self.subject, &mut self.states[unit]);
        let effects = &self.population.tiers[subject.units[unit].member.tier].effects;
        for (k, (moments, &effect)) in node.moments.chunks_mut(3).zip(effects).enumerate() {
            let [value, _] = self.problem.study.model.effects[effect].own(state.effects[k]);
            moments.copy_from_slice(&[value, value * value, state.scores[k]]);
        }
        (node.cost, node.error) = (0.5 * state.scores.norm_squared(), IntegralError::default());
        if let Some(rows) = &mut state.rows {
            node.cost += rows.evaluate(&self.path, &mut node.gradient, None)?;
            return Ok(true);
        }
        node.gradient.fill(0.0);
        self.restore(unit + 1, &peak.scores[1..]);
        let (mut is_exact, mut filled, peers) = (true, 3 * n, request.peers * subject.children(unit).count());
        for child in subject.children(unit) {
            let request = Request { peers, seed: request.seed.numbered(child), ..request };
            let integral = self.inner_integral(child, request)?;
            node.cost += integral.cost;
            node.error.add(1.0, integral.error);
            crate::numeric::add_scaled(&mut node.gradient, 1.0, &integral.gradient);
            node.moments.iter_mut().skip(filled).zip(&integral.moments).for_each(|(own, moment)| *own = *moment);
            (is_exact, filled) = (is_exact && integral.is_exact, filled + integral.moments.len());
        }
        Ok(is_exact)
    }

    /// Over a unit within a subject, given the effects above it.
    fn inner_integral(&mut self, unit: usize, request: Request) -> Defined<Integral> {
        let width = self.width(usize::from(request.wanted == Wanted::Gradient));
        let peak = self.peak(unit, width)?;
        if let Some(integral) = self.by_laplace(unit, &peak, request)? {
            return Ok(integral);
        }
        let mut peaks = vec![peak];
        if self.states[unit].is_rugged {
            self.scan(unit, &mut peaks, width)?;
            self.expand_at(unit, &peaks[0], width)?;
        }
        self.by_quadrature(unit, &peaks, request)
    }

    /// Whether the integrand is a normal density, as it is where the effects enter linearly under normal noise.
    fn is_normal(&mut self, unit: usize, peak: &Peak, request: Request) -> Defined<bool> {
        let ([tolerance, distance], mut node) = (NORMAL, self.blank_node(unit, Wanted::Value));
        let (n, request) = (node.offset.len(), Request { wanted: Wanted::Value, depth: Depth::Laplace, ..request });
        let expected = peak.height() + 0.5 * distance * distance;
        for probe in 0..2 * (n + 1) {
            let sign = if probe <= n { 1.0 } else { -1.0 };
            simplex_corner(probe % (n + 1), sign * distance / (n as f64).sqrt(), &mut node.offset);
            match unless_undefined(self.visit(unit, peak, request, &mut node))? {
                Some(_) if (node.cost - expected).abs() < tolerance + 1e-13 * expected.abs() => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    /// Laplace's approximation, if that is asked for or exact. The unit must be expanded at its `peak`.
    ///
    /// Its gradient is the mean of the ordinary one under the normal approximation, to second order: from the mode,
    /// and the corners of a small simplex around it.
    pub fn by_laplace(&mut self, unit: usize, peak: &Peak, request: Request) -> Defined<Option<Integral>> {
        let is_exact = request.depth != Depth::Laplace;
        let effects = &self.problem.study.model.effects;
        let has_curved_moments =
            request.wanted == Wanted::Moments && effects.iter().any(|e| e.family != Family::Normal);
        if is_exact && (has_curved_moments || !self.is_normal(unit, peak, request)?) {
            return Ok(None);
        }
        let mut integral = Integral { cost: peak.cost(), is_exact, ..Integral::default() };
        let mut node = self.blank_node(unit, request.wanted);
        let (mut sums, n, size) = (NodeSums::new(&node), node.offset.len(), SIMPLEX);
        let (at, is_leaf) = (self.states[unit].offset, self.states[unit].rows.is_some());
        if is_leaf && request.wanted == Wanted::Value {
            return Ok(Some(integral));
        } else if is_leaf && request.wanted == Wanted::Gradient {
            node.gradient.copy_from_slice(self.states[unit].gradient.as_slice());
            node.pull.copy_from_slice(peak.scores[0].as_slice());
        } else if !self.visit(unit, peak, request, &mut node)? && is_exact {
            return Ok(None);
        }
        sums.add(1.0 - size.powi(-2), &node, at);
        for corner in (0..=n).filter(|_| request.wanted != Wanted::Value) {
            simplex_corner(corner, size, &mut node.offset);
            self.visit(unit, peak, request, &mut node)?;
            sums.add(size.powi(-2) / (n + 1) as f64, &node, at);
        }
        if request.wanted == Wanted::Gradient {
            integral.gradient = sums.gradient(&self.states[unit], &peak.scores[0], self.width(0));
        }
        Ok(Some(Integral { moments: sums.moments(), ..integral }))
    }
}
