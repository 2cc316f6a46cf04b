//! How series are told apart, with and without colour.

use std::collections::BTreeSet;

use super::{Layer, Mark, Panel};

/// Patterns repeat after this many series, and with more of them all lines are solid.
pub const PATTERNS: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    Points,
    Line,
    Reference,
    Slopes,
    Band,
    Bars,
    Heat,
}

impl Sort {
    pub fn of(mark: &Mark) -> Sort {
        match mark {
            Mark::Points(_) => Sort::Points,
            Mark::Line(_) => Sort::Line,
            Mark::Horizontal(_) | Mark::Vertical(_) => Sort::Reference,
            Mark::Slopes(_) => Sort::Slopes,
            Mark::Band(_) => Sort::Band,
            Mark::Bars(_) => Sort::Bars,
            Mark::Heat { .. } => Sort::Heat,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pen {
    pub sort: Sort,
    pub series: usize,
    /// Which marker, dash or hatching: the first series of each sort gets the plainest.
    pub pattern: usize,
}

/// The series of each sort in a figure.
pub struct Pens(Vec<(Sort, usize)>);

/// A legend's entry: all that is drawn under one label in one series.
pub struct Key<'a> {
    pub label: &'a str,
    pub pens: Vec<Pen>,
}

impl Pens {
    pub fn of(panels: &[Panel]) -> Pens {
        let layers = panels.iter().flat_map(|panel| &panel.layers);
        let distinct: BTreeSet<_> = layers.map(|layer| (Sort::of(&layer.mark), layer.series)).collect();
        Pens(distinct.into_iter().collect())
    }

    pub fn pen(&self, layer: &Layer) -> Pen {
        let (sort, series) = (Sort::of(&layer.mark), layer.series);
        let before = |series: usize| self.0.partition_point(|&other| other < (sort, series));
        let too_many = sort == Sort::Line && before(usize::MAX) - before(0) > PATTERNS;
        Pen { sort, series, pattern: if too_many { 0 } else { (before(series) - before(0)) % PATTERNS } }
    }

    pub fn keys<'a>(&self, panels: impl IntoIterator<Item = &'a Panel>) -> Vec<Key<'a>> {
        let mut keys = indexmap::IndexMap::<_, Vec<Pen>>::new();
        for layer in panels.into_iter().flat_map(|panel| &panel.layers) {
            let pen = self.pen(layer);
            if !layer.label.is_empty() && pen.sort != Sort::Heat {
                let pens = keys.entry((layer.label.as_str(), layer.series)).or_default();
                if !pens.contains(&pen) {
                    pens.push(pen);
                }
            }
        }
        keys.into_iter().map(|((label, _), pens)| Key { label, pens }).collect()
    }

    /// One legend for all the panels, unless a pen means different things in two of them.
    pub fn shared_keys<'a>(&self, panels: &'a [Panel]) -> Option<Vec<Key<'a>>> {
        let meanings = |panel: &'a Panel| {
            let mut all = std::collections::BTreeMap::<_, BTreeSet<&str>>::new();
            for layer in panel.layers.iter().filter(|layer| !layer.label.is_empty()) {
                all.entry((Sort::of(&layer.mark), layer.series)).or_default().insert(&layer.label);
            }
            all
        };
        let mut known = std::collections::BTreeMap::new();
        let mut all = panels.iter().flat_map(meanings);
        all.all(|(pen, labels)| *known.entry(pen).or_insert_with(|| labels.clone()) == labels)
            .then(|| self.keys(panels))
    }
}

/// Users' text without the characters that act on a terminal or are illegal in XML.
pub fn harmless(text: &str) -> impl Iterator<Item = char> {
    text.chars().map(|c| match c {
        '\t' | '\n' | '\r' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
        c if c.is_control() => '\u{fffd}',
        c => c,
    })
}

/// Harmless text of at most that many columns, ending in `ellipsis` if it was cut.
pub fn shortened(text: &str, columns: usize, ellipsis: char) -> String {
    let mut shown: String = harmless(text).take(4 * columns + 1).collect();
    if width(&shown) > columns {
        while shown.pop().is_some() && width(&shown) >= columns {}
        shown.extend((columns > 0).then_some(ellipsis));
    }
    shown
}

/// In a terminal's columns.
pub fn width(text: &str) -> usize {
    harmless(text).map(|c| unicode_width::UnicodeWidthChar::width(c).unwrap_or(0)).sum()
}
