//! Sorts the terms of a rate into what flows and what does not.

use super::symbols::Expr;
use crate::model::{Binary, Node, Reads, Unary};
use crate::solve::shape::GaussLegendre;

/// Definitions that each use the one before twice have more terms than could ever be listed.
const MOST_TERMS: usize = 20_000;

/// The term `weight * (d(flux) + speed * d(field))` along an axis. The weight is 1 unless it varies, as `1 / r` does.
#[derive(Clone, Copy)]
pub struct Transport<'s> {
    pub axis: usize,
    pub weight: Expr<'s>,
    pub flux: Expr<'s>,
    /// A function of the field alone, and so the derivative of a further flux, which is its integral.
    pub speed: Expr<'s>,
}

impl<'s> Transport<'s> {
    pub fn of_flux(axis: usize, weight: Expr<'s>, flux: Expr<'s>) -> Transport<'s> {
        Transport { axis, weight, flux, speed: flux.symbols.number(0.0) }
    }

    /// The integral of the speed from a field of zero. The points crowd towards zero, where a root is not smooth.
    pub fn flux_of_speed(self, field: Expr<'s>) -> Expr<'s> {
        let term = |(at, weight): (f64, f64)| self.speed.replace(field, field * (at * at)) * (2.0 * at * weight);
        GaussLegendre::new(8).over(0.0, 1.0).fold(field.symbols.number(0.0), |sum, point| sum + term(point)) * field
    }
}

/// A rate is the sum of these.
pub struct Terms<'s> {
    /// Without gradients.
    pub reaction: Expr<'s>,
    pub transport: Vec<Transport<'s>>,
    /// With gradients, but not the derivative of a flux: `v(x) * dx(u)`.
    pub rest: Expr<'s>,
}

impl<'s> Terms<'s> {
    pub fn of(rate: Expr<'s>, field: usize) -> Terms<'s> {
        let symbols = rate.symbols;
        let [zero, one] = [0.0, 1.0].map(|value| symbols.number(value));
        let mut terms = Terms { reaction: zero, transport: Vec::new(), rest: zero };
        let is_plain = |id| !symbols.graph().reads(id).any(Reads::GRADIENT) || !symbols.of(id).has_gradient();
        let mut derivatives = Vec::new();
        // Each with two factors: one that is the same everywhere, and one that varies.
        let (mut pending, mut visits) = (vec![(rate, one, one)], 0);
        while let Some((term, scale, weight)) = pending.pop() {
            visits += 1;
            let times = |id, factor: Expr<'s>| match factor.varies() {
                true => (symbols.of(id), scale, weight * factor),
                false => (symbols.of(id), scale * factor, weight),
            };
            match term.node() {
                _ if is_plain(term.id) => terms.reaction = terms.reaction + scale * weight * term,
                _ if visits > MOST_TERMS => terms.rest = terms.rest + scale * weight * term,
                Node::Gradient(axis, of) => derivatives.push((axis, symbols.of(of), scale, weight)),
                Node::Unary(Unary::Negate, a) => pending.push(times(a, -one)),
                Node::Binary(Binary::Add, a, b) => pending.extend([times(b, one), times(a, one)]),
                Node::Binary(Binary::Subtract, a, b) => pending.extend([times(b, -one), times(a, one)]),
                Node::Binary(Binary::Multiply, a, b) if is_plain(a) => pending.push(times(b, symbols.of(a))),
                Node::Binary(Binary::Multiply, a, b) if is_plain(b) => pending.push(times(a, symbols.of(b))),
                Node::Binary(Binary::Divide, a, b) if is_plain(b) => pending.push(times(a, one / symbols.of(b))),
                Node::If(test, a, b) if is_plain(test) => {
                    let test = symbols.of(test);
                    pending.extend([times(b, test.choose(zero, one)), times(a, test.choose(one, zero))]);
                }
                _ => terms.rest = terms.rest + scale * weight * term,
            }
        }
        let is_flux = |of: Expr, weight: Expr| {
            let is_carried = || of.as_field().is_none() && of.fields().contains(&field) && weight.fields().is_empty();
            !of.fields().is_empty() && (weight.is(1.0) || of.has_gradient() || is_carried())
        };
        // Fluxes go first, so that a drift with the same weight as one of them can join it.
        derivatives.sort_by_cached_key(|&(_, of, _, weight)| !is_flux(of, weight));
        let own = symbols.field(field);
        let is_own = |of: Expr| {
            of.has_part(own)
                && of.parts().iter().all(|part| part.id == own.id || matches!(part.node(), Node::Integral { .. }))
        };
        let carried: Vec<_> =
            derivatives.extract_if(.., |&mut (_, of, _, weight)| is_own(of) && is_own(weight)).collect();
        for (axis, of, scale, weight) in carried {
            let speed = scale * weight * of.by(own);
            match terms.transport.iter_mut().find(|known| known.axis == axis) {
                Some(known) => known.speed = known.speed + speed,
                None => terms.transport.push(Transport { axis, weight: one, flux: zero, speed }),
            }
        }
        for (axis, of, scale, weight) in derivatives {
            match terms.transport.iter_mut().find(|known| (known.axis, known.weight.id) == (axis, weight.id)) {
                Some(known) if !of.fields().is_empty() => known.flux = known.flux + scale * of,
                None if is_flux(of, weight) => terms.transport.push(Transport::of_flux(axis, weight, scale * of)),
                _ => terms.rest = terms.rest + scale * weight * of.gradient(axis),
            }
        }
        terms
    }

    /// The field's diffusion coefficient along an axis.
    pub fn diffusion(&self, field: Expr<'s>, axis: usize) -> Expr<'s> {
        let own = self.transport.iter().filter(|each| each.axis == axis);
        own.fold(field.symbols.number(0.0), |sum, each| sum + each.weight * diffusion(each.flux, field, axis))
    }

    /// Whether there is a derivative of third or higher order.
    pub fn is_of_high_order(&self) -> bool {
        let mut parts = self.transport.iter().flat_map(|each| each.flux.parts());
        parts.any(|part| part.as_gradient().is_some_and(|(_, of)| of.has_gradient()))
    }
}

/// How a flux grows with the field's gradient along an axis.
pub fn diffusion<'s>(flux: Expr<'s>, field: Expr<'s>, axis: usize) -> Expr<'s> {
    flux.parts().into_iter().fold(flux.symbols.number(0.0), |sum, part| match part.as_gradient() {
        Some((own, of)) if own == axis => sum + flux.by(part) * of.by(field),
        _ => sum,
    })
}

/// How a flux grows with the field where that is level. A positive drift carries it down the axis.
pub fn drift<'s>(flux: Expr<'s>, field: Expr<'s>) -> Expr<'s> {
    let zero = flux.symbols.number(0.0);
    let level = flux.map_parts(|part| match part.as_gradient() {
        Some((_, of)) if of.has_part(field) && of.has_gradient() => zero,
        Some((axis, of)) if of.has_part(field) => of.slope(axis).replace(field.gradient(axis), zero),
        _ => part,
    });
    level.by(field)
}
