use serde::{Deserialize, Serialize};

/// What to draw, free of size, colours and medium. A value that is not finite leaves a gap.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    pub title: String,
    pub panels: Vec<Panel>,
    /// Fixes the panels in a row, as a scatter matrix needs; otherwise the renderer chooses.
    pub columns: Option<usize>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Panel {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    /// The colour scale of any heat map.
    pub heat: Axis,
    pub layers: Vec<Layer>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    pub label: String,
    pub log: bool,
    /// By default the range of the marks.
    pub range: Option<[f64; 2]>,
    /// Names for the positions 0, 1, 2, …, in place of numbers.
    pub categories: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    pub mark: Mark,
    /// Shown in the legend unless empty.
    pub label: String,
    /// Layers of one series share a colour, marker and dash.
    pub series: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Mark {
    Points(Vec<[f64; 2]>),
    Line(Vec<[f64; 2]>),
    /// `[x, lower, upper]`; an infinite end runs to the edge of the panel.
    Band(Vec<[f64; 3]>),
    /// `[left, right, height]`.
    Bars(Vec<[f64; 3]>),
    /// A reference line across the panel, such as a threshold.
    Horizontal(f64),
    Vertical(f64),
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
    pub fn new(title: impl Into<String>, panels: Vec<Panel>) -> Self {
        Figure { title: title.into(), panels, columns: None }
    }
}

impl Panel {
    pub fn new(x: Axis, y: Axis) -> Self {
        Panel { x, y, ..Panel::default() }
    }

    pub fn titled(mut self, title: impl Into<String>) -> Self {
        self.title = title.into();
        self
    }

    pub fn shaded(mut self, heat: Axis) -> Self {
        self.heat = heat;
        self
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

    /// How many of its points a logarithmic axis cannot show.
    pub fn lost_to_logs(&self) -> usize {
        let view = super::View::of(self);
        let lost = |[x, y]: &&[f64; 2]| view.x.share(*x).min(view.y.share(*y)) == f64::NEG_INFINITY;
        let count = |layer: &Layer| match &layer.mark {
            Mark::Points(points) | Mark::Line(points) => points.iter().filter(lost).count(),
            _ => 0,
        };
        self.layers.iter().map(count).sum()
    }

    /// It only holds a place in a matrix.
    pub fn is_blank(&self) -> bool {
        *self == Panel::default()
    }

    /// The colour scale's own label, or else the heat map's.
    pub(super) fn heat_label(&self) -> &str {
        let map = self.layers.iter().find(|layer| matches!(layer.mark, Mark::Heat { .. }));
        map.filter(|_| self.heat.label.is_empty()).map_or(&self.heat.label, |layer| &layer.label)
    }

    pub fn with(mut self, series: usize, label: impl Into<String>, mark: Mark) -> Self {
        self.layers.push(Layer { mark, label: label.into(), series });
        self
    }
}

impl Axis {
    pub fn new(label: impl Into<String>) -> Self {
        Axis { label: label.into(), ..Axis::default() }
    }

    pub fn log(mut self, log: bool) -> Self {
        self.log = log;
        self
    }
}
