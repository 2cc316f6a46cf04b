use crate::model::{Binary, Unary};

/// A range of bytes.
pub type Span = std::ops::Range<usize>;

#[derive(Debug, Clone, PartialEq)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ExprKind {
    Number(f64),
    Text(String),
    Name(String),
    /// `Vm[treated]`.
    Level {
        name: String,
        level: String,
    },
    /// `doses.AMT`.
    Member {
        table: String,
        column: String,
    },
    /// Negation or `not`; functions are calls.
    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<Expr>, Box<Expr>),
    Call {
        name: Name,
        arguments: Vec<Expr>,
    },
}

impl Name {
    pub fn texts(names: &[Name]) -> Vec<String> {
        names.iter().map(|name| name.text.clone()).collect()
    }
}

impl Expr {
    /// This expression and all inside it.
    pub fn parts(&self) -> impl Iterator<Item = &Expr> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let part = pending.pop()?;
            match &part.kind {
                ExprKind::Unary(_, operand) => pending.push(operand),
                ExprKind::Binary(_, left, right) => pending.extend([&**right, &**left]),
                ExprKind::Call { arguments, .. } => pending.extend(arguments.iter().rev()),
                _ => {}
            }
            Some(part)
        })
    }

    pub fn as_name(&self) -> Option<&str> {
        if let ExprKind::Name(name) = &self.kind { Some(name) } else { None }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Distribution {
    /// From `~ log10 normal(…)` in a prior.
    pub log_base: Option<f64>,
    /// A prior that is rescaled to the bounds.
    pub truncated: bool,
    pub family: Name,
    pub arguments: Vec<Expr>,
}

/// A species on one side of a reaction.
#[derive(Debug, Clone, PartialEq)]
pub struct Participant {
    pub coefficient: Option<Expr>,
    pub species: Name,
}

pub type Assignments = Vec<(Name, Expr)>;

#[derive(Debug, Clone, PartialEq)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq)]
pub enum StatementKind {
    Param {
        name: Name,
        start: Option<Expr>,
        /// The start was written with `nominal`, and may lie outside the bounds.
        is_nominal: bool,
        bounds: Option<Box<[Expr; 2]>>,
        log: bool,
        per: Vec<Name>,
        prior: Option<Distribution>,
    },
    Random {
        name: Name,
        per: Vec<Name>,
        distribution: Distribution,
    },
    /// Without a value, each pair's correlation is a parameter.
    Correlate {
        effects: Vec<Name>,
        value: Option<Expr>,
    },
    Const {
        name: Name,
        value: Expr,
    },
    Definition {
        name: Name,
        value: Expr,
    },
    /// `name(…) = value`: an initial value if the name is a state, otherwise a function.
    Applied {
        name: Name,
        arguments: Vec<Expr>,
        value: Expr,
    },
    Input {
        name: Name,
        argument: Name,
        table: Name,
        column: Name,
        per: Vec<Name>,
        step: bool,
    },
    Rate {
        state: Name,
        value: Expr,
    },
    Reaction {
        reactants: Vec<Participant>,
        products: Vec<Participant>,
        rate: Expr,
    },
    When {
        test: Expr,
        delay: Option<Expr>,
        priority: Option<Expr>,
        sustained: bool,
        initially: bool,
        assignments: Assignments,
    },
    Every {
        period: Expr,
        from: Expr,
        to: Expr,
        assignments: Assignments,
    },
    At {
        time: Expr,
        over: Option<Expr>,
        per: Vec<Name>,
        assignments: Assignments,
    },
    Doses {
        table: Name,
        into: Vec<Name>,
        per: Vec<Name>,
    },
    /// `lag gut = …`, and the like for `fraction`, `rate` and `duration`.
    DoseProperty {
        property: Name,
        state: Name,
        value: Expr,
    },
    Steady,
    StartSteady {
        from: Option<Expr>,
        test: Option<Expr>,
        with: Assignments,
        resets: Assignments,
    },
    Observation {
        columns: Vec<Name>,
        distribution: Distribution,
        /// The memory, and the columns after `per`.
        serial: Option<(Expr, Vec<Name>)>,
    },
    Space {
        axes: Vec<(Name, [Expr; 2])>,
        nodes: Vec<Expr>,
        periodic: bool,
    },
    /// `left u = …`, `left dx(u) = …`, or with no value `left u closed`.
    Boundary {
        side: Name,
        derivative: Option<Name>,
        field: Name,
        value: Option<Expr>,
    },
    /// Could not be parsed. The names that it seems to declare spare the user follow-on errors.
    Broken {
        names: Vec<Name>,
    },
}

impl Statement {
    /// The name that this statement gives a meaning; for an initial value, its state.
    pub fn name(&self) -> Option<&Name> {
        use StatementKind::*;
        match &self.kind {
            Param { name, .. } | Const { name, .. } | Definition { name, .. } | Random { name, .. } => Some(name),
            Applied { name, .. } | Input { name, .. } | Rate { state: name, .. } => Some(name),
            Broken { names } => names.first(),
            _ => None,
        }
    }

    /// The names that it makes states. A species is one unless another statement declares it.
    pub fn states(&self) -> Vec<&Name> {
        match &self.kind {
            StatementKind::Rate { state, .. } => vec![state],
            StatementKind::Reaction { reactants, products, .. } => {
                reactants.iter().chain(products).map(|participant| &participant.species).collect()
            }
            StatementKind::Broken { names } => names.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// Its [`name`](Self::name) and its [`states`](Self::states).
    pub fn declared(&self) -> impl Iterator<Item = &Name> {
        self.name().into_iter().chain(self.states())
    }

    /// The names of a function's arguments.
    pub fn formals(&self) -> Vec<&str> {
        let StatementKind::Applied { arguments, .. } = &self.kind else { return Vec::new() };
        arguments.iter().filter_map(Expr::as_name).collect()
    }

    /// Its expressions and all inside them.
    pub fn parts(&self) -> impl Iterator<Item = &Expr> {
        self.expressions().into_iter().flat_map(Expr::parts)
    }

    pub fn expressions(&self) -> Vec<&Expr> {
        use StatementKind::*;
        fn values(assignments: &Assignments) -> impl Iterator<Item = &Expr> {
            assignments.iter().map(|assignment| &assignment.1)
        }
        match &self.kind {
            Param { start, bounds, prior, .. } => {
                let bounds = bounds.iter().flat_map(|bounds| bounds.iter());
                start.iter().chain(bounds).chain(prior.iter().flat_map(|prior| &prior.arguments)).collect()
            }
            Const { value, .. } | Definition { value, .. } | Rate { value, .. } | DoseProperty { value, .. } => {
                vec![value]
            }
            Random { distribution, .. } => distribution.arguments.iter().collect(),
            Boundary { value, .. } | Correlate { value, .. } => value.iter().collect(),
            Applied { arguments, value, .. } => arguments.iter().chain([value]).collect(),
            Reaction { reactants, products, rate } => {
                reactants.iter().chain(products).filter_map(|each| each.coefficient.as_ref()).chain([rate]).collect()
            }
            When { test, delay, priority, assignments, .. } => {
                values(assignments).chain([test]).chain(delay).chain(priority).collect()
            }
            Every { period, from, to, assignments } => values(assignments).chain([period, from, to]).collect(),
            At { time, over, assignments, .. } => [time].into_iter().chain(over).chain(values(assignments)).collect(),
            StartSteady { from, test, with, resets } => {
                values(with).chain(values(resets)).chain(test).chain(from).collect()
            }
            Observation { distribution, serial, .. } => {
                distribution.arguments.iter().chain(serial.iter().map(|serial| &serial.0)).collect()
            }
            Space { axes, nodes, .. } => axes.iter().flat_map(|axis| &axis.1).chain(nodes).collect(),
            Input { .. } | Doses { .. } | Steady | Broken { .. } => Vec::new(),
        }
    }
}
