//! A cursor in a figure, with zoom, pan and log axes.

use crate::plot::{Drawing, Figure, Frame, Mark, Panel, Sheet, View};
use crate::tui::commands::Command;

/// The share of the view by which one key pans it.
const PAN: f64 = 0.25;

#[derive(Default)]
pub struct Explorer {
    pub drawing: Option<Drawing>,
    /// A column and a row of the drawing, inside some panel if there is one.
    pub cursor: (usize, usize),
    /// The data point that the cursor has jumped to.
    pub point: Option<[f64; 2]>,
    /// The panel that fills the sheet, if one does.
    pub(super) alone: Option<(usize, View)>,
    /// Of a figure whose panels fill several sheets.
    sheet: usize,
}

fn holds(frame: &Frame, (column, row): (usize, usize)) -> bool {
    (frame.left..frame.left + frame.width).contains(&column) && (frame.top..frame.top + frame.height).contains(&row)
}

/// The panel's data points, or its curves' if it has none.
fn points(panel: &Panel) -> impl Iterator<Item = [f64; 2]> {
    let has_data = panel.layers.iter().any(|layer| matches!(&layer.mark, Mark::Points(points) if points.len() > 1));
    let counts = move |mark: &&Mark| mark.is_data() || (!has_data && matches!(mark, Mark::Line(_)));
    panel.layers.iter().map(|layer| &layer.mark).filter(counts).flat_map(Mark::points).copied()
}

impl Explorer {
    pub(super) fn of(figure: &Figure) -> Explorer {
        let alone = if let [only] = figure.panels.as_slice() { Some((0, View::of(only))) } else { None };
        Explorer { alone, ..Explorer::default() }
    }

    fn frames(&self) -> &[Frame] {
        self.drawing.as_ref().map_or(&[], |drawing| &drawing.frames)
    }

    /// The panel that the cursor is in.
    pub fn frame(&self) -> Option<Frame> {
        self.frames().iter().copied().find(|frame| holds(frame, self.cursor))
    }

    /// The values under the cursor.
    pub fn position(&self) -> Option<[f64; 2]> {
        self.point.or(self.frame().map(|frame| frame.point_at(self.cursor.0, self.cursor.1)))
    }

    /// Whether the figure has another sheet that way.
    pub fn can_turn(&self, is_forward: bool) -> bool {
        let sheets = self.drawing.as_ref().map_or(1, |drawing| drawing.pages);
        self.alone.is_none() && if is_forward { self.sheet + 1 < sheets } else { self.sheet > 0 }
    }

    pub(super) fn turn(&mut self, is_forward: bool) {
        self.sheet = if is_forward { self.sheet + 1 } else { self.sheet - 1 };
    }

    /// Keeps the cursor on the same values where they are still in view.
    pub(super) fn redraw(&mut self, figure: &Figure, sheet: Sheet) {
        let (before, position) = (self.frame(), self.position());
        let drawing = match &self.alone {
            Some((panel, view)) => figure.draw_panel(*panel, view, &sheet),
            None => figure.draw(&Sheet { page: self.sheet, ..sheet }),
        };
        if self.alone.is_none() {
            self.sheet %= drawing.pages;
        }
        let same = drawing.frames.iter().find(|frame| before.is_some_and(|before| before.panel == frame.panel));
        let kept = same.zip(position).and_then(|(frame, position)| frame.cell_of(position));
        let middle = same.or(drawing.frames.first()).map(|f| (f.left + f.width / 2, f.top + f.height / 2));
        self.point = self.point.filter(|_| kept.is_some());
        self.cursor = kept.or(middle).unwrap_or_default();
        self.drawing = Some(drawing);
    }

    pub(super) fn command(&mut self, command: Command, figure: &Figure, sheet: Sheet) {
        let Some((frame, position)) = self.frame().zip(self.position()) else { return };
        let (panel, view) = (&figure.panels[frame.panel], frame.view);
        let alone = |view: View| Some((frame.panel, view));
        self.alone = match command {
            Command::Left => return self.step(-1, 0),
            Command::Right => return self.step(1, 0),
            Command::Up => return self.step(0, -1),
            Command::Down => return self.step(0, 1),
            Command::NextPoint | Command::PreviousPoint => return self.jump(command, panel, &frame, position),
            Command::FarLeft => alone(view.panned(-PAN, 0.0)),
            Command::FarRight => alone(view.panned(PAN, 0.0)),
            Command::FarUp => alone(view.panned(0.0, PAN)),
            Command::FarDown => alone(view.panned(0.0, -PAN)),
            Command::Closer => alone(view.zoomed(2.0, position)),
            Command::Wider => alone(view.zoomed(0.5, position)),
            Command::LogX => alone(View::with_logs(panel, !view.x.log, view.y.log)),
            Command::LogY => alone(View::with_logs(panel, view.x.log, !view.y.log)),
            Command::Reset => self.alone.and(alone(View::of(panel))),
            Command::NextPanel if self.alone.is_none() => alone(view),
            Command::NextPanel => {
                let mut later = figure.panels.iter().enumerate().skip(frame.panel + 1);
                let next = later.find(|(_, panel)| !panel.layers.is_empty());
                next.map(|(index, panel)| (index, View::of(panel))).or(Explorer::of(figure).alone)
            }
            _ => return,
        };
        self.redraw(figure, sheet);
    }

    /// Moves to the next character that lies in a panel, over any axes between.
    fn step(&mut self, right: isize, down: isize) {
        let next = |&(column, row): &(usize, usize)| column.checked_add_signed(right).zip(row.checked_add_signed(down));
        let reach = self.frames().iter().map(|frame| frame.left + frame.width + frame.top + frame.height).max();
        let mut path = std::iter::successors(next(&self.cursor), next).take(reach.unwrap_or(0));
        self.cursor = path.find(|&cell| self.frames().iter().any(|frame| holds(frame, cell))).unwrap_or(self.cursor);
        self.point = None;
    }

    fn jump(&mut self, command: Command, panel: &Panel, frame: &Frame, from: [f64; 2]) {
        let sign = if command == Command::NextPoint { 1.0 } else { -1.0 };
        let order = |a: &[f64; 2], b: &[f64; 2]| {
            (sign * a[0]).total_cmp(&(sign * b[0])).then((sign * a[1]).total_cmp(&(sign * b[1])))
        };
        let visible = || points(panel).filter(|&point| frame.cell_of(point).is_some());
        let next =
            visible().filter(|point| order(point, &from).is_gt()).min_by(order).or_else(|| visible().min_by(order));
        if let Some(cell) = next.and_then(|point| frame.cell_of(point)) {
            (self.cursor, self.point) = (cell, next);
        }
    }
}
