//! The combinations that hold at all parameter values, and not only at the estimate.

use super::change::Subject;
use crate::infer::identify::algebra::Span;
use crate::infer::identify::cases::Setting;
use crate::infer::identify::combine::{Combination, combinations};
use crate::infer::identify::{exact, numerical};
use crate::work::{Result, Work};

pub struct Structure {
    /// Of the fit's rows, at parameter values in general.
    pub rank: usize,
    pub combinations: Vec<Combination>,
}

impl Structure {
    /// `informed` is the rank at the estimate.
    pub fn find(setting: &Setting, subject: &mut Subject, informed: usize, work: &Work) -> Result<Structure> {
        let mut found = Structure { rank: subject.estimate.len(), combinations: subject.own() };
        if found.rank == informed {
            return Ok(found);
        }
        let cases = &mut subject.cases;
        let exact = exact::evidence(setting, cases, work)?;
        let is_rational = exact.is_some();
        if let Some((_, mut evidence)) = exact {
            found =
                Structure { rank: evidence.rank(), combinations: combinations(cases, &mut evidence, &work.cancel)? };
        }
        if found.rank <= informed {
            return Ok(found);
        }
        // The rows may tell less than ideal data would. If they show no gap, ideal data still may.
        let mut finding = numerical::as_measured(setting, cases, &subject.fit.best().values, &work.part(0)).ok();
        if !is_rational && finding.as_ref().is_none_or(|finding| !finding.is_clear) {
            finding = numerical::ideally(setting, cases, &work.part(1)).ok();
        }
        work.cancel.check()?;
        let is_news = |rank: usize| (informed..found.rank).contains(&rank);
        if let Some(mut evidence) =
            finding.filter(|own| own.is_clear && is_news(own.evidence.rank())).map(|own| own.evidence)
        {
            found =
                Structure { rank: evidence.rank(), combinations: combinations(cases, &mut evidence, &work.cancel)? };
        }
        Ok(found)
    }

    /// Whether every informed direction has a formula.
    pub fn is_complete(&self) -> bool {
        self.combinations.len() == self.rank
    }

    /// Whether the others are functions of these combinations, judging by gradients away from the estimate.
    pub fn spans(&self, subject: &mut Subject, others: &[Combination]) -> bool {
        let point = subject.generic.clone();
        let mut span = Span::new(point.len(), 1e-5);
        self.combinations.iter().for_each(|own| drop(span.add(subject.gradient(own.node, &point))));
        others.iter().all(|other| span.reduce(subject.gradient(other.node, &point)).1)
    }
}
