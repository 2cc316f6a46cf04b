//! The subjects of a problem, each ready to be solved on its own.

use itertools::Itertools;

use super::hierarchy::{Hierarchy, Member, Tier};
use crate::infer::likelihood::serial::{Link, Timeline, links};
use crate::infer::likelihood::setup::declared_name;
use crate::model::{Model, Node, NodeId, Parameter, Slot, Variable};
use crate::solve::{Binding, Experiment, parameters};
use crate::table::{Column, Table};
use crate::work::{Result, listed};

/// What a study knows of its random effects, whichever rows are fitted.
pub struct RandomEffects {
    /// Of the [`law_readouts`].
    laws: Binding,
    keys: Vec<Column>,
    /// The noise is normal on some scale and independent, and effects move only its centre, and are scaled only by
    /// their spreads. The information of the linearised model is then close to the true one.
    pub is_gaussian: bool,
}

/// One level of a tier.
pub struct Unit {
    pub member: Member,
    /// The readouts of its tier's effects, at its first row.
    pub law: Experiment,
    /// Only in the last tier.
    pub leaf: Option<Leaf>,
}

/// The rows of a unit. Its values are the problem's, and then one for each effect.
pub struct Leaf {
    pub experiment: Experiment,
    /// For each observation; empty unless its noise is serial.
    pub links: Vec<Vec<Link>>,
}

pub struct Subject {
    /// The subject itself, and then depth first the levels within it.
    pub units: Vec<Unit>,
    /// The free parameters that reach it, by their indices among the free ones, ascending.
    pub parameters: Vec<usize>,
}

pub struct Population {
    pub tiers: Vec<Tier>,
    pub subjects: Vec<Subject>,
    /// For each effect, its place in the order of the tiers.
    pub places: Vec<usize>,
}

/// A readout for each effect: its location, and then its loadings.
pub fn law_readouts(model: &Model) -> Vec<Vec<NodeId>> {
    model.effects.iter().map(|effect| [&[effect.location], &effect.loadings[..]].concat()).collect()
}

/// Whether a node is the declared parameter of that name.
fn is_parameter(model: &Model, node: NodeId, name: &str) -> bool {
    let Node::Variable(Variable::Parameter(slot)) = model.graph.node(node) else { return false };
    matches!(model.slots[slot], Slot::Declared(index) if model.parameters[index].name == name)
}

/// The parameter slots that can move the centre of an observation.
fn behind_centres(model: &Model) -> Vec<Variable> {
    let centres = model.observations.iter().map(|observation| observation.arguments[0]);
    model.graph.variables(&Vec::from_iter(centres.chain(model.dynamics())))
}

impl RandomEffects {
    /// `bind` compiles readouts of the typical model for the table.
    pub fn new(
        [typical, conditional]: [&Model; 2],
        table: &Table,
        bind: impl FnOnce(&[Vec<NodeId>]) -> Result<Binding>,
    ) -> Result<Self> {
        let mut keys = Vec::new();
        for (effect, key) in typical.effects.iter().flat_map(|effect| effect.per.iter().map(move |key| (effect, key))) {
            keys.push(table.find(key).cloned().ok_or_else(|| {
                let missing = typical.fault(format!("the data have no column `{key}`"), &effect.span);
                missing.suggest(key, table.names()).hint(format!("the columns are {}", listed(table.names())))
            })?);
        }
        let ([of_typical, of_own], first) = ([typical, conditional].map(behind_centres), conditional.first_effect());
        let reads = |variables: &[Variable], slot: usize| variables.contains(&Variable::Parameter(slot));
        let is_normal = typical
            .observations
            .iter()
            .all(|observation| observation.family.is_gaussian() && observation.serial.is_none());
        let is_gaussian = is_normal
            && (first..conditional.parameters.len()).all(|slot| reads(&of_own, slot))
            && (0..first).all(|slot| reads(&of_typical, slot) || !reads(&of_own, slot));
        Ok(RandomEffects { laws: bind(&law_readouts(typical))?, keys, is_gaussian })
    }

    /// Whether a row has its levels, and all that their distributions read.
    pub fn is_complete(&self, row: usize) -> bool {
        let effects = self.laws.plan().model().effects.len();
        self.keys.iter().all(|key| !key.is_missing(row))
            && (0..effects).all(|effect| self.laws.is_complete(effect, row))
    }

    /// The effect whose spread is the declared parameter of that name, if there is one.
    pub fn spread_by(&self, name: &str) -> Option<usize> {
        let model = self.laws.plan().model();
        model.effects.iter().position(|effect| is_parameter(model, effect.spread, name))
    }

    /// Keeps a parameter that is a spread or a correlation to the values that those can have.
    pub fn bound(&self, parameter: &mut Parameter) {
        let (model, name) = (self.laws.plan().model(), declared_name(&parameter.name));
        if self.spread_by(name).is_some() {
            parameter.lower = parameter.lower.max(0.0);
        } else if model.correlations.iter().any(|correlation| is_parameter(model, correlation.value, name)) {
            (parameter.lower, parameter.upper) = (parameter.lower.max(-1.0), parameter.upper.min(1.0));
            parameter.start = parameter.start.or((parameter.lower < 0.0 && parameter.upper > 0.0).then_some(0.0));
        }
    }

    /// `conditional` has the observations' arguments in that form of the model. `index` has each parameter's place
    /// among the free ones, and `rows` those of each observation, which together are `used`.
    pub fn population(
        &self,
        (conditional, table, timelines): (&Binding, &Table, &[Option<Timeline>]),
        (declared, index): (&[Parameter], &[Option<usize>]),
        (rows, used): (&[Vec<usize>], &[usize]),
    ) -> Result<Population> {
        let (typical, model) = (self.laws.plan().model(), conditional.plan().model());
        let Hierarchy { tiers, subjects } = Hierarchy::new(typical, table, used)?;
        let (effects, mut all) = (model.effects.len(), declared.to_vec());
        let is_free = Vec::from_iter(index.iter().map(Option::is_some).chain(std::iter::repeat_n(true, effects)));
        let mut leaf = |own: &[usize]| -> Result<Leaf> {
            let named = parameters(model, table, &own[..1])?;
            all.splice(declared.len().., named[named.len() - effects..].iter().cloned());
            let among =
                |rows: &Vec<usize>| Vec::from_iter(own.iter().copied().filter(|row| rows.binary_search(row).is_ok()));
            let rows = Vec::from_iter(rows.iter().map(among));
            let experiment = conditional.experiment(&all, &is_free, &Vec::from_iter(rows.iter().map(Vec::as_slice)))?;
            Ok(Leaf { experiment, links: links(timelines, conditional.plan(), table, &rows)? })
        };
        let mut unit = |member: Member| -> Result<Unit> {
            let first = |effect: usize| &member.rows[..usize::from(tiers[member.tier].effects.contains(&effect))];
            let law = self.laws.experiment(declared, &is_free, &Vec::from_iter((0..effects).map(first)))?;
            Ok(Unit { leaf: (member.tier + 1 == tiers.len()).then(|| leaf(&member.rows)).transpose()?, law, member })
        };
        let subject = |members: Vec<Member>| -> Result<Subject> {
            let units = members.into_iter().map(&mut unit).collect::<Result<Vec<_>>>()?;
            let experiments =
                units.iter().flat_map(|unit| unit.leaf.iter().map(|leaf| &leaf.experiment).chain([&unit.law]));
            let reached = experiments.flat_map(Experiment::parameter_sets).flatten();
            let parameters = reached.filter_map(|&p| *index.get(p)?).sorted_unstable().dedup().collect();
            Ok(Subject { units, parameters })
        };
        let subjects = subjects.into_iter().map(subject).collect::<Result<_>>()?;
        let mut places = vec![0; effects];
        tiers.iter().flat_map(|tier| &tier.effects).enumerate().for_each(|(place, &effect)| places[effect] = place);
        Ok(Population { tiers, subjects, places })
    }
}

impl Subject {
    /// The indices of the units directly within one.
    pub fn children(&self, unit: usize) -> impl Iterator<Item = usize> + '_ {
        let end = self.units[unit].member.end;
        let within = move |index: usize| (index < end).then_some(index);
        std::iter::successors(within(unit + 1), move |&child| within(self.units[child].member.end))
    }

    /// The place of a free parameter that reaches it, among `parameters`.
    pub fn place(&self, i: usize) -> usize {
        self.parameters.partition_point(|&other| other < i)
    }
}
