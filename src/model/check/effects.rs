//! `random` and `correlate`.

use itertools::Itertools;

use super::{Checker, Meaning};
use crate::model::syntax::{Distribution, Expr, Name, Statement, StatementKind, fault};
use crate::model::{Binary, Correlation, Effect, Family, Form, NodeId, Reads, Unary, Variable};

/// The Cholesky factor is written out in the graph, and grows as the cube of this.
const MOST_EFFECTS: usize = 32;

/// The parameter that `correlate` declares for a pair.
fn correlation_name(first: &str, second: &str) -> String {
    format!("corr[{first},{second}]")
}

fn pairs(names: &[Name]) -> impl Iterator<Item = [&Name; 2]> {
    names.iter().take(MOST_EFFECTS).array_combinations()
}

impl Checker<'_> {
    /// After the text's own parameters: those of the correlations, and then, unless the form is typical, the effects.
    pub(super) fn declare_effects(&mut self) {
        for statement in self.statements {
            let StatementKind::Correlate { effects, value: None } = &statement.kind else { continue };
            for [first, second] in pairs(effects) {
                let name = correlation_name(&first.text, &second.text);
                let index = self.add_parameter(&name, [-1.0, 1.0], false, &[], &statement.span);
                self.model.parameters[index].start = Some(0.0);
                self.model.scope.meanings.insert(name, Meaning::Parameter(index));
            }
        }
        for statement in self.statements {
            let StatementKind::Random { name, per, distribution } = &statement.kind else { continue };
            if !self.is_free(name) {
                continue;
            } else if self.model.effects.len() == MOST_EFFECTS {
                return self.report(fault(format!("a model may have {MOST_EFFECTS} random effects"), &name.span));
            }
            let family = Family::named(&distribution.family.text).unwrap_or(Family::Normal);
            let mut median = self.model.graph.number(1.0);
            if self.model.form != Form::Typical {
                let is_own = self.model.form == Form::Conditional;
                let range = if is_own { family } else { Family::Normal }.range_of_effect();
                let log = is_own && family == Family::Lognormal;
                let index = self.add_parameter(&name.text, range, log, per, &statement.span);
                median = self.model.graph.variable(Variable::Parameter(index));
            }
            self.model.scope.meanings.insert(name.text.clone(), Meaning::Effect(self.model.effects.len()));
            self.model.scope.effects.push(median);
            let (per, span) = (Name::texts(per), statement.span.clone());
            let (name, location, spread, loadings) = (name.text.clone(), median, median, Vec::new());
            self.model.effects.push(Effect { name, per, family, median, location, spread, loadings, span });
        }
    }

    /// Lowers the distributions, and gives each effect's name the meaning of the model's form.
    pub(super) fn lower_effects(&mut self) {
        for statement in self.statements {
            let StatementKind::Random { name, distribution, .. } = &statement.kind else { continue };
            if let Some(Meaning::Effect(index)) = self.meaning(&name.text) {
                self.distribution_of(index, distribution);
            }
        }
        self.statements.iter().for_each(|statement| self.correlate(statement));
        self.factorise();
        let (graph, scores) = (&mut self.model.graph, self.model.scope.effects.clone());
        for (effect, meaning) in self.model.effects.iter().zip(&mut self.model.scope.effects) {
            *meaning = match self.model.form {
                Form::Typical => effect.median,
                Form::Conditional => *meaning,
                Form::Standardised => {
                    let mut normal = effect.location;
                    for (&loading, &score) in effect.loadings.iter().zip(&scores) {
                        normal = graph.formula([normal, loading, score], |[sum, loading, score]| sum + loading * score);
                    }
                    match effect.family {
                        Family::Lognormal => graph.unary(Unary::Exp, normal),
                        Family::LogitNormal => graph.unary(Unary::Expit, normal),
                        _ => normal,
                    }
                }
            };
        }
    }

    fn distribution_of(&mut self, index: usize, distribution: &Distribution) {
        let Some(family) = self.family(distribution, 1) else { return };
        if !family.is_gaussian() {
            let message = "a random effect is `normal`, `lognormal` or `logitnormal`";
            return self.report(fault(message, &distribution.family.span));
        }
        let [median, spread] = [0, 1].map(|k| self.of_a_level(&distribution.arguments[k]));
        let [lower, upper] = family.range_of_effect();
        if self.model.graph.as_number(median).is_some_and(|median| !(lower < median && median < upper)) {
            let (needs, hint) = match family {
                Family::Lognormal => ("above 0", "a factor around 1 is `lognormal(1, …)`"),
                Family::LogitNormal => ("above 0 and below 1", "log odds of 0 are a median of 0.5"),
                _ => ("a finite number", "mend the constant"),
            };
            let message = format!("the {} of a `{}` effect must be {needs}", family.argument(0), family.name());
            self.report(fault(message, &distribution.arguments[0].span).hint(hint));
        }
        if self.model.graph.as_number(spread).is_some_and(|spread| !(0.0..f64::INFINITY).contains(&spread)) {
            self.report(fault("a spread must be finite and not negative", &distribution.arguments[1].span));
        }
        let location = match family {
            Family::Lognormal => self.model.graph.unary(Unary::Log, median),
            Family::LogitNormal => self.model.graph.unary(Unary::Logit, median),
            _ => median,
        };
        let effect = &mut self.model.effects[index];
        (effect.median, effect.location, effect.spread) = (median, location, spread);
    }

    /// Lowers an expression that must have one value in each level.
    fn of_a_level(&mut self, expression: &Expr) -> NodeId {
        let (node, what) = (self.lower(expression), "the distribution of a random effect");
        let moving = Reads::TIME | Reads::STATE | Reads::COORDINATE | Reads::HISTORY | Reads::EVENT_COLUMN;
        self.forbid(node, moving, what, &expression.span);
        // The conditional form is checked first, and only there is an effect a node of its own.
        let below = self.model.graph.reachable(&[node], &|_| false);
        let read = self.model.scope.effects.iter().position(|effect| below.contains(effect));
        if let Some(index) = read.filter(|_| self.model.form == Form::Conditional) {
            let name = &self.model.effects[index].name;
            let hint = format!(
                "give the new effect a mean of 0 and write `{name} + shift` or `{name} * exp(shift)`, or use `correlate`"
            );
            let message = format!("{what} cannot depend on the random effect `{name}`");
            self.report(fault(message, &expression.span).hint(hint));
        }
        node
    }

    fn correlate(&mut self, statement: &Statement) {
        let StatementKind::Correlate { effects: names, value } = &statement.kind else { return };
        if names.len() < 2 || (names.len() > 2 && value.is_some()) {
            let message =
                if names.len() < 2 { "a correlation needs two effects" } else { "a given correlation is of one pair" };
            let hint = "write `correlate a, b, c` to estimate each pair's, or `correlate a, b = rho`";
            return self.report(fault(message, &statement.span).hint(hint));
        }
        for written in pairs(names) {
            let [Some(first), Some(second)] = written.map(|name| self.effect_named(name)) else { continue };
            let ([a, b], span) = (written.map(|name| &name.text), &written[1].span);
            let keys = [first, second].map(|index| &self.model.effects[index].per);
            let is_known = |known: &Correlation| known.effects == [first, second] || known.effects == [second, first];
            if first == second {
                self.report(fault(format!("`{a}` is named twice"), span));
            } else if (0..2).any(|k| keys[k].iter().any(|key| !keys[1 - k].contains(key))) {
                let [of_a, of_b] = keys.map(|keys| keys.join(", "));
                let message = format!("`{a}` is per `{of_a}` and `{b}` per `{of_b}`, so they cannot be correlated");
                self.report(fault(message, span).hint("only effects of the same levels can"));
            } else if self.model.correlations.iter().any(is_known) {
                self.report(fault(format!("`{a}` and `{b}` are correlated twice"), span));
            } else {
                let value = match value {
                    Some(written) => self.given_correlation(written),
                    None => self.name(&correlation_name(a, b), span),
                };
                let span = statement.span.clone();
                self.model.correlations.push(Correlation { effects: [first, second], value, span });
            }
        }
    }

    fn given_correlation(&mut self, written: &Expr) -> NodeId {
        let value = self.of_a_level(written);
        if self.model.graph.as_number(value).is_some_and(|value| !(-1.0..=1.0).contains(&value)) {
            return self.refuse(fault("a correlation must be between -1 and 1", &written.span));
        }
        value
    }

    fn effect_named(&mut self, name: &Name) -> Option<usize> {
        match self.meaning(&name.text) {
            Some(Meaning::Effect(index)) => return Some(index),
            Some(Meaning::Broken) => {}
            _ => {
                let unknown = fault(format!("`{}` is not a random effect", name.text), &name.span);
                let unknown = unknown.suggest(&name.text, self.model.effects.iter().map(|effect| effect.name.as_str()));
                self.report(unknown.hint("declare one with `random NAME per COLUMN ~ normal(mean, sd)`"));
            }
        }
        None
    }

    /// Cholesky's factor of the correlation matrix, row by row, with each row multiplied by its effect's spread.
    fn factorise(&mut self) {
        let (graph, mut factor) = (&mut self.model.graph, Vec::<Vec<NodeId>>::new());
        for (i, effect) in self.model.effects.iter_mut().enumerate() {
            factor.push(Vec::new());
            for j in 0..=i {
                let given =
                    self.model.correlations.iter().find(|each| each.effects == [i, j] || each.effects == [j, i]);
                let entry = given.map_or_else(|| graph.number(f64::from(i == j)), |given| given.value);
                let rest = (0..j).fold(entry, |rest, k| {
                    graph.formula([rest, factor[i][k], factor[j][k]], |[rest, a, b]| rest - a * b)
                });
                let entry = if i == j {
                    graph.unary(Unary::Sqrt, rest)
                } else {
                    graph.binary(Binary::Divide, rest, factor[j][j])
                };
                factor[i].push(entry);
            }
            effect.loadings =
                factor[i].iter().map(|&entry| graph.binary(Binary::Multiply, effect.spread, entry)).collect();
        }
        let is_undefined = |&entry: &NodeId| graph.as_number(entry).is_some_and(|entry| !entry.is_finite());
        if let Some(last) = self.model.correlations.last().filter(|_| factor.iter().flatten().any(is_undefined)) {
            let contradiction = fault("these correlations contradict each other", &last.span);
            self.report(contradiction.hint("their matrix must be positive definite"));
        }
    }
}

impl Family {
    fn range_of_effect(self) -> [f64; 2] {
        match self {
            Family::Lognormal => [0.0, f64::INFINITY],
            Family::LogitNormal => [0.0, 1.0],
            _ => [f64::NEG_INFINITY, f64::INFINITY],
        }
    }
}
