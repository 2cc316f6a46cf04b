//! From a one-line formula to a whole model.

use indexmap::IndexSet;

use crate::model::Family;
use crate::model::syntax::{Expr, ExprKind, TokenKind, parse_expression, quoted_if_needed, tokenise};
use crate::table::Table;
use crate::work::{Diagnostic, Error, Result, listed, nearest};

const ORIGIN: &str = "formula";

pub struct FormulaModel {
    pub text: String,
    pub parameters: Vec<String>,
    /// The observed ones first.
    pub columns: Vec<String>,
    /// What may not be meant, such as a parameter that looks like a mistyped column.
    pub warnings: Vec<String>,
}

/// In `rate ~ Vm * conc / (K + conc)`, names that are not columns become parameters. A right side that is not a
/// distribution gets normal noise with an estimated `sigma`.
pub fn formula_model(formula: &str, table: &Table) -> Result<FormulaModel> {
    let comment = tokenise(formula).into_iter().find(|token| token.kind == TokenKind::Comment);
    let formula = formula[..comment.map_or(formula.len(), |comment| comment.span.start)].trim();
    let tilde = tokenise(formula).into_iter().find(|token| token.kind == TokenKind::Symbol("~"));
    let Some(tilde) = tilde.map(|token| token.span).filter(|span| span.start > 0) else {
        let fault =
            Diagnostic::new("a formula is a column, `~`, and what predicts it").at(ORIGIN, formula, 0..formula.len());
        return Err(fault.hint("for example: rate ~ Vm * conc / (K + conc)").into());
    };
    let left = formula[..tilde.start].trim();
    let observed: Vec<&str> = match left.strip_prefix('(').and_then(|list| list.strip_suffix(')')) {
        Some(list) => list.split(',').map(|name| name.trim().trim_matches('`')).collect(),
        None => vec![left.trim_matches('`')],
    };
    let mut columns = IndexSet::new();
    for name in &observed {
        columns.insert(table.column(name)?.name.clone());
    }
    let right = right_side(formula, tilde.end)?;
    let centre = centre_of(&right).filter(|name| table.find(name).is_none());
    let is_known = |name: &str| name == "pi" || Some(name) == centre;
    let names: IndexSet<_> = right.parts().filter_map(|part| part.as_name()).filter(|&name| !is_known(name)).collect();

    let mut parameters = Vec::new();
    for &name in &names {
        // In `c ~ C * exp(-k * t)`, `C` is not another spelling of `c`.
        let is_taken = |column: &str| column != name && (observed.contains(&column) || names.contains(column));
        match table.find(name).filter(|column| !is_taken(&column.name)) {
            Some(column) => drop(columns.insert(column.name.clone())),
            None => parameters.push(name.to_owned()),
        }
    }
    let mut warnings: Vec<_> = parameters.iter().filter_map(|name| doubt(name, table, &columns)).collect();
    if parameters.is_empty() {
        // In R, `y ~ x` has a slope and an intercept.
        warnings.push("the right side has no parameter; write each one out, as in `y ~ a + b * x`".to_owned());
    }

    let predictor = &formula[right.span.clone()];
    let (distribution, scales) = match scales_of(&right) {
        Some(scales) => (predictor.to_owned(), scales),
        None => {
            let mut sigma = String::from("sigma");
            while names.contains(sigma.as_str()) || observed.contains(&sigma.as_str()) {
                sigma += "_noise";
            }
            parameters.push(sigma.clone());
            (format!("normal({}, {sigma})", formula[tilde.end..].trim()), vec![sigma])
        }
    };
    let declare = |name: &String| {
        format!("param {}{}\n", quoted_if_needed(name), if scales.contains(name) { " log" } else { "" })
    };
    let declarations: String = parameters.iter().map(declare).collect();
    let left = if let [only] = observed[..] { quoted_if_needed(only).to_string() } else { left.to_owned() };
    let text = format!("{declarations}{left} ~ {distribution}\n");
    Ok(FormulaModel { text, parameters, columns: columns.into_iter().collect(), warnings })
}

/// Errors show the whole formula.
fn right_side(formula: &str, start: usize) -> Result<Expr> {
    parse_expression(&(" ".repeat(start) + &formula[start..]), ORIGIN).map_err(|error| {
        let mut faults = error.diagnostics().to_vec();
        faults.iter_mut().flat_map(|fault| &mut fault.place).for_each(|place| place.text = formula.into());
        Error::Failed(faults)
    })
}

/// If the expression is a distribution: the name by which later arguments call the first, as in `cv * mean`.
fn centre_of(expression: &Expr) -> Option<&'static str> {
    let ExprKind::Call { name, arguments } = &expression.kind else { return None };
    let (centre, first) = (Family::named(&name.text)?.centre_name()?, arguments.first()?);
    first.parts().all(|part| part.as_name() != Some(centre)).then_some(centre)
}

/// If the expression is a distribution: the names that stand alone for its spread or shape, and so are positive.
fn scales_of(expression: &Expr) -> Option<Vec<String>> {
    let ExprKind::Call { name, arguments } = &expression.kind else { return None };
    let scales = Family::named(&name.text)?.arguments().iter().zip(arguments);
    let scales =
        scales.filter(|(role, _)| ["sd", "sdlog", "scale", "scalelog", "df", "size", "shape", "rate"].contains(role));
    Some(scales.filter_map(|(_, argument)| argument.as_name()).map(str::to_owned).collect())
}

fn doubt(parameter: &str, table: &Table, used: &IndexSet<String>) -> Option<String> {
    let similar = nearest(parameter, table.names().filter(|name| !used.contains(*name)));
    (parameter.chars().count() >= 3 && !similar.is_empty())
        .then(|| format!("`{parameter}` is taken as a parameter; did you mean the column {}?", listed(similar)))
}
