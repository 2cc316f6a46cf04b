//! Panels in rows and columns, with plot areas of one size and their axes in line.

use itertools::Itertools;

use super::axes::{Shown, level_title, surround, upright_title};
use super::font::LABEL;
use super::marks::paint;
use super::scene::{MM, Room, Scene};
use crate::plot::figure::{Figure, Mark, Panel};
use crate::plot::heat;
use crate::plot::legend::Pens;
use crate::plot::shapes::{Area, Point};
use crate::plot::ticks::Ruler;
use crate::plot::view::View;

/// Between the labels of one panel and those of the next.
const GUTTER: f64 = 7.5;
const LEAST_SIDE: f64 = 10.0;
/// The height of a plot area for its width, unless its marks call for another.
const ASPECT: f64 = 0.72;

pub struct Grid<'a> {
    panels: &'a [Panel],
    views: Vec<View>,
    columns: usize,
    /// Of the x and the y axis, where several panels have the same: it is then written once.
    titles: [Option<String>; 2],
}

/// Panels as they were drawn.
pub struct Drawn {
    pub scene: Scene,
    /// From the first plot area to the last.
    pub plots: Room,
    /// The plot area of every place in the grid.
    pub rooms: Vec<Room>,
}

/// The room that labels take before and after the plot areas of each column, or of each row.
struct Margins(Vec<[f64; 2]>);

impl Margins {
    fn total(&self) -> f64 {
        self.0.as_flattened().iter().sum::<f64>() + GUTTER * self.0.len().saturating_sub(1) as f64
    }

    /// What lies between the first plot area and the last.
    fn inner(&self) -> f64 {
        self.total() - self.0[0][0] - self.0[self.0.len() - 1][1]
    }

    /// Where the plot areas of a column or row begin.
    fn start(&self, index: usize, side: f64) -> f64 {
        self.0[..index].iter().map(|[before, after]| before + side + after + GUTTER).sum::<f64>() + self.0[index][0]
    }
}

/// As many as fit that width legibly, in rows of about equal length.
pub fn columns(figure: &Figure, width: f64) -> usize {
    let count = figure.panels.len().max(1);
    let fitting = |mm: f64| ((width / MM / mm) as usize).max(1);
    // Many panels shrink, so that they stay on a page. Those that share their axes need room only for their titles.
    let title = figure.panels.iter().map(|panel| LABEL.width(&panel.heading())).fold(0.0, f64::max) / MM;
    let narrowest = if figure.shares_axes { (title + 3.0).clamp(17.5, 29.0) } else { 29.0 };
    let square = (1.3 * count as f64).sqrt().ceil() as usize;
    let most = if count > 12 { square.clamp(fitting(40.0), fitting(narrowest)) } else { fitting(40.0) };
    figure.columns.unwrap_or(count.div_ceil(count.div_ceil(most))).clamp(1, count)
}

impl<'a> Grid<'a> {
    pub fn new(figure: &'a Figure, width: f64) -> Grid<'a> {
        let (panels, views) = (&figure.panels[..], figure.views());
        let titles = [0, 1].map(|k| {
            let filled = panels.iter().zip(&views).filter(|(panel, _)| !panel.is_blank());
            let mut all =
                filled.map(|(panel, view)| Ruler::for_print([&panel.x, &panel.y][k], [&view.x, &view.y][k]).title());
            all.all_equal_value().ok().filter(|_| panels.len() > 1)
        });
        Grid { panels, views, columns: columns(figure, width), titles }
    }

    /// Whether the last row leaves a place free.
    pub fn has_vacancy(&self) -> bool {
        !self.panels.len().is_multiple_of(self.columns)
    }

    /// `span` is the height from the top of the first plot area to the bottom of the last.
    pub fn draw(&self, pens: &Pens, width: f64, span: Option<f64>) -> Drawn {
        let (margins, size) = self.measure(width, span);
        let corner = |index: usize| {
            [margins[0].start(index % self.columns, size[0]), margins[1].start(index / self.columns, size[1])]
        };
        let mut scene = Scene::of_size([width, margins[1].total() + self.rows() as f64 * size[1]]);
        let mut rooms = Vec::from_iter((0..self.rows() * self.columns).map(|index| Room::at(corner(index), size)));
        let plots = rooms.iter().fold(rooms[0], |all, room| all.with([room.right, room.bottom]));
        for index in self.filled() {
            let (panel, area) = (&self.panels[index], self.area(index, size));
            scene.place(paint(panel, &area, pens), corner(index));
            let margin = margins[0].0[index % self.columns][0];
            scene.place(surround(panel, &area, self.shown(index), margin), corner(index));
            rooms[index] = Room::at(corner(index), [area.width, area.height]);
        }
        let [below, beside] = self.common_titles(plots.size());
        let top = scene.size[1] - below.size[1];
        scene.place(below, [plots.left, top]);
        scene.place(beside, [0.0, plots.top]);
        Drawn { scene, plots, rooms }
    }

    /// The margins of the columns and of the rows, and the size of a plot area.
    fn measure(&self, width: f64, span: Option<f64>) -> ([Margins; 2], Point) {
        let counts = [self.columns, self.rows()];
        let mut margins = counts.map(|count| Margins(vec![[15.0; 2]; count]));
        let size = |margins: &[Margins; 2]| {
            let across = ((width - margins[0].total()) / counts[0] as f64).max(LEAST_SIDE);
            let down = span.map_or_else(|| self.height(across), |span| (span - margins[1].inner()) / counts[1] as f64);
            [across, down.max(LEAST_SIDE)]
        };
        // The ticks depend on the size of the areas, and that on the room that their labels take.
        for round in 0..4 {
            let size = size(&margins);
            let [below, beside] = self.common_titles([0, 1].map(|k| counts[k] as f64 * size[k] + margins[k].inner()));
            if round < 2 {
                margins.iter_mut().for_each(|margins| margins.0.fill([0.0; 2]));
            }
            for index in self.filled() {
                let bounds = surround(&self.panels[index], &self.area(index, size), self.shown(index), 0.0).bounds();
                let mut needs = [[-bounds.left, bounds.right - size[0]], [-bounds.top, bounds.bottom - size[1]]];
                let places = [index % self.columns, index / self.columns];
                needs[0][0] += if places[0] == 0 { beside.size[0] } else { 0.0 };
                if places[1] + 1 == counts[1] {
                    needs[1][1] += below.size[1];
                } else if index + self.columns >= self.panels.len() {
                    // Its labels hang into the vacant place below.
                    needs[1][1] = (needs[1][1] - size[1] / 2.0).max(0.0);
                }
                for (k, place) in places.into_iter().enumerate() {
                    margins[k].0[place] = [0, 1].map(|side| margins[k].0[place][side].max(needs[k][side]));
                }
            }
        }
        let size = size(&margins);
        (margins, size)
    }

    fn common_titles(&self, [width, height]: Point) -> [Scene; 2] {
        let [x, y] = self.titles.each_ref().map(|title| title.as_deref().unwrap_or_default());
        [level_title(x, width), upright_title(y, height)]
    }

    fn rows(&self) -> usize {
        self.panels.len().div_ceil(self.columns).max(1)
    }

    fn filled(&self) -> impl Iterator<Item = usize> {
        self.panels.iter().positions(|panel| !panel.is_blank())
    }

    /// The height for its width that a map must have.
    fn proportion(&self, index: usize) -> Option<f64> {
        let View { x, y } = self.views[index];
        Some(y.span() / x.span()).filter(|ratio| self.panels[index].is_to_scale && (0.1..4.0).contains(ratio))
    }

    /// What the panels ask for, at that width.
    fn height(&self, width: f64) -> f64 {
        let is_matrix = self.panels.iter().any(Panel::is_blank);
        let wish = |index: usize| {
            let panel = &self.panels[index];
            match self.proportion(index) {
                Some(ratio) => ratio.min(1.5) * width,
                None if heat::scale(panel).is_some() => 0.9 * width,
                None if panel.is_lying() => {
                    let names = panel.y.categories.len() as f64;
                    (13.0 * names + 8.0).min((9.0 * names).clamp(270.0, 600.0))
                }
                None if is_matrix || panel.layers.iter().any(|layer| layer.mark == Mark::Diagonal) => 0.9 * width,
                None => (ASPECT * width).clamp(0.9 * width.min(90.0), 190.0),
            }
        };
        self.filled().map(wish).fold(0.0, f64::max)
    }

    fn area(&self, index: usize, [width, height]: Point) -> Area {
        let (width, height) = match self.proportion(index) {
            Some(ratio) => (width.min(height / ratio), height.min(width * ratio)),
            None => (width, height),
        };
        Area { view: self.views[index], width, height, is_lying: self.panels[index].is_lying() }
    }

    fn shown(&self, index: usize) -> Shown {
        let (panel, view, column) = (&self.panels[index], self.views[index], index % self.columns);
        let differs = |neighbour: Option<usize>, is_same: &dyn Fn(&Panel, View) -> bool| {
            neighbour.is_none_or(|k| k >= self.panels.len() || !is_same(&self.panels[k], self.views[k]))
        };
        let (left, right) = ((column > 0).then(|| index - 1), (column + 1 < self.columns).then_some(index + 1));
        let numbers = [
            differs(Some(index + self.columns), &|other, theirs| other.x == panel.x && theirs.x == view.x),
            // A colour bar would stand between the axis and the labels that serve for it.
            differs(left, &|other, theirs| other.y == panel.y && theirs.y == view.y && other.heat == panel.heat),
        ];
        let colour_bar =
            differs(right, &|other, _| other.heat == panel.heat && heat::scale(other) == heat::scale(panel));
        let is_named_above = self.columns > 1 && self.panels[0].heat_label() != self.panels[1].heat_label();
        Shown { numbers, titles: [0, 1].map(|k| numbers[k] && self.titles[k].is_none()), colour_bar, is_named_above }
    }
}
