//! Finds simple expressions that no flat direction moves: from the model's own parts, and from sums and products
//! of those whose changes cancel.

mod null_space;
mod parts;
mod relations;

use indexmap::IndexSet;

pub use null_space::{NullSpace, NullSpaces};
pub use parts::derived;

use super::algebra::{Echelon, Scalar, complexity, mentioned};
use super::cases::Cases;
use crate::model::NodeId;
use crate::work::{Cancel, Result};
use relations::Form;

/// Each order of the parameters gives other relations, and the simplest are kept.
const ORDERS: usize = 12;

/// Expressions in the graph of [`Cases::model`].
#[derive(Clone)]
pub struct Combination {
    pub node: NodeId,
    /// Of the parameter or the derived quantity that it is.
    pub name: Option<String>,
}

struct Finder<'a, S> {
    cases: &'a mut Cases,
    null_spaces: &'a mut NullSpaces<S>,
    derived: Vec<parts::Derived>,
    tried: IndexSet<NodeId>,
    invariant: Vec<NodeId>,
}

/// Independent combinations, the simplest that there are. They are fewer than the rank if some have no formula
/// that the search comes upon.
pub fn combinations<S: Scalar>(
    cases: &mut Cases,
    null_spaces: &mut NullSpaces<S>,
    cancel: &Cancel,
) -> Result<Vec<Combination>> {
    let (parameters, derived) = (cases.parameters(), parts::derived(cases));
    let mut finder = Finder { cases, null_spaces, derived, tried: IndexSet::new(), invariant: Vec::new() };
    finder.test(&parameters);
    if finder.chosen().len() < finder.null_spaces.rank() {
        finder.search(&parameters, cancel)?;
    }
    let mut chosen = finder.chosen();
    let model = &finder.cases.model;
    chosen.sort_by_cached_key(|&node| mentioned(&model.graph, node));
    let name = |node| match finder.derived.iter().find(|derived| derived.node == node) {
        _ if parameters.contains(&node) => Some(model.show(node)),
        derived => derived.map(|derived| derived.name.clone()),
    };
    Ok(chosen.into_iter().map(|node| Combination { node, name: name(node) }).collect())
}

impl<S: Scalar> Finder<'_, S> {
    fn search(&mut self, parameters: &[NodeId], cancel: &Cancel) -> Result<()> {
        let mut parts = parts::of_model(self.cases);
        self.test(&self.derived.iter().map(|derived| derived.node).collect::<Vec<_>>());
        self.test(&parts);
        let moved: Vec<NodeId> = parameters.iter().copied().filter(|node| !self.invariant.contains(node)).collect();
        parts.extend(parts::powers(self.cases, &moved));
        for form in [Form::Product, Form::Sum] {
            let atoms = form.atoms(&self.cases.model.graph, &parts);
            for first in (0..moved.len()).step_by(moved.len().div_ceil(ORDERS).max(1)) {
                cancel.check()?;
                self.relate(form, &[&moved[first..], &moved[..first]].concat(), &atoms);
            }
            self.relate(form, &[&moved[..], &atoms].concat(), &[]);
        }
        let (chosen, graph) = (self.chosen(), &self.cases.model.graph);
        if chosen.len() == self.null_spaces.rank() && chosen.iter().all(|&node| complexity(graph, node).0 <= 3) {
            return Ok(());
        }
        let parts = [parts, parts::pairs(&mut self.cases.model.graph, parameters, &moved)].concat();
        for form in [Form::Product, Form::Sum] {
            let atoms = form.atoms(&self.cases.model.graph, &parts);
            self.relate(form, &[&moved[..], &atoms].concat(), &[]);
            for (index, &atom) in atoms.iter().enumerate() {
                cancel.check()?;
                self.relate(form, &[&[atom], &moved[..]].concat(), &atoms[index + 1..]);
            }
        }
        if self.chosen().len() < self.null_spaces.rank() {
            let measured = parts::measured(self.cases);
            self.test(&measured);
        }
        Ok(())
    }

    fn relate(&mut self, form: Form, basis: &[NodeId], others: &[NodeId]) {
        let found = form.relations(&mut self.cases.model.graph, self.null_spaces, basis, others);
        self.test(&found);
    }

    fn test(&mut self, candidates: &[NodeId]) {
        for &candidate in candidates {
            if self.tried.insert(candidate) && self.null_spaces.is_invariant(&mut self.cases.model.graph, candidate) {
                let tidied = parts::tidied(&mut self.cases.model.graph, candidate);
                let is_new =
                    self.tried.insert(tidied) && self.null_spaces.is_invariant(&mut self.cases.model.graph, tidied);
                self.invariant.extend([candidate].into_iter().chain(is_new.then_some(tidied)));
            }
        }
    }

    /// Parameters come first, then the plain derived quantities in which the model is written, then the sparsest.
    fn chosen(&mut self) -> Vec<NodeId> {
        let (graph, derived) = (&mut self.cases.model.graph, &self.derived);
        self.invariant.sort_by_cached_key(|&node| {
            let ((mentions, operations), own) = (complexity(graph, node), derived.iter().find(|own| own.node == node));
            let is_idiom = own.is_some_and(|own| own.is_used) && mentions == mentioned(graph, node).len();
            (operations > 0, !is_idiom, mentions, operations, own.is_none())
        });
        let (mut span, rank) = (Echelon::new(self.cases.unknown.len(), 1e-9), self.null_spaces.rank());
        let adds = |&node: &NodeId| {
            self.null_spaces.gradient(graph, node).is_some_and(|gradient| span.add(gradient).is_none())
        };
        self.invariant.iter().copied().filter(adds).take(rank).collect()
    }
}
