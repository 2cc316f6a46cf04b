//! Names, parameters, definitions and observations.

use rustc_hash::FxHashSet;

use super::{Checker, Meaning};
use crate::model::syntax::{Distribution, Expr, Name, Span, Statement, StatementKind, fault};
use crate::model::{Axis, Definition, Family, Input, Observation, Parameter, Prior, Slot, Space, State, Variable};

impl Checker<'_> {
    /// Gives every declared name its meaning, so that statements may come in any order.
    pub(super) fn declare_names(&mut self) {
        use StatementKind::*;
        let states: FxHashSet<&str> =
            self.statements.iter().flat_map(Statement::states).map(|name| name.text.as_str()).collect();
        for (index, statement) in self.statements.iter().enumerate() {
            match &statement.kind {
                Applied { name, .. } if states.contains(name.text.as_str()) => {}
                Applied { name, arguments, .. } if arguments.iter().any(|argument| argument.as_name().is_none()) => {
                    let message = format!("`{}` has an initial value but no rate", name.text);
                    let hint = format!("add `{}' = …`; a function's arguments must be plain names", name.text);
                    self.report(fault(message, &name.span).suggest(&name.text, states.iter().copied()).hint(hint));
                }
                Space { axes, periodic, .. } => self.declare_space(axes, *periodic, &statement.span),
                Broken { .. } | Random { .. } => {}
                _ => self.declare_statement(index, statement),
            }
        }
        self.declare_effects();
        for reaction in self.statements.iter().filter(|statement| matches!(statement.kind, Reaction { .. })) {
            for species in reaction.states() {
                if self.meaning(&species.text).is_none() && self.is_free(species) {
                    let meaning = self.add_state(&species.text, &reaction.span);
                    self.model.scope.meanings.insert(species.text.clone(), meaning);
                }
            }
        }
        for name in self.statements.iter().flat_map(Statement::declared) {
            self.model.scope.meanings.entry(name.text.clone()).or_insert(Meaning::Broken);
        }
    }

    fn declare_statement(&mut self, index: usize, statement: &Statement) {
        let Some(name) = statement.name().filter(|name| self.is_free(name)) else { return };
        let (name, span) = (name.text.clone(), statement.span.clone());
        let meaning = match &statement.kind {
            StatementKind::Param { log, per, .. } => {
                let range = [if *log { 0.0 } else { f64::NEG_INFINITY }, f64::INFINITY];
                Meaning::Parameter(self.add_parameter(&name, range, *log, per, &span))
            }
            StatementKind::Rate { .. } => self.add_state(&name, &span),
            StatementKind::Input { argument, table, column, per, step, .. } => {
                let [argument, table, column] = [argument, table, column].map(|name| name.text.clone());
                let (name, per) = (name.clone(), Name::texts(per));
                self.model.inputs.push(Input { name, table, argument, column, per, step: *step, span });
                Meaning::Input(self.model.inputs.len() - 1)
            }
            StatementKind::Applied { arguments, .. } => {
                self.refuse_repeats(arguments.iter().filter_map(|formal| Some((formal.as_name()?, &formal.span))));
                Meaning::Function(index)
            }
            _ => Meaning::Definition(index),
        };
        self.model.scope.meanings.insert(name, meaning);
    }

    pub(super) fn add_parameter(&mut self, name: &str, range: [f64; 2], log: bool, per: &[Name], span: &Span) -> usize {
        let ([lower, upper], per) = (range, Name::texts(per));
        let (model, name, span) = (&mut *self.model, name.to_owned(), span.clone());
        model.slots.push(Slot::Declared(model.parameters.len()));
        model.parameters.push(Parameter { name, start: None, lower, upper, log, per, prior: None, span });
        model.parameters.len() - 1
    }

    fn add_state(&mut self, name: &str, span: &Span) -> Meaning {
        let model = &mut *self.model;
        let (node, zero) = (model.graph.variable(Variable::State(model.states.len())), model.graph.number(0.0));
        model.states.push(State { name: name.to_owned(), node, rate: zero, initial: zero, span: span.clone() });
        Meaning::State(model.states.len() - 1)
    }

    fn declare_space(&mut self, coordinates: &[(Name, [Expr; 2])], periodic: bool, span: &Span) {
        if self.model.space.is_some() {
            let hint = "for two dimensions write `space x in [0, 1], y in [0, 1]`";
            return self.report(fault("a model has one `space` line", span).hint(hint));
        }
        let mut axes = Vec::new();
        for (name, _) in coordinates {
            if self.is_free(name) {
                self.model.scope.meanings.insert(name.text.clone(), Meaning::Coordinate(axes.len()));
            }
            axes.push(Axis { name: name.text.clone(), from: 0.0, to: 1.0, nodes: None });
        }
        self.model.space = Some(Space { axes, periodic, span: span.clone(), ..Space::default() });
    }

    pub(super) fn is_free(&mut self, name: &Name) -> bool {
        let text = name.text.as_str();
        let problem = if self.meaning(text).is_some() {
            "is declared twice"
        } else if text == "t" {
            "is the time, and cannot be declared"
        } else {
            return true;
        };
        self.report(fault(format!("`{text}` {problem}"), &name.span).hint("choose another name"));
        false
    }

    pub(super) fn parameter(&mut self, statement: &Statement) {
        let StatementKind::Param { name, start, is_nominal, bounds, log, prior, .. } = &statement.kind else { return };
        let Some(Meaning::Parameter(index)) = self.meaning(&name.text) else { return };
        let mut parameter = self.model.parameters[index].clone();
        if let Some([lower, upper]) = bounds.as_deref()
            && let (Some(low), Some(high)) = (self.constant(lower, "a bound"), self.constant(upper, "a bound"))
        {
            let span = lower.span.start..upper.span.end;
            if low >= high {
                let hint = "to hold it at one value, make it a `const` or use the fit's `fix`";
                self.report(fault("the lower bound must be below the upper one", &span).hint(hint));
            } else if *log && low < 0.0 {
                self.report(fault("a `log` parameter is positive, so its bounds cannot be negative", &span));
            } else {
                (parameter.lower, parameter.upper) = (low, high);
            }
        }
        if let Some(expression) = start
            && let Some(value) = self.constant(expression, "a start value")
        {
            let searched = if *is_nominal { value.clamp(parameter.lower, parameter.upper) } else { value };
            if *log && searched <= 0.0 {
                self.report(fault("a `log` parameter must start above 0", &expression.span));
            } else if !(value.is_finite() && (parameter.lower..=parameter.upper).contains(&searched)) {
                self.report(fault(format!("`{}` starts outside its bounds", name.text), &expression.span));
            }
            parameter.start = Some(value);
        }
        parameter.prior = prior.as_ref().and_then(|prior| self.prior(prior, [parameter.lower, parameter.upper]));
        if let Some(prior) = prior.as_ref().filter(|prior| prior.log_base.is_some() && parameter.lower < 0.0) {
            let hint = "add `log`, or a lower bound of 0";
            self.report(fault("a prior on the logarithm needs a positive parameter", &prior.family.span).hint(hint));
        }
        self.model.parameters[index] = parameter;
    }

    fn prior(&mut self, distribution: &Distribution, bounds: [f64; 2]) -> Option<Prior> {
        let family = self.family(distribution, 1)?;
        let arguments = distribution.arguments.iter().map(|argument| self.constant(argument, "a prior's argument"));
        let (log_base, truncated) = (distribution.log_base, distribution.truncated.then_some(bounds));
        Some(Prior { family, arguments: arguments.collect::<Option<_>>()?, log_base, truncated })
    }

    pub(super) fn family(&mut self, distribution: &Distribution, columns: usize) -> Option<Family> {
        let Distribution { family: name, arguments, .. } = distribution;
        let Some(family) = Family::named(&name.text) else {
            let names = Family::ALL.map(Family::name);
            let unknown = fault(format!("`{}` is not a distribution", name.text), &name.span);
            self.report(unknown.suggest(&name.text, names).hint(format!("the distributions are {}", names.join(", "))));
            return None;
        };
        let mut wanted = family.arguments().to_vec();
        if family == Family::Multinomial {
            wanted.resize(1 + columns, "p");
        } else if columns > 1 {
            self.report(fault("only `multinomial` describes several columns at once", &name.span));
            return None;
        }
        if arguments.len() != wanted.len() {
            self.misuse(name, &wanted.join(", "));
            return None;
        }
        Some(family)
    }

    pub(super) fn definition(&mut self, statement: &Statement) {
        let Some(name) = statement.name() else { return };
        let Some(Meaning::Definition(index)) = self.meaning(&name.text) else { return };
        let node = self.expand(index, &name.span);
        if let StatementKind::Definition { .. } = statement.kind {
            self.model.definitions.push(Definition { name: name.text.clone(), node, span: statement.span.clone() });
        } else if self.model.graph.as_number(node).is_none() {
            let hint = "leave out `const` to make it a definition";
            self.report(fault(format!("the constant `{}` must be a plain number", name.text), &name.span).hint(hint));
        }
    }

    pub(super) fn observation(&mut self, statement: &Statement) {
        let StatementKind::Observation { columns, distribution, serial } = &statement.kind else { return };
        for (index, column) in columns.iter().enumerate() {
            let earlier = self.model.observations.iter().flat_map(|observation| &observation.columns);
            if earlier.chain(columns[..index].iter().map(|name| &name.text)).any(|name| *name == column.text) {
                self.report(fault(format!("column `{}` is observed twice", column.text), &column.span));
            }
        }
        let family = self.family(distribution, columns.len());
        // Later arguments may call the first by its name in the manual: `a + b * mean`.
        let is_free = |&alias: &&str| self.meaning(alias).is_none() && columns[0].text != alias;
        let alias = family.and_then(|family| family.centre_name()).filter(is_free);
        let mut arguments = Vec::new();
        for argument in &distribution.arguments {
            arguments.push(self.reading(argument));
            self.locals = alias.iter().map(|&alias| (alias.to_owned(), [arguments[0]; 2])).collect();
        }
        if let Some((written, _)) = serial {
            let memory = self.reading(written);
            if family.is_some_and(|family| !matches!(family, Family::Normal | Family::Lognormal)) {
                self.report(fault("`serial` is for `normal` and `lognormal` noise", &distribution.family.span));
            } else if self.model.graph.as_number(memory).is_some_and(|memory| !(0.0..f64::INFINITY).contains(&memory)) {
                self.report(fault("the memory must be finite and not negative", &written.span));
            }
            arguments.push(memory);
        }
        if family == Some(Family::Binomial) {
            arguments.extend(self.model.graph.complement(arguments[1]));
        }
        self.locals.clear();
        let (serial, span) = (serial.as_ref().map(|(_, per)| Name::texts(per)), statement.span.clone());
        let observation =
            family.map(|family| Observation { columns: Name::texts(columns), family, arguments, serial, span });
        self.model.observations.extend(observation);
    }
}
