//! The part of MathML that SBML allows (Level 3 Version 2 Core, section 3.4).

use std::f64::consts::{E, PI};

use indexmap::IndexMap;

use super::xml::Element;
use crate::import::math::{MOST_PIECES, Math, Operator, function_name};
use crate::import::system::System;
use crate::model::Binary;
use crate::work::{Error, Result, count};

/// As SBML Level 3 fixes it.
const AVOGADRO: f64 = 6.022_141_79e23;

/// `a < b < c` repeats `b`, so nested chains would grow exponentially.
const LARGEST_REPEATED: usize = 200;

/// What names mean in a formula.
pub struct Scope<'a> {
    pub system: &'a System,
    /// A function's arguments or a reaction's own parameters, and what each is called in model text.
    pub locals: &'a IndexMap<String, String>,
    pub in_function: bool,
}

impl Scope<'_> {
    /// The formula in an element's `math`, which Level 3 may leave out.
    pub fn math_of(&self, owner: Element) -> Result<Option<Math>> {
        owner.child("math").and_then(|math| math.children().next()).map(|top| self.read(top)).transpose()
    }

    pub fn read(&self, element: Element) -> Result<Math> {
        match element.tag() {
            "apply" => self.apply(element),
            "piecewise" => self.piecewise(element),
            "semantics" | "degree" | "logbase" | "otherwise" if let Some(inner) = element.children().next() => {
                self.read(inner)
            }
            _ => self.leaf(element),
        }
    }

    fn leaf(&self, element: Element) -> Result<Math> {
        Ok(Math::Number(match (element.tag(), symbol(element)) {
            ("ci", _) => return self.name(element),
            ("csymbol", "time") => return Ok(Math::Time),
            ("csymbol", "avogadro") => AVOGADRO,
            ("cn", _) => number(element).ok_or_else(|| element.fault("this is not a number"))?,
            ("true", _) => 1.0,
            ("false", _) => 0.0,
            ("pi", _) => PI,
            ("exponentiale", _) => E,
            ("infinity", _) => f64::INFINITY,
            ("notanumber", _) => f64::NAN,
            _ => return Err(unreadable(element)),
        }))
    }

    fn name(&self, element: Element) -> Result<Math> {
        let id = element.inner_id()?;
        match self.locals.get(&id) {
            Some(local) => Ok(Math::name(local)),
            None if self.in_function => Err(element.fault(format!("`{id}` is no argument of this function")).into()),
            None => self.system.known(element, id).map(Math::Name),
        }
    }

    fn piecewise(&self, element: Element) -> Result<Math> {
        let mut arguments = Vec::new();
        for piece in element.children().filter(|child| child.tag() != "otherwise") {
            if piece.tag() != "piece" || piece.children().count() != 2 {
                return Err(piece.fault("a `piece` with a value and a test belongs here").into());
            }
            for part in piece.children() {
                arguments.push(self.read(part)?);
            }
        }
        if let Some(otherwise) = element.child("otherwise") {
            arguments.push(self.read(otherwise)?);
        }
        let refusal = || element.fault(format!("a `piecewise` needs from 1 to {} pieces", MOST_PIECES / 2)).into();
        Math::function("piecewise", arguments).ok_or_else(refusal)
    }

    fn apply(&self, element: Element) -> Result<Math> {
        let mut children = element.children();
        let Some(head) = children.next() else { return Err(unreadable(element)) };
        let mut qualifier = None;
        let mut arguments = Vec::new();
        for child in children {
            let value = self.read(child)?;
            match child.tag() {
                "degree" | "logbase" => qualifier = Some(value),
                _ => arguments.push(value),
            }
        }
        match head.tag() {
            "ci" => self.call(head, arguments),
            // Not valid, but Data2Dynamics writes it and libSBML reads it.
            "apply" | "piecewise" if arguments.is_empty() => self.read(head),
            _ => operation(head, qualifier, arguments),
        }
    }

    fn call(&self, head: Element, arguments: Vec<Math>) -> Result<Math> {
        let id = function_name(head.inner_id()?);
        let Some(function) = self.system.functions.get(&id) else {
            let known = self.system.functions.keys().map(String::as_str);
            return Err(head.fault(format!("the model defines no function `{id}`")).suggest(&id, known).into());
        };
        if function.arguments.len() != arguments.len() {
            let wanted = count(function.arguments.len(), "argument");
            return Err(head.fault(format!("`{id}` takes {wanted}, not {}", arguments.len())).into());
        }
        if !function.reads_model() {
            return Ok(Math::call(&id, arguments));
        }
        let given = |name: &str| Some(&arguments[function.arguments.iter().position(|formal| formal == name)?]);
        let body = Some(function.body.clone().with(given)).filter(Math::is_manageable);
        Ok(body.ok_or_else(|| head.fault(format!("this call of `{id}` is too large to write out")))?)
    }
}

#[inline(never)]
fn operation(head: Element, qualifier: Option<Math>, mut arguments: Vec<Math>) -> Result<Math> {
    let given = arguments.len();
    let chain = |operator, arguments, empty| Math::chain(operator, arguments).or(Some(Math::Number(empty)));
    let math = match (head.tag(), given, qualifier) {
        ("plus", ..) => chain(Binary::Add, arguments, 0.0),
        ("times", ..) => chain(Binary::Multiply, arguments, 1.0),
        ("and", ..) => chain(Binary::And, arguments, 1.0),
        ("or", ..) => chain(Binary::Or, arguments, 0.0),
        ("not", 1, _) => arguments.pop().map(Math::inverted),
        ("minus", 1, _) => arguments.pop().map(Math::negated),
        ("minus", 2, _) => Math::chain(Binary::Subtract, arguments),
        ("divide", 2, _) => Math::chain(Binary::Divide, arguments),
        ("root", 1, None | Some(Math::Number(2.0))) => Math::function("sqrt", arguments),
        ("root", 1, Some(degree)) => {
            arguments.pop().map(|x| x.join(Binary::Power, Math::Number(1.0).join(Binary::Divide, degree)))
        }
        ("log", 1, None | Some(Math::Number(10.0))) => Math::function("log10", arguments),
        ("log", 1, Some(base)) => Math::function("log", vec![arguments.remove(0), base]),
        ("log", ..) => None,
        ("eq", 2.., _) => comparison(Binary::Equal, &arguments),
        ("neq", 2, _) => comparison(Binary::NotEqual, &arguments),
        ("lt", 2.., _) => comparison(Binary::Less, &arguments),
        ("leq", 2.., _) => comparison(Binary::LessOrEqual, &arguments),
        ("gt", 2.., _) => comparison(Binary::Greater, &arguments),
        ("geq", 2.., _) => comparison(Binary::GreaterOrEqual, &arguments),
        ("csymbol", 2, _) if symbol(head) == "delay" => Some(Math::Apply(Operator::Delay, arguments)),
        ("csymbol", 1, _) if symbol(head) == "rateOf" => Some(Math::Apply(Operator::RateOf, arguments)),
        ("csymbol", ..) => return Err(unreadable(head)),
        (name, ..) => Math::function(name, arguments),
    };
    math.ok_or_else(|| head.fault(format!("`{}` of {} is not supported", head.tag(), count(given, "argument"))).into())
}

fn comparison(operator: Binary, operands: &[Math]) -> Option<Math> {
    let is_small = |operand: &Math| operand.parts().nth(LARGEST_REPEATED).is_none();
    let pairs = operands.windows(2).map(|pair| pair[0].clone().join(operator, pair[1].clone()));
    operands[1..operands.len() - 1].iter().all(is_small).then(|| Math::chain(Binary::And, pairs))?
}

/// What a `csymbol` stands for: the end of its address.
fn symbol(element: Element<'_>) -> &str {
    element.attribute("definitionURL").and_then(|address| address.rsplit('/').next()).unwrap_or_default()
}

fn number(element: Element) -> Option<f64> {
    if element.attribute("base").is_some_and(|base| base != "10") {
        return None;
    }
    match (element.attribute("type"), element.texts().as_slice()) {
        (Some("e-notation"), [mantissa, exponent]) => format!("{mantissa}e{exponent}").parse().ok(),
        (Some("rational"), [above, below]) => Some(above.parse::<f64>().ok()? / below.parse::<f64>().ok()?),
        (None | Some("real" | "integer" | "double"), [text]) => text.parse().ok(),
        _ => None,
    }
}

fn unreadable(element: Element) -> Error {
    let message = match (element.tag(), symbol(element)) {
        ("csymbol", "delay") => "`delay` takes a formula and a lag".to_owned(),
        ("csymbol", "rateOf") => "`rateOf` takes one id".to_owned(),
        ("csymbol", known @ ("time" | "avogadro")) => format!("`{known}` is not a function"),
        ("csymbol", other) => format!("the symbol `{other}` is not supported"),
        (tag, _) => format!("this `{tag}` is not a formula that SBML allows"),
    };
    element.fault(message).into()
}
