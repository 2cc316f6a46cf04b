mod columns;
mod layers;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Cell, Context, Names, Needs, Output};
use crate::plot::{Axis, Figure};
use crate::work::{Diagnostic, Error, Result, count};

/// Draws any table, or the figures of several cells together.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlotCell {
    /// The cell whose table is drawn.
    from: Option<String>,
    /// The column along the bottom.
    x: Option<String>,
    /// The column up the side, or several.
    y: Option<Names>,
    /// Columns whose values each get their own colour and marker. For a heat map, the column that is shaded.
    series: Option<Names>,
    /// Columns whose values each get their own panel.
    facet: Option<Names>,
    /// How the rows are drawn.
    #[serde(default)]
    style: Style,
    /// The logarithmic axes: "x", "y" or both. By default those of logarithmic parameters and grids.
    log: Option<Names>,
    /// In place of `from`: cells whose figures share axes, to draw together.
    layers: Option<Names>,
    /// Stands above the figure.
    title: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum Style {
    #[default]
    Points,
    /// Joined from left to right.
    Line,
    /// Joined in the order of the rows.
    Path,
    Heat,
}

impl Cell for PlotCell {
    const NAME: &'static str = "plot";
    const CHEAP: bool = true;

    fn declare(&self, needs: &mut dyn Needs) -> Result<()> {
        let shapes_a_table = [&self.y, &self.series, &self.facet].iter().any(|names| names.is_some())
            || self.x.is_some()
            || self.style != Style::Points;
        match (&self.from, listed_in(&self.layers)) {
            (Some(from), []) => needs.named("from", from),
            (None, []) => Err(Error::new("a plot needs `from`, with `x` and `y`, or else `layers`")),
            (None, layers) if !shapes_a_table => layers.iter().try_for_each(|id| needs.named("layers", id)),
            _ => Err(Diagnostic::new("`layers` goes with no other key but `log` and `title`")
                .hint("draw the table in a plot cell of its own, and name that cell in `layers`")
                .into()),
        }
    }

    fn run(&self, context: &dyn Context) -> Result<Output> {
        let (mut figure, mut warnings) = match &self.from {
            Some(from) => columns::draw(self, &context.table(from)?)?,
            None => layers::draw(listed_in(&self.layers), context)?,
        };
        if let Some(log) = &self.log {
            figure = logged(figure, log.as_slice())?;
        }
        let hidden: usize = figure.panels.iter().map(|panel| panel.lost_to_logs()).sum();
        if hidden > 0 {
            warnings.push(format!("a logarithmic axis leaves out {} at or below 0", count(hidden, "point")));
        }
        figure.title = self.title.clone().unwrap_or(figure.title);
        let badge = count(figure.panels.len(), "panel");
        Ok(Output { badge, figures: vec![figure.thinned()], warnings, ..Output::default() })
    }
}

fn listed_in(names: &Option<Names>) -> &[String] {
    names.as_ref().map_or(&[], Names::as_slice)
}

/// An axis is named by its letter or by its label.
fn logged(mut figure: Figure, names: &[String]) -> Result<Figure> {
    let is = |name: &str, letter: &str, axis: &Axis| match name {
        "xy" | "x" | "y" => name.contains(letter),
        _ => name == axis.label,
    };
    let known = |name: &&String| figure.panels.iter().any(|panel| is(name, "x", &panel.x) || is(name, "y", &panel.y));
    if let Some(name) = names.iter().find(|name| !known(name)) {
        return Err(Diagnostic::new(format!("`log` names `{name}`, which is no axis of this plot"))
            .hint(r#"write "x", "y" or ["x", "y"]"#)
            .into());
    }
    for panel in &mut figure.panels {
        let logs =
            [("x", &panel.x), ("y", &panel.y)].map(|(letter, axis)| names.iter().any(|name| is(name, letter, axis)));
        if let Some((_, axis)) =
            logs.iter().zip([&panel.x, &panel.y]).find(|(log, axis)| **log && !axis.categories.is_empty())
        {
            return Err(Error::new(format!("`{}` holds text, so its axis cannot be logarithmic", axis.label)));
        }
        panel.set_logs(logs);
    }
    Ok(figure)
}
