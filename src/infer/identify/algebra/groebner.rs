//! Gröbner bases modulo the prime, by Buchberger's algorithm with both of his criteria (Cox, Little and
//! O'Shea, Ideals, Varieties, and Algorithms, chapter 2).

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;

use super::{Echelon, Residue, Scalar};
use crate::work::{Cancel, Result};

pub const MOST_VARIABLES: usize = 48;
/// Operations on terms. The worst case is doubly exponential, so the search must be able to give up.
const BUDGET: usize = 20_000_000;
const HIGHEST_DEGREE: u8 = 100;
const MOST_VALUES: usize = 120;

/// A monomial, in graded reverse lexicographic order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Monomial(u8, Reverse<[u8; MOST_VARIABLES]>);

impl Monomial {
    fn new(powers: [u8; MOST_VARIABLES]) -> Monomial {
        Monomial(powers.iter().fold(0, |sum, &power| sum.saturating_add(power)), Reverse(powers))
    }

    fn with(mut self, other: &Monomial, combine: impl Fn(u8, u8) -> u8) -> Monomial {
        self.1.0.iter_mut().zip(&other.1.0).for_each(|(a, &b)| *a = combine(*a, b));
        Monomial::new(self.1.0)
    }

    fn divides(&self, other: &Monomial) -> bool {
        self.0 <= other.0 && self.1.0.iter().zip(&other.1.0).all(|(a, b)| a <= b)
    }
}

type Terms = BTreeMap<Monomial, Residue>;

/// A basis of the ideal of some polynomial equations, by which division leaves a unique remainder.
#[derive(Default)]
pub struct GroebnerBasis {
    /// Each by its leading term, whose coefficient is 1, and the rest.
    basis: Vec<(Monomial, Terms)>,
    spent: usize,
    /// Otherwise the basis holds only some of the consequences.
    is_complete: bool,
}

fn add_multiple(terms: &mut Terms, other: &Terms, shift: &Monomial, times: Residue) {
    for (powers, &term) in other {
        let powers = powers.with(shift, u8::saturating_add);
        let sum = terms.remove(&powers).unwrap_or(Residue::ZERO) + times * term;
        if sum != Residue::ZERO {
            terms.insert(powers, sum);
        }
    }
}

impl GroebnerBasis {
    /// Each equation is a sum of terms that equals zero, and each term has a power of every variable.
    pub fn of(equations: &[Vec<([u8; MOST_VARIABLES], Residue)>], cancel: &Cancel) -> Result<GroebnerBasis> {
        let mut ideal = GroebnerBasis::default();
        let terms =
            |equation: &Vec<(_, Residue)>| equation.iter().map(|term| (Monomial::new(term.0), term.1)).collect();
        let mut given: Vec<Terms> = equations.iter().map(terms).collect();
        given.sort_by_cached_key(|terms| Reverse(terms.keys().next_back().copied()));
        let mut pairs: BTreeSet<(Monomial, usize, usize)> = BTreeSet::new();
        while ideal.spent < BUDGET {
            cancel.check()?;
            let next_given = given.last().map(|terms| terms.keys().next_back());
            let is_due = next_given.is_some_and(|lead| pairs.first().is_none_or(|pair| lead <= Some(&pair.0)));
            let terms = match given.pop_if(|_| is_due) {
                Some(terms) => terms,
                None => match pairs.pop_first() {
                    Some((common, ..)) if common.0 > HIGHEST_DEGREE => break,
                    Some(pair) => ideal.s_polynomial(pair, &pairs),
                    None => return Ok(GroebnerBasis { is_complete: true, ..ideal }),
                },
            };
            let mut rest = ideal.normal_form(terms);
            let Some((lead, term)) = rest.pop_last() else { continue };
            let Some(inverse) = term.inverse() else { continue };
            rest.values_mut().for_each(|term| *term = *term * inverse);
            for (index, (other, _)) in ideal.basis.iter().enumerate() {
                let is_coprime = lead.with(other, u8::min).0 == 0;
                pairs.extend((!is_coprime).then(|| (lead.with(other, u8::max), index, ideal.basis.len())));
            }
            ideal.basis.push((lead, rest));
        }
        Ok(ideal)
    }

    /// The S-polynomial of a pair, or nothing if two finished pairs make it needless.
    fn s_polynomial(&mut self, pair: (Monomial, usize, usize), pending: &BTreeSet<(Monomial, usize, usize)>) -> Terms {
        let (common, first, second) = pair;
        self.spent += self.basis.len();
        let lead = |index: usize| &self.basis[index].0;
        let is_done = |a: usize, b: usize| !pending.contains(&(lead(a).with(lead(b), u8::max), a.min(b), a.max(b)));
        let links = |k: usize| k != first && k != second && lead(k).divides(&common);
        let mut terms = Terms::new();
        if !(0..self.basis.len()).any(|k| links(k) && is_done(first, k) && is_done(second, k)) {
            for (index, sign) in [(first, Residue::ONE), (second, -Residue::ONE)] {
                add_multiple(&mut terms, &self.basis[index].1, &common.with(lead(index), u8::saturating_sub), sign);
            }
        }
        terms
    }

    fn normal_form(&mut self, mut terms: Terms) -> Terms {
        let mut rest = Terms::new();
        while let Some((powers, term)) = terms.pop_last() {
            let divisors = self.basis.iter().filter(|(lead, _)| lead.divides(&powers));
            self.spent += 1 + self.basis.len() / 8;
            match divisors.min_by_key(|(_, tail)| tail.len()).filter(|_| self.spent < 2 * BUDGET) {
                Some((lead, tail)) => {
                    add_multiple(&mut terms, tail, &powers.with(lead, u8::saturating_sub), -term);
                    self.spent += tail.len();
                }
                None => rest.extend([(powers, term)]),
            }
        }
        rest
    }

    /// How many values a variable takes among the solutions: the degree of its minimal polynomial.
    pub fn values_of(&mut self, variable: usize) -> Option<usize> {
        const ROOM: usize = 4 * MOST_VALUES;
        let shift = Monomial::new(std::array::from_fn(|index| u8::from(index == variable)));
        let mut power: Terms = [(Monomial::new([0; MOST_VARIABLES]), Residue::ONE)].into();
        let (mut seen, mut span) = (IndexSet::new(), Echelon::new(ROOM, 0.0));
        self.spent = 0;
        // An unfinished basis can prove that there is one value, but not that there are several.
        for degree in 0..=if self.is_complete { MOST_VALUES } else { 1 } {
            let mut vector = vec![Residue::ZERO; ROOM];
            for (powers, &term) in &power {
                *vector.get_mut(seen.insert_full(*powers).0)? = term;
            }
            if span.add(vector).is_some() {
                return Some(degree).filter(|_| degree > 0 && self.spent < BUDGET);
            }
            let mut next = Terms::new();
            add_multiple(&mut next, &power, &shift, Residue::ONE);
            power = self.normal_form(next);
        }
        None
    }
}
