//! PEtab 2's grammar of formulas, by precedence climbing. Version 1 has none of its own, and its problems also write
//! `**`, `and`, `or` and `not`.

use crate::import::math::{Math, function_name, identifier};
use crate::import::system::System;
use crate::model::Binary;
use crate::model::syntax::DEEPEST_NESTING;
use crate::work::count;

const NOT: u8 = 3;
const UNARY: u8 = 8;

/// Each before any that it begins with.
const SYMBOLS: [&str; 18] =
    ["**", "<=", ">=", "==", "!=", "&&", "||", "<", ">", "!", "+", "-", "*", "/", "^", "(", ")", ","];

fn infix(token: &str) -> Option<(Binary, u8)> {
    Some(match token {
        "or" => (Binary::Or, 1),
        "and" => (Binary::And, 2),
        // These two bind alike, so `a || b && c` is `(a || b) && c`.
        "||" => (Binary::Or, 4),
        "&&" => (Binary::And, 4),
        "<" => (Binary::Less, 5),
        "<=" => (Binary::LessOrEqual, 5),
        ">" => (Binary::Greater, 5),
        ">=" => (Binary::GreaterOrEqual, 5),
        "==" => (Binary::Equal, 5),
        "!=" => (Binary::NotEqual, 5),
        "+" => (Binary::Add, 6),
        "-" => (Binary::Subtract, 6),
        "*" => (Binary::Multiply, 7),
        "/" => (Binary::Divide, 7),
        "^" | "**" => (Binary::Power, 9),
        _ => return None,
    })
}

pub fn parse(text: &str, system: &System) -> Result<Math, String> {
    let mut parser = Parser { rest: text.trim(), system };
    let math = parser.binding(0, 0)?;
    if parser.rest.is_empty() { Ok(math) } else { Err(parser.unexpected("an operator")) }
}

struct Parser<'a> {
    /// Starts with no space.
    rest: &'a str,
    system: &'a System,
}

impl<'a> Parser<'a> {
    /// The next symbol, word or number, or else one character.
    fn peek(&self) -> &'a str {
        let rest = self.rest;
        if let Some(symbol) = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
            return symbol;
        }
        let is_number = rest.starts_with(|c: char| c.is_ascii_digit() || c == '.');
        let goes_on = |&(at, c): &(usize, char)| match c {
            '.' => is_number,
            '+' | '-' => is_number && rest[..at].ends_with(['e', 'E']),
            _ => c == '_' || c.is_ascii_alphanumeric(),
        };
        &rest[..rest.ceil_char_boundary(rest.char_indices().take_while(goes_on).count().max(1))]
    }

    fn accept(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        if is_next {
            self.rest = self.rest[token.len()..].trim_start();
        }
        is_next
    }

    fn unexpected(&self, wanted: &str) -> String {
        match self.peek() {
            "" => format!("the formula ends where {wanted} should follow"),
            found => format!("expected {wanted} in the formula, found `{found}`"),
        }
    }

    /// A formula whose operators all bind at least as tightly as `weakest`.
    fn binding(&mut self, weakest: u8, mut depth: usize) -> Result<Math, String> {
        if depth > DEEPEST_NESTING {
            return Err(format!("the formula is nested more than {DEEPEST_NESTING} deep"));
        }
        let (mut left, mut previous) = (self.operand(depth + 1)?, None);
        while let Some((operator, strength)) = infix(self.peek()).filter(|found| found.1 >= weakest) {
            self.accept(self.peek());
            // Sums and products stay flat, and any other operator puts what came before it one level down.
            let flat = if operator == Binary::Subtract { Binary::Add } else { operator };
            depth +=
                usize::from(previous.replace(flat) != Some(flat) || !matches!(flat, Binary::Add | Binary::Multiply));
            let right = self.binding(if operator == Binary::Power { UNARY } else { strength + 1 }, depth)?;
            left = left.join(operator, right);
        }
        Ok(left)
    }

    fn operand(&mut self, depth: usize) -> Result<Math, String> {
        let token = self.peek();
        let is_word = token.starts_with(|c: char| c == '_' || c.is_ascii_alphabetic());
        let number = token.parse::<f64>().ok().filter(|_| !is_word);
        if !(is_word || number.is_some() || matches!(token, "-" | "+" | "!" | "(")) {
            return Err(self.unexpected("a number, an id or `(`"));
        }
        self.accept(token);
        let (math, is_open) = match token {
            _ if let Some(number) = number => (Math::Number(number), false),
            "-" => (self.binding(UNARY, depth)?.negated(), false),
            "+" => (self.binding(UNARY, depth)?, false),
            "!" => (self.binding(UNARY, depth)?.inverted(), false),
            "not" if !(matches!(self.peek(), "" | ")" | ",") || infix(self.peek()).is_some()) => {
                (self.binding(NOT, depth)?.inverted(), false)
            }
            "(" => (self.binding(0, depth)?, true),
            _ if self.accept("(") => {
                let mut arguments = vec![self.binding(0, depth)?];
                while self.accept(",") {
                    arguments.push(self.binding(0, depth)?);
                }
                (self.call(token, arguments)?, true)
            }
            _ => (self.symbol(token), false),
        };
        if is_open && !self.accept(")") { Err(self.unexpected("`)`")) } else { Ok(math) }
    }

    fn symbol(&self, word: &str) -> Math {
        let id = identifier(word).unwrap_or_default();
        match word {
            _ if self.system.quantities.contains_key(&id) => Math::Name(id),
            "time" | "t" => Math::Time,
            "pi" => Math::Number(std::f64::consts::PI),
            _ => match word.to_lowercase().as_str() {
                "true" => Math::Number(1.0),
                "false" => Math::Number(0.0),
                "inf" => Math::Number(f64::INFINITY),
                _ => Math::Name(id),
            },
        }
    }

    fn call(&self, word: &str, arguments: Vec<Math>) -> Result<Math, String> {
        let given = arguments.len();
        let own = identifier(word).map(function_name).filter(|id| {
            self.system.functions.get(id).is_some_and(|found| found.arguments.len() == given && !found.reads_model())
        });
        match own {
            Some(id) => Ok(Math::call(&id, arguments)),
            None => Math::function(&word.to_lowercase(), arguments)
                .ok_or_else(|| format!("there is no function `{word}` of {}", count(given, "argument"))),
        }
    }
}
