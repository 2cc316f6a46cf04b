//! Figures as SVG. The markup has no ids or style sheets, so several can sit in one page.

mod marks;
mod markup;
mod panel;

use super::Figure;
use super::legend::Pens;
pub use markup::escaped;
use markup::{Anchor, FONT, Svg, text_width};
use panel::{Room, legend_height};

/// More panels than this are left out, and the title says so.
const MOST_PANELS: usize = 100;
const TITLE_HEIGHT: f64 = 30.0;
const BORDER: f64 = 8.0;

impl Figure {
    pub fn svg(&self) -> String {
        let panels = &self.panels[..self.panels.len().min(MOST_PANELS)];
        let title = match self.panels.len() - panels.len() {
            0 => self.title.clone(),
            _ => format!("{} (the first {MOST_PANELS} of {} panels)", self.title, self.panels.len()),
        };
        let natural =
            if panels.len() <= 3 { panels.len() } else { ((panels.len() as f64).sqrt().ceil() as usize).min(5) };
        let columns = self.columns.unwrap_or(natural).clamp(1, MOST_PANELS);
        let (width, height) = match columns {
            1 => (600.0, 380.0),
            2 => (400.0, 300.0),
            3 => (310.0, 250.0),
            _ => (250.0, 210.0),
        };
        let pens = Pens::of(panels);
        let shared = pens.shared_keys(panels);
        let own_legends = panels.iter().filter(|_| shared.is_none());
        let own_legend = own_legends.map(|panel| legend_height(&pens.keys([panel]), width)).fold(0.0, f64::max);
        let shared = shared.unwrap_or_default();

        let top = BORDER + if title.is_empty() { 0.0 } else { TITLE_HEIGHT };
        let (across, down) = (columns as f64 * width, panels.len().div_ceil(columns) as f64 * (height + own_legend));
        let mut svg = Svg::open(across + 2.0 * BORDER, top + down + legend_height(&shared, across) + BORDER, &title);
        let fitted = markup::fitted(&title, across * FONT / 15.0);
        svg.text(
            [BORDER + across / 2.0, BORDER + 16.0],
            Anchor::Middle,
            r#" font-size="15" font-weight="600""#,
            &fitted,
        );
        let room = |index: usize| {
            let (left, down) = ((index % columns) as f64 * width, (index / columns) as f64 * (height + own_legend));
            Room { left: BORDER + left, top: top + down, width, height }
        };
        // One gutter for all lines up their axes.
        let gutter = panels.iter().map(|panel| panel::gutter(panel, room(0))).fold(text_width("0"), f64::max);
        for (index, panel) in panels.iter().enumerate().filter(|(_, panel)| !panel.is_blank()) {
            let room = room(index);
            panel::draw(&mut svg, panel, &pens, room, gutter);
            if own_legend > 0.0 {
                panel::legend(&mut svg, &pens.keys([panel]), Room { top: room.top + height, ..room });
            }
        }
        panel::legend(&mut svg, &shared, Room { left: BORDER, top: top + down, width: across, height });
        svg.close()
    }
}
