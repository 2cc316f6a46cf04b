//! A system laid out as model text.

use super::math::{Math, SUPPLEMENTS};
use super::system::{Assignments, Quantity, Settling, System};

const WIDTH: usize = 100;

impl System {
    pub fn text(&self) -> String {
        let each = |line: &dyn Fn(&str, &Quantity) -> Option<String>| -> Vec<String> {
            self.quantities.iter().filter_map(|(name, quantity)| line(name, quantity)).collect()
        };
        let events = self.events.iter().map(|event| format!("when {}:{}", event.trigger, listed(&event.assignments)));
        let observations = self.observations.iter().map(|(column, noise)| wrapped(format!("{column} ~ {noise}")));
        let sections = [
            ("", self.title.iter().map(|title| format!("# {title}")).collect()),
            ("", each(&parameter)),
            ("", each(&constant)),
            ("Functions", self.function_lines()),
            ("Definitions", each(&definition)),
            ("Reactions", each(&reaction)),
            ("Rates", each(&rate)),
            ("Initial values, where not 0", each(&initial)),
            ("Pre-equilibration", self.settling.iter().map(settling).collect()),
            ("Events", events.collect()),
            ("Observations", observations.collect()),
        ];
        let paragraphs = sections.into_iter().filter(|section| !section.1.is_empty()).map(|(heading, lines)| {
            let heading = if heading.is_empty() { String::new() } else { format!("# {heading}\n") };
            format!("{heading}{}\n", lines.join("\n"))
        });
        paragraphs.collect::<Vec<_>>().join("\n")
    }

    fn function_lines(&self) -> Vec<String> {
        let called = self.called();
        let supplements = SUPPLEMENTS.iter().filter(|supplement| called.contains(supplement.0));
        let supplements =
            supplements.map(|(name, arguments, body)| format!("{name}({}) = {body}", arguments.join(", ")));
        let own = self.functions.iter().filter(|(name, _)| called.contains(name.as_str()));
        let own = own.map(|(name, function)| format!("{name}({}) = {}", function.arguments.join(", "), function.body));
        supplements.chain(own.map(wrapped)).collect()
    }
}

fn parameter(name: &str, quantity: &Quantity) -> Option<String> {
    let Quantity::Estimated(clauses) = quantity else { return None };
    Some(format!("param {name}{clauses}"))
}

fn constant(name: &str, quantity: &Quantity) -> Option<String> {
    let Quantity::Constant(value @ Math::Number(_)) = quantity else { return None };
    Some(format!("const {name} = {value}"))
}

fn definition(name: &str, quantity: &Quantity) -> Option<String> {
    let value = match quantity {
        Quantity::Constant(Math::Number(_)) | Quantity::Reaction { .. } => return None,
        Quantity::Constant(value) => value.to_string(),
        other => other.definition()?.to_string(),
    };
    Some(wrapped(format!("{name} = {value}")))
}

fn reaction(name: &str, quantity: &Quantity) -> Option<String> {
    let Quantity::Reaction { rate, scheme } = quantity else { return None };
    Some(format!("{}  # {scheme}", wrapped(format!("{name} = {rate}"))))
}

fn rate(name: &str, quantity: &Quantity) -> Option<String> {
    let Quantity::State { rate, .. } = quantity else { return None };
    Some(wrapped(format!("{name}' = {rate}")))
}

fn initial(name: &str, quantity: &Quantity) -> Option<String> {
    let Quantity::State { initial, .. } = quantity else { return None };
    (*initial != Math::Number(0.0)).then(|| wrapped(format!("{name}(0) = {initial}")))
}

fn settling(settling: &Settling) -> String {
    let clause = |word: &str, assignments: &Assignments| match assignments.is_empty() {
        true => String::new(),
        false => format!("{word}{}", listed(assignments)),
    };
    let test = settling.test.as_ref().map(|test| format!(" if {test}")).unwrap_or_default();
    format!("start steady{test}{}{}", clause(" with", &settling.overrides), clause(":", &settling.resets))
}

/// The first on the statement's own line, and each of the others on one of its own.
fn listed(assignments: &Assignments) -> String {
    let each: Vec<_> = assignments.iter().map(|(name, value)| format!(" {name} = {value}")).collect();
    each.join(",\n   ")
}

/// Breaks a long statement after operators and commas, where the language lets a line go on.
fn wrapped(statement: String) -> String {
    // The left side stays whole, since only a line without `=` or `~` continues another.
    let right = statement.find(['=', '~']).unwrap_or(0);
    let mut depth = 0;
    let mut breaks = Vec::new();
    for (at, pair) in statement.as_bytes().windows(2).enumerate().skip(right) {
        match pair {
            [b'(', _] => depth += 1,
            [b')', _] => depth -= 1,
            b", " => breaks.push((at + 1, (depth, 0))),
            b"+ " | b"- " => breaks.push((at + 1, (depth, 1))),
            b"* " | b"/ " => breaks.push((at + 1, (depth, 2))),
            _ => {}
        }
    }
    let mut lines = Vec::new();
    let (mut start, mut breaks) = (0, &breaks[..]);
    while statement.len() - start > WIDTH && !breaks.is_empty() {
        let fitting = breaks.iter().take_while(|(at, _)| at - start <= WIDTH).count().max(1);
        // The loosest joint, among those that leave the line reasonably full.
        let rank = |&index: &usize| (breaks[index].0 - start < WIDTH / 3, breaks[index].1);
        let best = (0..fitting).rev().min_by_key(rank).unwrap_or(0);
        lines.push(&statement[start..breaks[best].0]);
        (start, breaks) = (breaks[best].0 + 1, &breaks[best + 1..]);
    }
    lines.push(&statement[start..]);
    lines.join("\n    ")
}
