//! The table of estimates as Markdown and as LaTeX.

use super::file::NamedFile;
use crate::plot::unformatted;
use crate::table::Table;
use crate::work::printable;

/// `table` is a cell's [`for_paper`](crate::cells::Output::for_paper).
pub fn files<'a>(id: &str, table: &'a Table) -> [NamedFile<'a>; 2] {
    [
        NamedFile::new(format!("{id}.estimates.md"), |file| file.write_all(markdown(table).as_bytes())),
        NamedFile::new(format!("{id}.estimates.tex"), |file| file.write_all(latex(table).as_bytes())),
    ]
}

/// The header and each row, with words made safe and numbers typeset from their digits and their power of ten.
fn rows(table: &Table, word: fn(&str) -> String, number: fn(&str, Option<&str>) -> String) -> Vec<Vec<String>> {
    let names = first_estimate(table);
    let word = |text: &str| word(&printable(text).replace('\n', " "));
    let typeset = |text: &str| {
        let (bare, comma) = text.strip_suffix(',').map_or((text, ""), |bare| (bare, ","));
        match (bare.parse::<f64>(), bare.split_once('e')) {
            (Ok(_), Some((digits, power))) => number(digits, Some(power)) + comma,
            (Ok(_), None) => number(bare, None) + comma,
            _ => word(text),
        }
    };
    let row = |row: usize| {
        let texts = table.columns().iter().map(|column| column.display(row, 6)).enumerate();
        let cell = |text: &str| text.split(' ').map(typeset).collect::<Vec<_>>().join(" ");
        texts.map(|(index, text)| if index < names { word(&text) } else { cell(&text) }).collect()
    };
    [table.names().map(word).collect()].into_iter().chain((0..table.rows()).map(row)).collect()
}

fn first_estimate(table: &Table) -> usize {
    table.names().position(|name| name == "estimate").unwrap_or(0)
}

fn markdown(table: &Table) -> String {
    let word = |text: &str| {
        text.chars().flat_map(|c| ["\\`*_[]<>|&$~^@!".contains(c).then_some('\\'), Some(c)]).flatten().collect()
    };
    let number = |digits: &str, power: Option<&str>| {
        digits.replace('-', "−") + &power.map_or(String::new(), |power| unformatted(&format!(" × 10^{power}"), true))
    };
    let mut rows = rows(table, word, number);
    let rule = |index: usize| if index < first_estimate(table) { "---" } else { "---:" }.to_owned();
    rows.insert(1, (0..table.columns().len()).map(rule).collect());
    rows.iter().map(|cells| format!("| {} |\n", cells.join(" | "))).collect()
}

/// It needs no package.
fn latex(table: &Table) -> String {
    let number = |digits: &str, power: Option<&str>| match power {
        Some(power) => format!("${digits} \\times 10^{{{power}}}$"),
        None => format!("${digits}$"),
    };
    let rows = rows(table, in_latex, number);
    // After `\\`, a bracket or a star would be read as its option.
    let line = |cells: &Vec<String>| {
        format!("{}{} \\\\\n", if cells[0].starts_with(['[', '*']) { "{}" } else { "" }, cells.join(" & "))
    };
    let sides: String =
        (0..table.columns().len()).map(|index| if index < first_estimate(table) { 'l' } else { 'r' }).collect();
    let body: String = rows[1..].iter().map(line).collect();
    format!("\\begin{{tabular}}{{{sides}}}\n\\hline\n{}\\hline\n{body}\\hline\n\\end{{tabular}}\n", line(&rows[0]))
}

fn in_latex(text: &str) -> String {
    // pdfLaTeX knows accented letters, but these only by name.
    const SYMBOLS: &str = "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu µmu νnu ξxi \
        πpi ρrho ςvarsigma σsigma τtau υupsilon φvarphi ϕphi χchi ψpsi ωomega ΓGamma ΔDelta ∆Delta ΘTheta ΛLambda ΞXi ΠPi \
        ΣSigma ΦPhi ΨPsi ΩOmega ≤leq ≥geq ≠neq ≈approx ∞infty ±pm ×times";
    const RAISED: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻";
    const LOWERED: &str = "₀₁₂₃₄₅₆₇₈₉₊₋";
    let character = |c: char| {
        let among =
            |shifted: &str| shifted.chars().zip("0123456789+-".chars()).find(|pair| pair.0 == c).map(|pair| pair.1);
        match c {
            '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{c}"),
            '\\' => "\\textbackslash{}".to_owned(),
            '^' => "\\textasciicircum{}".to_owned(),
            '~' => "\\textasciitilde{}".to_owned(),
            '<' | '>' | '|' => format!("${c}$"),
            '−' => "$-$".to_owned(),
            _ if c.is_ascii() => c.to_string(),
            _ if let Some(plain) = among(RAISED) => format!("$^{{{plain}}}$"),
            _ if let Some(plain) = among(LOWERED) => format!("$_{{{plain}}}$"),
            _ if let Some(name) = SYMBOLS.split(' ').find_map(|entry| entry.strip_prefix(c)) => format!("$\\{name}$"),
            _ => c.to_string(),
        }
    };
    // Two hyphens would become one dash.
    text.chars().map(character).collect::<String>().replace("--", "-{}-")
}
