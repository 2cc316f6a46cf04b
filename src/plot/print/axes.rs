//! What surrounds a panel's marks: axes, their titles, the panel's own, and a colour bar.

use super::font::{LABEL, SMALL};
use super::palette::{self, BLACK, WHITE};
use super::scene::{Image, Item, Look, Room, Scene, Shape, Text};
use crate::plot::axis::Axis;
use crate::plot::figure::{Panel, Shading, joined};
use crate::plot::heat::{self, TOP};
use crate::plot::scale::Scale;
use crate::plot::shapes::{Area, Point};
use crate::plot::ticks::{Ruler, Tick, apart, common_power, minor};

const TICK: f64 = 3.0;
const RULE: f64 = 0.6;
/// Between ticks, their labels and the axis's title.
const GAP: f64 = 2.2;
/// The name of a category is cut off beyond this.
const LONGEST_NAME: f64 = 110.0;
const BAR_WIDTH: f64 = 7.0;

/// Which of its labels a panel shows. It does without those that a neighbour, or the whole figure, shows for it.
#[derive(Clone, Copy)]
pub struct Shown {
    /// Of the x and the y axis.
    pub numbers: [bool; 2],
    pub titles: [bool; 2],
    pub colour_bar: bool,
    /// What the colours mean stands above the panel, since beside it that would pass for the next one's axis.
    pub is_named_above: bool,
}

/// Around an area whose top left corner is the origin. The title of the y axis starts at least `margin` to its left.
pub fn surround(panel: &Panel, area: &Area, shown: Shown, margin: f64) -> Scene {
    let &Area { width, height, .. } = area;
    let (x, y) = (Ruler::for_print(&panel.x, &area.view.x), Ruler::for_print(&panel.y, &area.view.y));
    let mut scene = x.horizontal(area, shown.numbers[0]);
    if shown.titles[0] {
        scene.place(level_title(&x.title(), width), [0.0, scene.bounds().bottom]);
    }
    if !panel.y.is_bare {
        let axis = y.upright(height, -1.0, shown.numbers[1]);
        if shown.titles[1] {
            let title = upright_title(&y.title(), height);
            let left = (axis.bounds().left - title.size[0]).min(-margin);
            scene.place(title, [left, 0.0]);
        }
        scene.place(axis, [0.0; 2]);
    }
    let (mut heading, heat) = (panel.heading(), Axis { label: panel.heat_label().to_owned(), ..panel.heat.clone() });
    if let Some(scale) = heat::scale(panel) {
        let ruler = Ruler::for_print(&heat, &scale);
        if shown.is_named_above {
            heading = joined(&ruler.title(), &heading);
        }
        scene.draw([Shape::Polygon(Room::at([0.0; 2], [width, height]).corners())], Look::stroked(BLACK, RULE));
        if shown.colour_bar {
            let bar = colour_bar(ruler, panel.shading, height, !shown.is_named_above);
            scene.place(bar, [width + 7.0, 0.0]);
        }
    }
    for (index, line) in LABEL.wrapped(&heading, width + 6.0, 2).into_iter().rev().enumerate() {
        scene.write(Text::new(line, LABEL, [width / 2.0, -4.5 - index as f64 * LABEL.leading()], 0.5));
    }
    scene
}

fn colour_bar(axis: Ruler, shading: Shading, height: f64, is_titled: bool) -> Scene {
    let (mut scene, room) = (Scene::default(), Room::at([0.0; 2], [BAR_WIDTH, height]));
    let levels = (0..=TOP).rev().flat_map(|level| [level; 16]).collect();
    let (pixels, palette) = ([16, usize::from(TOP) + 1], palette::of_levels(shading));
    scene.items.push(Item::Image(Image { room, pixels, levels, palette }));
    scene.draw([Shape::Polygon(room.corners())], Look::stroked(BLACK, RULE));
    scene.place(axis.upright(height, 1.0, true), [BAR_WIDTH, 0.0]);
    if is_titled {
        scene.place(upright_title(&axis.title(), height), [scene.bounds().right + GAP, 0.0]);
    }
    scene
}

/// Centred on that width, with a gap above.
pub fn level_title(title: &str, width: f64) -> Scene {
    let mut scene = Scene::default();
    for line in LABEL.wrapped(title, width + 10.0, 3) {
        scene.write(Text::new(line, LABEL, [width / 2.0, scene.size[1] + GAP + 0.8 * LABEL.size], 0.5));
        scene.size[1] += LABEL.leading();
    }
    scene.size[1] = scene.bounds().bottom;
    scene
}

/// Centred on that height, with a gap to its right.
pub fn upright_title(title: &str, height: f64) -> Scene {
    let mut scene = Scene::default();
    for line in LABEL.wrapped(title, height + 14.0, 3) {
        let at = [scene.size[0] + 0.85 * LABEL.size, height / 2.0];
        scene.write(Text { degrees: 90.0, ..Text::new(line, LABEL, at, 0.5) });
        scene.size[0] += LABEL.leading();
    }
    scene.size[0] += if title.is_empty() { 0.0 } else { 1.3 * GAP };
    scene
}

impl<'a> Ruler<'a> {
    /// Its numbers share a power of ten, if there is a label to hold that.
    pub fn for_print(axis: &'a Axis, scale: &'a Scale) -> Self {
        let has_power = !axis.label.is_empty() && axis.categories.is_empty();
        Ruler { axis, scale, power: if has_power { common_power(scale) } else { 0 } }
    }

    /// The label, with any power of ten that the numbers count in: `dose (×10^{-9} M)`.
    pub fn title(&self) -> String {
        let (label, power) = (&self.axis.label, self.power);
        match label.find(" (").or(label.find(" [")) {
            _ if self.axis.is_bare => String::new(),
            _ if power == 0 => label.clone(),
            Some(unit) => format!("{}×10^{{{power}}} {}", &label[..unit + 2], &label[unit + 2..]),
            None => format!("{label} (×10^{{{power}}})"),
        }
    }

    /// A tick's label with a true minus sign and a true power of ten.
    fn typeset(&self, label: &str) -> String {
        match label.split_once('e') {
            _ if !self.axis.categories.is_empty() => SMALL.fitted(label, LONGEST_NAME),
            Some(("1", power)) if self.axis.log => format!("10^{{{power}}}"),
            Some((factor, power)) => format!("{}×10^{{{power}}}", factor.replace('-', "−")),
            None => label.replace('-', "−"),
        }
    }

    /// About one for each `spacing`, if their labels have the `room` that they need.
    fn spaced_ticks(&self, length: f64, spacing: f64, room: impl Fn(&str) -> f64) -> Vec<Tick> {
        let most = match self.axis.categories.len() {
            0 => (length / spacing) as usize + if self.scale.log && self.scale.span() > 1.0 { 7 } else { 3 },
            names => names,
        };
        self.ticks(most, |ticks| apart(ticks, length, &room))
    }

    /// The line and the ticks. `place` takes a share along the axis and a distance outwards.
    fn rule(&self, length: f64, ticks: &[Tick], place: impl Fn(f64, f64) -> Point) -> Scene {
        let mut scene = Scene::default();
        let tick = |share: f64, size: f64| Shape::Line(vec![place(share, 0.0), place(share, size)]);
        let line = Shape::Line(vec![place(-0.5 * RULE / length, 0.0), place(1.0 + 0.5 * RULE / length, 0.0)]);
        scene.draw(ticks.iter().map(|major| tick(major.share, TICK)).chain([line]), Look::stroked(BLACK, RULE));
        let small = minor(self.scale, length).into_iter().map(|share| tick(share, 0.55 * TICK));
        scene.draw(small, Look::stroked(BLACK, 0.4));
        if let Some(share) = self.scale.break_at().filter(|share| (0.0..1.0).contains(share)) {
            let at = |along: f64, out: f64| place(share + along / length, out);
            scene.draw([Shape::Line(vec![at(-1.3, 0.0), at(1.3, 0.0)])], Look::stroked(WHITE, 2.0 * RULE));
            let slashes = [-1.3, 1.3].map(|along| Shape::Line(vec![at(along - 1.0, 2.4), at(along + 1.0, -2.4)]));
            scene.draw(slashes, Look::stroked(BLACK, RULE));
        }
        scene
    }

    fn horizontal(&self, &Area { width, height, .. }: &Area, is_labelled: bool) -> Scene {
        let (names, needs) = (&self.axis.categories, |label: &str| SMALL.width(&self.typeset(label)) + 6.0);
        let is_slanted =
            names.iter().any(|name| needs(name) > width / names.len() as f64 + 3.0 && name.chars().count() > 3);
        let ticks = self.spaced_ticks(width, 42.0, |label| if is_slanted { SMALL.leading() } else { needs(label) });
        let mut scene = self.rule(width, &ticks, |share, out| [share * width, height + out]);
        for tick in ticks.iter().filter(|_| is_labelled) {
            let (label, x, y) = (self.typeset(&tick.label), tick.share * width, height + TICK + GAP);
            scene.write(match is_slanted {
                true => Text { degrees: 45.0, ..Text::new(label, SMALL, [x + 2.0, y + 3.0], 1.0) },
                false => Text::new(label, SMALL, [x, y + 0.8 * SMALL.size], 0.5),
            });
        }
        scene
    }

    /// Down from the origin, with its numbers to the left if `side` is -1 and to the right if it is 1.
    fn upright(&self, height: f64, side: f64, is_labelled: bool) -> Scene {
        let room = if self.axis.categories.is_empty() { 1.3 } else { 1.0 } * SMALL.leading();
        let ticks = self.spaced_ticks(height, 34.0, |_| room);
        let mut scene = self.rule(height, &ticks, |share, out| [side * out, (1.0 - share) * height]);
        for tick in ticks.iter().filter(|_| is_labelled) {
            let at = [side * (TICK + 0.7 * GAP), (1.0 - tick.share) * height + SMALL.middle()];
            scene.write(Text::new(self.typeset(&tick.label), SMALL, at, (1.0 - side) / 2.0));
        }
        scene
    }
}
