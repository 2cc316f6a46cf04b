use serde::{Deserialize, Serialize};

use super::axis::Axis;

/// The colours that readers can tell apart, and so the groups that share a panel by default.
pub const COLOURS: usize = 8;
/// The series of whatever needs no colour of its own: data behind a band, a contour, an estimate.
pub const NEUTRAL: usize = usize::MAX;

/// What to draw, free of colours and medium. A value that is not finite leaves a gap.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    /// A word for what it shows, by which files and settings name it.
    pub name: String,
    /// A caption for the screen and the report. Print leaves it out, since a paper brings its own.
    pub title: String,
    /// The user's title, which print shows too.
    pub heading: String,
    /// What was left out: `12 of 400 groups`. Every medium shows it.
    pub note: String,
    pub panels: Vec<Panel>,
    /// Fixes the panels in a row, as a scatter matrix needs; otherwise the renderer chooses.
    pub columns: Option<usize>,
    /// Axes with the same label have the same range.
    pub shares_axes: bool,
    pub legend: LegendPlace,
    /// The width and height in print.
    pub size_mm: [Option<f64>; 2],
    /// Of a page of several figures: how many of the panels each has, and the figure without them.
    pub parts: Vec<(usize, Figure)>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LegendPlace {
    /// In a corner that no mark touches, or else below.
    #[default]
    Auto,
    /// In the emptiest corner.
    Inside,
    Top,
    Right,
    Bottom,
    #[serde(rename = "none")]
    Hidden,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Panel {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    /// The colour scale of any heat map.
    pub heat: Axis,
    pub shading: Shading,
    /// A unit is equally long on both axes, as on a map.
    pub is_to_scale: bool,
    pub layers: Vec<Layer>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shading {
    /// Each value fills its own cell, as a voxel does.
    #[default]
    Cells,
    /// The values are samples of a smooth function.
    Smooth,
    /// Smooth, and only the low values matter: the colour fades out towards the top of its range.
    Valley,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    pub mark: Mark,
    /// Shown in the legend unless empty.
    pub label: String,
    /// Layers of one series share a colour.
    pub series: usize,
    /// The group of rows that it shows, if any. Where groups share a panel, they take the colours.
    pub group: String,
    /// Some of its points were dropped.
    pub is_thinned: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Mark {
    Points(Vec<[f64; 2]>),
    /// Points that do not count as the others do: censored, or left out.
    Hollow(Vec<[f64; 2]>),
    Line(Vec<[f64; 2]>),
    /// `[x, lower, upper]`; an infinite end runs to the edge of the panel.
    Band(Vec<[f64; 3]>),
    /// What closed curves enclose, with gaps between them. A hole runs the other way round.
    Region(Vec<[f64; 2]>),
    /// Error bars, as the rows of a band. They lie on their side if the y axis has categories.
    Ranges(Vec<[f64; 3]>),
    /// `[left, right, height]`. They lie on their side if the y axis has categories.
    Bars(Vec<[f64; 3]>),
    /// A reference line across the panel, such as a threshold.
    Horizontal(f64),
    Vertical(f64),
    /// The reference line y = x.
    Diagonal,
    /// `[x, y, slope]`, the slope on the axes' own scales (logarithmic where the axis is).
    Slopes(Vec<[f64; 3]>),
    /// Cell centres, and a value for each, `x` changing fastest.
    Heat {
        x: Vec<f64>,
        y: Vec<f64>,
        values: Vec<f64>,
    },
}

impl Figure {
    /// Its name is made of the title's first words, until [`Figure::named`] gives a better one.
    pub fn new(title: impl Into<String>, panels: Vec<Panel>) -> Self {
        let title = title.into();
        let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let name = words.take(4).collect::<Vec<_>>().join("-").to_lowercase();
        Figure { name, title, panels, ..Figure::default() }
    }

    pub fn named(self, name: &str) -> Self {
        Figure { name: name.to_owned(), ..self }
    }

    pub fn sharing_axes(self) -> Self {
        Figure { shares_axes: true, ..self }
    }

    /// Notes that it has only some of all the `things`, if so.
    pub fn showing(mut self, some: usize, all: usize, things: &str) -> Self {
        if some < all {
            self.note = joined(&self.note, &format!("{some} of {all} {things}"));
        }
        self
    }

    /// The heading or else the title, with the note.
    pub fn caption(&self) -> String {
        match (if self.heading.is_empty() { &self.title } else { &self.heading }, &self.note) {
            (title, note) if title.is_empty() || note.is_empty() => joined(title, note),
            (title, note) => format!("{title} ({note})"),
        }
    }

    /// Several figures on one page, lettered A, B, C.
    pub fn page(figures: Vec<Figure>) -> Figure {
        let mut page = Figure::default();
        for mut figure in figures.iter().flat_map(Figure::sections) {
            page.parts.push((figure.panels.len(), Figure { panels: Vec::new(), ..figure.clone() }));
            page.panels.append(&mut figure.panels);
        }
        page
    }

    /// The figures on a page; of any other figure, itself.
    pub fn sections(&self) -> Vec<Figure> {
        let mut panels = self.panels.iter().cloned();
        let section = |(count, part): &(usize, Figure)| {
            let legend = if self.legend == LegendPlace::Auto { part.legend } else { self.legend };
            Figure { panels: panels.by_ref().take(*count).collect(), legend, ..part.clone() }
        };
        if self.parts.is_empty() { vec![self.clone()] } else { self.parts.iter().map(section).collect() }
    }

    pub fn layers(&self) -> impl Iterator<Item = &Layer> {
        self.panels.iter().flat_map(|panel| &panel.layers)
    }
}

/// The letter of a page's part.
pub fn letter(part: usize) -> String {
    ('A'..='Z').nth(part).map_or_else(|| (part + 1).to_string(), String::from)
}

/// Two labels, either of which may be empty, as one.
pub fn joined(first: &str, second: &str) -> String {
    if first.is_empty() || second.is_empty() { format!("{first}{second}") } else { format!("{first}, {second}") }
}

impl Mark {
    /// Bars of these lengths at the places 0, 1, 2, … of an axis of names.
    pub fn named_bars(lengths: impl IntoIterator<Item = f64>) -> Mark {
        Mark::Bars((0..).map(f64::from).zip(lengths).map(|(at, length)| [at - 0.35, at + 0.35, length]).collect())
    }

    /// Whether it is drawn as separate points, solid or hollow.
    pub fn is_data(&self) -> bool {
        matches!(self, Mark::Points(_) | Mark::Hollow(_))
    }

    /// Those of a mark that is given by points; otherwise none.
    pub fn points(&self) -> &[[f64; 2]] {
        match self {
            Mark::Points(all) | Mark::Hollow(all) | Mark::Line(all) | Mark::Region(all) => all,
            _ => &[],
        }
    }
}

impl Panel {
    pub fn new(x: Axis, y: Axis) -> Self {
        Panel { x, y, ..Panel::default() }
    }

    pub fn titled(self, title: impl Into<String>) -> Self {
        Panel { title: title.into(), ..self }
    }

    pub fn shaded(self, heat: Axis) -> Self {
        Panel { heat, ..self }
    }

    pub fn with(mut self, series: usize, label: impl Into<String>, mark: Mark) -> Self {
        self.add(series, label, mark);
        self
    }

    pub fn add(&mut self, series: usize, label: impl Into<String>, mark: Mark) {
        self.layers.push(Layer { mark, label: label.into(), series, group: String::new(), is_thinned: false });
    }

    /// Hollow points, with a key in the legend only if there are any.
    pub fn add_censored(&mut self, series: usize, points: Vec<[f64; 2]>) {
        if !points.is_empty() {
            self.add(series, "censored", Mark::Hollow(points));
        }
    }

    /// Makes the x and y axes logarithmic or not. Slopes keep their directions in the plane.
    pub fn set_logs(&mut self, logs: [bool; 2]) {
        let stretch = |[x, y]: [f64; 2], logs: [bool; 2]| {
            let unit = |value: f64, log: bool| if log { value * std::f64::consts::LN_10 } else { 1.0 };
            unit(y, logs[1]) / unit(x, logs[0])
        };
        let old = [self.x.log, self.y.log];
        for layer in self.layers.iter_mut().filter(|_| old != logs) {
            if let Mark::Slopes(slopes) = &mut layer.mark {
                slopes.iter_mut().for_each(|[x, y, slope]| *slope *= stretch([*x, *y], old) / stretch([*x, *y], logs));
            }
        }
        [self.x.log, self.y.log] = logs;
    }

    /// It only holds a place in a matrix.
    pub fn is_blank(&self) -> bool {
        *self == Panel::default()
    }

    /// Its bars and ranges run from left to right.
    pub fn is_lying(&self) -> bool {
        !self.y.categories.is_empty()
    }

    /// The colour scale's own label, or else the heat map's.
    pub(super) fn heat_label(&self) -> &str {
        let map = self.layers.iter().find(|layer| matches!(layer.mark, Mark::Heat { .. }));
        map.filter(|_| self.heat.label.is_empty()).map_or(&self.heat.label, |layer| &layer.label)
    }
}
