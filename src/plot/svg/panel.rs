//! One panel with its axes, and legends.

use super::marks::{SWATCH, paint, shade, swatch};
use super::markup::{Anchor, FONT, INK, Svg, fitted, polyline, rectangle, text_width};
use crate::plot::legend::{Key, Pens};
use crate::plot::shapes::Area;
use crate::plot::ticks::{Tick, apart, ticks};
use crate::plot::{Axis, Panel, Scale, View, heat};

const TICK: f64 = 4.0;
const LINE_HEIGHT: f64 = 18.0;
/// Centres a line of text on a height.
const BASELINE: f64 = 0.35 * FONT;
const MOST_KEYS: usize = 30;

#[derive(Clone, Copy)]
pub struct Room {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

fn upright_ticks(scale: &Scale, axis: &Axis, height: f64) -> Vec<Tick> {
    let each = if axis.categories.is_empty() { 45.0 } else { FONT };
    ticks(scale, &axis.categories, (height / each) as usize + 2, |ticks| apart(ticks, height, |_| FONT + 2.0))
}

fn widest(ticks: &[Tick]) -> f64 {
    ticks.iter().map(|tick| text_width(&tick.label)).fold(0.0, f64::max)
}

/// Leaves room for the title above and the axis below.
fn plot_height(panel: &Panel, room: Room) -> (f64, f64) {
    let above = if panel.title.is_empty() { 10.0 } else { 28.0 };
    let below = 30.0 + if panel.x.label.is_empty() { 0.0 } else { LINE_HEIGHT } + 0.7 * slanted(&panel.x, room.width);
    (room.top + above, room.height - above - below)
}

/// The length of category names that are too long to stand side by side, else 0.
fn slanted(axis: &Axis, width: f64) -> f64 {
    let longest = axis.categories.iter().map(|name| text_width(name)).fold(0.0, f64::max);
    if (longest + 4.0) * axis.categories.len() as f64 > 0.75 * width { longest.min(0.2 * width) } else { 0.0 }
}

/// The width of the labels of the y axis's ticks.
pub fn gutter(panel: &Panel, room: Room) -> f64 {
    widest(&upright_ticks(&View::of(panel).y, &panel.y, plot_height(panel, room).1)).min(0.3 * room.width)
}

pub fn draw(svg: &mut Svg, panel: &Panel, pens: &Pens, room: Room, gutter: f64) {
    let view = View::of(panel);
    let (top, height) = plot_height(panel, room);
    let left = room.left + LINE_HEIGHT + gutter + 2.0 * TICK + 2.0;
    let shades = heat::scale(panel).map(|scale| upright_ticks(&scale, &panel.heat, height));
    let beside = shades.as_ref().map_or(16.0, |ticks| 36.0 + widest(ticks).min(0.2 * room.width) + LINE_HEIGHT);
    let plot = Room { left, top, width: room.left + room.width - beside - left, height };
    let (width, middle) = (plot.width, left + plot.width / 2.0);

    svg.text([middle, top - 9.0], Anchor::Middle, r#" font-weight="600""#, &fitted(&panel.title, width));
    svg.text([middle, room.top + room.height - 10.0], Anchor::Middle, "", &fitted(&panel.x.label, width));
    let label = fitted(&panel.y.label, room.height);
    svg.turned_text([room.left + FONT, top + height / 2.0], 90.0, Anchor::Middle, &label);
    axes(svg, panel, &view, plot, [slanted(&panel.x, room.width), gutter]);
    // A nested picture clips its contents.
    svg.line(&format!(r#"<svg x="{left:.1}" y="{top:.1}" width="{width:.1}" height="{height:.1}">"#));
    paint(svg, panel, &Area { view, width, height }, pens);
    svg.line("</svg>");
    if let Some(ticks) = shades {
        colour_bar(svg, &ticks, Room { left: left + width + 10.0, width: 12.0, ..plot });
        let at = [room.left + room.width - 8.0, top + height / 2.0];
        svg.turned_text(at, 90.0, Anchor::Middle, &fitted(panel.heat_label(), height));
    }
}

/// `longest` limits the labels of each axis's ticks; those of the x axis slant unless its limit is 0.
fn axes(svg: &mut Svg, panel: &Panel, view: &View, plot: Room, longest: [f64; 2]) {
    let Room { left, top, width, height } = plot;
    let (right, bottom) = (left + width, top + height);
    let (mut grid, mut frame) = (String::new(), polyline([[left, top], [left, bottom], [right, bottom]]));
    let most = if panel.x.categories.is_empty() { (width / 70.0) as usize + 3 } else { (width / FONT) as usize };
    let needs = |label: &str| if longest[0] > 0.0 { FONT + 2.0 } else { text_width(label) + 4.0 };
    for tick in ticks(&view.x, &panel.x.categories, most, |ticks| apart(ticks, width, needs)) {
        let x = left + tick.share * width;
        grid += &polyline([[x, top], [x, bottom]]);
        frame += &polyline([[x, bottom], [x, bottom + TICK]]);
        if longest[0] > 0.0 {
            svg.turned_text([x + BASELINE, bottom + TICK + 9.0], 45.0, Anchor::End, &fitted(&tick.label, longest[0]));
        } else {
            svg.text([x, bottom + TICK + FONT + 1.0], Anchor::Middle, "", &signed(&tick, &panel.x));
        }
    }
    for tick in upright_ticks(&view.y, &panel.y, height) {
        let y = bottom - tick.share * height;
        grid += &polyline([[left, y], [right, y]]);
        frame += &polyline([[left - TICK, y], [left, y]]);
        svg.text([left - TICK - 3.0, y + BASELINE], Anchor::End, "", &fitted(&signed(&tick, &panel.y), longest[1]));
    }
    svg.path(&grid, r##"fill="none" stroke="#ececec""##);
    svg.path(&frame, &format!(r#"fill="none" stroke="{INK}" stroke-width="0.8""#));
}

/// A number gets a true minus sign.
fn signed(tick: &Tick, axis: &Axis) -> String {
    if axis.categories.is_empty() { tick.label.replace('-', "−") } else { tick.label.clone() }
}

fn colour_bar(svg: &mut Svg, ticks: &[Tick], bar: Room) {
    const STEPS: u8 = 64;
    let (right, y) = (bar.left + bar.width, |share: f64| bar.top + (1.0 - share) * bar.height);
    for step in 0..STEPS {
        let [bottom, top] = [step, step + 1].map(|step| y(f64::from(step) / f64::from(STEPS)));
        shade(svg, &rectangle([bar.left, right, top, bottom]), step * 4 + 2);
    }
    for tick in ticks {
        svg.path(&polyline([[right, y(tick.share)], [right + 3.0, y(tick.share)]]), &format!(r#"stroke="{INK}""#));
        svg.text([right + 5.0, y(tick.share) + BASELINE], Anchor::Start, "", &signed(tick, &Axis::default()));
    }
}

/// An entry's label and the width that it takes. The last has no key if it counts those left out.
type Entry<'k, 'a> = (Option<&'k Key<'a>>, String, f64);

fn legend_lines<'k, 'a>(keys: &'k [Key<'a>], width: f64) -> Vec<Vec<Entry<'k, 'a>>> {
    let shown = keys.iter().take(MOST_KEYS).map(|key| (Some(key), fitted(key.label, width - 2.0 * SWATCH)));
    let rest = (keys.len() > MOST_KEYS).then(|| (None, format!("and {} more", keys.len() - MOST_KEYS)));
    let mut lines: Vec<Vec<Entry>> = Vec::new();
    for (key, label) in shown.chain(rest) {
        let needed = SWATCH + 24.0 + text_width(&label);
        match lines.last_mut().filter(|line| line.iter().map(|entry| entry.2).sum::<f64>() + needed <= width) {
            Some(line) => line.push((key, label, needed)),
            None => lines.push(vec![(key, label, needed)]),
        }
    }
    lines
}

pub fn legend_height(keys: &[Key], width: f64) -> f64 {
    legend_lines(keys, width).len() as f64 * LINE_HEIGHT
}

pub fn legend(svg: &mut Svg, keys: &[Key], room: Room) {
    for (index, line) in legend_lines(keys, room.width).iter().enumerate() {
        let y = room.top + (index as f64 + 0.5) * LINE_HEIGHT;
        let mut x = room.left + (room.width + 18.0 - line.iter().map(|entry| entry.2).sum::<f64>()) / 2.0;
        for (key, label, width) in line {
            key.iter().for_each(|key| swatch(svg, key, [x, y]));
            svg.text([x + SWATCH + 6.0, y + BASELINE], Anchor::Start, "", label);
            x += width;
        }
    }
}
