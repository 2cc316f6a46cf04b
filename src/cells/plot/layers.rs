//! Several cells' figures on the same axes.

use crate::cells::Context;
use crate::plot::{Axis, Figure, Layer, Mark, Panel};
use crate::work::{Diagnostic, Error, Result, listed};

/// The first cell's first figure gives the panels, and each of the others adds what fits them.
pub fn draw(ids: &[String], context: &dyn Context) -> Result<(Figure, Vec<String>)> {
    let mut merged = Figure::default();
    let mut warnings = Vec::new();
    for (position, id) in ids.iter().enumerate() {
        let output = context.output(id)?;
        let Some(first) = output.figures.first() else {
            return Err(Error::new(format!("cell `{id}` has no figure")));
        };
        if position == 0 {
            let bare = |panel: &Panel| Panel { layers: Vec::new(), ..panel.clone() };
            merged = Figure { title: String::new(), panels: first.panels.iter().map(bare).collect(), ..*first };
        }
        let pairings = output.figures.iter().map(|figure| pair(&merged.panels, &figure.panels));
        let Some(pairs) = pairings.into_iter().find(|pairs| pairs.iter().any(Option::is_some)) else {
            let fault = format!("`{id}` draws {}, and `{}` draws {}", axes_of(first), ids[0], axes_of(&merged));
            return Err(Diagnostic::new(fault).hint("layers must share their axes").into());
        };
        let layers = merged.panels.iter().flat_map(|panel| &panel.layers);
        let offset = layers.map(|layer| layer.series + 1).max().unwrap_or(0);
        if merged.panels.iter().zip(&pairs).any(|(panel, other)| other.is_none() && !panel.is_blank()) {
            warnings.push(format!("`{id}` has nothing for some of the panels"));
        }
        for (panel, other) in merged.panels.iter_mut().zip(pairs) {
            other.into_iter().for_each(|other| add(panel, other, id, offset));
        }
    }
    Ok((merged, warnings))
}

/// For each panel, the other one with its axes: with its title too, where that is needed to choose.
fn pair<'a>(panels: &[Panel], others: &'a [Panel]) -> Vec<Option<&'a Panel>> {
    let same = |a: &Axis, b: &Axis| name(a) == name(b) && a.categories == b.categories;
    let partner = |panel: &Panel| {
        // Two lone curves over one axis may well have different names, such as an estimate and the truth.
        let lone = panels.len() == 1 && others.len() == 1 && panel.y.categories == others[0].y.categories;
        let alike: Vec<_> = others.iter().filter(|o| same(&panel.x, &o.x) && (lone || same(&panel.y, &o.y))).collect();
        let untitled = |other: &&Panel| alike.len() == 1 && (lone || other.title.is_empty());
        alike.iter().copied().find(|other| levels(other).eq(levels(panel)) || untitled(other))
    };
    panels.iter().map(partner).collect()
}

/// What a title says of its rows, with or without the columns' names: `a` of both `g = a` and `a`.
fn levels(panel: &Panel) -> impl Iterator<Item = &str> {
    panel.title.split([',', ':', '/']).map(|part| part.rsplit_once(" = ").map_or(part, |(_, level)| level).trim())
}

/// As columns are matched: in any letter case, with `t` for `time`.
fn name(axis: &Axis) -> String {
    Some(axis.label.to_lowercase()).filter(|name| name != "time").unwrap_or_else(|| "t".to_owned())
}

fn add(panel: &mut Panel, other: &Panel, id: &str, offset: usize) {
    let mut other = other.clone();
    let logs = [panel.x.log || other.x.log, panel.y.log || other.y.log];
    panel.set_logs(logs);
    other.set_logs(logs);
    if name(&panel.y) != name(&other.y) {
        panel.y.label = format!("{}, {}", panel.y.label, other.y.label);
    }
    for (axis, other) in [(&mut panel.x, &other.x), (&mut panel.y, &other.y)] {
        axis.range = axis.range.zip(other.range).map(|(a, b)| [a[0].min(b[0]), a[1].max(b[1])]);
    }
    if other.layers.iter().any(|layer| matches!(layer.mark, Mark::Heat { .. })) {
        panel.heat = other.heat;
    }
    let unlabelled = other.layers.iter().all(|layer| layer.label.is_empty());
    for Layer { mark, label, series } in other.layers {
        let label = match label.as_str() {
            "" if unlabelled => id.to_owned(),
            "" => label,
            _ => format!("{id}: {label}"),
        };
        // Two predictions from one fit both bring its data.
        if panel.layers.iter().all(|layer| layer.mark != mark) {
            panel.layers.push(Layer { mark, label, series: series + offset });
        }
    }
}

fn axes_of(figure: &Figure) -> String {
    let describe = |panel: &Panel| {
        let title = if panel.title.is_empty() { String::new() } else { format!(" ({})", panel.title) };
        format!("`{}` against `{}`{title}", panel.y.label, panel.x.label)
    };
    listed(figure.panels.iter().filter(|panel| !panel.is_blank()).map(describe))
}
