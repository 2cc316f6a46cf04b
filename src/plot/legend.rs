//! How series and groups are told apart, with and without colour.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};

use super::figure::{COLOURS, Layer, Mark, NEUTRAL, Panel};

/// With more lines than this in one colour, dashes would only add to the tangle.
const MOST_VARIANTS: usize = 4;

/// In the order from front to back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Points,
    Hollow,
    Ranges,
    Line,
    Reference,
    Slopes,
    Band,
    Bars,
    Heat,
}

impl Kind {
    pub fn of(mark: &Mark) -> Kind {
        match mark {
            Mark::Points(_) => Kind::Points,
            Mark::Hollow(_) => Kind::Hollow,
            Mark::Ranges(_) => Kind::Ranges,
            Mark::Line(_) => Kind::Line,
            Mark::Horizontal(_) | Mark::Vertical(_) | Mark::Diagonal => Kind::Reference,
            Mark::Slopes(_) => Kind::Slopes,
            Mark::Band(_) | Mark::Region(_) => Kind::Band,
            Mark::Bars(_) => Kind::Bars,
            Mark::Heat { .. } => Kind::Heat,
        }
    }
}

/// A pen means the same in every panel of a figure, so that one legend serves them all.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pen {
    pub kind: Kind,
    /// Below [`COLOURS`], or [`NEUTRAL`].
    pub colour: usize,
    /// The colour's place among the colours of this kind. It picks the marker, and the dashes where there is no colour.
    pub rank: usize,
    /// Its place among the things of this kind and colour. Of bands, the widest comes first.
    pub variant: usize,
    /// No later variant follows: it is the innermost of its bands.
    pub is_last: bool,
    /// This kind has other colours too.
    pub has_rivals: bool,
    /// The colour is that of a group.
    pub is_grouped: bool,
}

/// A series and a label; and the group, where there are more groups than colours.
type Variant<'a> = (usize, &'a str, usize);

impl Pen {
    /// Where several colours have nested bands, only the innermost of each is filled.
    pub fn is_outline(self) -> bool {
        self.kind == Kind::Band && !self.is_last && (self.has_rivals || self.is_grouped)
    }
}

pub struct Pens<'a> {
    /// Empty unless some panel has several.
    groups: IndexSet<&'a str>,
    variants: IndexMap<Kind, IndexMap<usize, IndexSet<Variant<'a>>>>,
}

/// A legend's entry. One without pens is the heading of those after it.
pub struct Key<'a> {
    pub label: &'a str,
    pub pens: Vec<Pen>,
}

impl<'a> Pens<'a> {
    pub fn of(panels: &'a [Panel]) -> Pens<'a> {
        let is_mixed = panels.iter().any(|panel| panel.groups().len() > 1);
        let groups = panels.iter().filter(|_| is_mixed).flat_map(Panel::groups).collect();
        let mut pens = Pens { groups, variants: IndexMap::new() };
        for layer in panels.iter().flat_map(|panel| &panel.layers) {
            let (kind, colour, variant) = pens.identify(layer);
            pens.variants.entry(kind).or_default().entry(colour).or_default().insert(variant);
        }
        pens
    }

    fn identify<'l>(&self, layer: &'l Layer) -> (Kind, usize, Variant<'l>) {
        let (kind, group) = (Kind::of(&layer.mark), self.groups.get_index_of(layer.group.as_str()));
        let colour = match (kind, group, layer.series) {
            (Kind::Reference, ..) | (_, None, NEUTRAL) => NEUTRAL,
            _ => group.unwrap_or(layer.series) % COLOURS,
        };
        let series = if kind == Kind::Reference { 0 } else { layer.series };
        (kind, colour, (series, &layer.label, group.filter(|_| colour != NEUTRAL).map_or(0, |group| group / COLOURS)))
    }

    pub fn pen(&self, layer: &Layer) -> Pen {
        let (kind, colour, variant) = self.identify(layer);
        let colours = &self.variants[&kind];
        let variants = &colours[&colour];
        let variant = variants.iter().position(|known| *known == variant).unwrap_or(0);
        // Hollow points have the markers of the others.
        let ranked = self.variants.get(if kind == Kind::Hollow { &Kind::Points } else { &kind });
        Pen {
            kind,
            colour,
            rank: ranked.and_then(|colours| colours.get_index_of(&colour)).unwrap_or(0),
            variant: if variants.len() > MOST_VARIANTS { 0 } else { variant },
            is_last: variant + 1 == variants.len(),
            has_rivals: colours.len() > 1,
            is_grouped: colour != NEUTRAL && self.groups.contains(layer.group.as_str()),
        }
    }

    /// The groups in their colours, and then the labels from front to back. A label that all groups have is shown once,
    /// without colour.
    pub fn keys(&self, panels: &'a [Panel]) -> Vec<Key<'a>> {
        let (mut groups, mut labels) = (IndexMap::<&str, Vec<Pen>>::new(), IndexMap::<_, (usize, Vec<Pen>)>::new());
        let add = |pens: &mut Vec<Pen>, pen: Pen| {
            if pens.iter().all(|other| other.kind != pen.kind) {
                pens.push(pen);
            }
        };
        let layers: Vec<_> =
            panels.iter().flat_map(|panel| &panel.layers).map(|layer| (layer, self.pen(layer))).collect();
        for &(layer, pen) in &layers {
            if pen.is_grouped {
                let pens = groups.entry(&layer.group).or_default();
                if matches!(pen.kind, Kind::Points | Kind::Line | Kind::Bars) || (pen.kind == Kind::Band && pen.is_last)
                {
                    add(pens, pen);
                }
            }
            // The outer bands of layered figures differ only in what their inner bands already say.
            let is_twin = |(other, theirs): &(&Layer, Pen)| {
                theirs.is_outline() && theirs.colour != pen.colour && stem(&other.label) == stem(&layer.label)
            };
            let has_twin = !pen.is_grouped && pen.is_outline() && layers.iter().any(is_twin);
            let label = if has_twin { stem(&layer.label) } else { &layer.label };
            let is_said = pen.is_grouped && pen.kind == Kind::Points && pen.variant == 0 && pen.is_last;
            if !label.is_empty() && pen.kind != Kind::Heat && !is_said {
                let pen = if pen.is_grouped || has_twin { Pen { colour: NEUTRAL, rank: 0, ..pen } } else { pen };
                add(&mut labels.entry((label, pen.colour)).or_insert((layer.series, Vec::new())).1, pen);
            }
        }
        labels.sort_by_cached_key(|_, (series, pens)| {
            let front = pens.iter().map(|pen| {
                (pen.kind, pen.is_outline(), *series, (pen.kind == Kind::Band).then_some(Reverse(pen.variant)))
            });
            front.min()
        });
        let groups = groups.into_iter().map(|(label, pens)| Key { label, pens });
        let labels = labels.into_iter().map(|((label, _), (_, pens))| Key { label, pens });
        headed(groups.chain(labels).filter(|key| !key.pens.is_empty()).collect())
    }
}

/// A label without what follows its last comma.
fn stem(label: &str) -> &str {
    label.rsplit_once(", ").map_or(label, |parts| parts.0)
}

/// `dose = 1`, `dose = 10` become `dose`, `1`, `10`.
fn headed(keys: Vec<Key>) -> Vec<Key> {
    let name = |key: &Key| key.label.split_once(" = ").filter(|parts| !parts.1.contains(" = ")).map(|p| p.0.to_owned());
    let mut all = Vec::new();
    for run in keys.chunk_by(|a, b| name(a).is_some() && name(a) == name(b)) {
        let heading = run[0].label.split_once(" = ").filter(|_| run.len() > 1).map(|parts| parts.0);
        all.extend(heading.map(|label| Key { label, pens: Vec::new() }));
        let skipped = heading.map_or(0, |heading| heading.len() + " = ".len());
        all.extend(run.iter().map(|key| Key { label: &key.label[skipped..], pens: key.pens.clone() }));
    }
    all
}
