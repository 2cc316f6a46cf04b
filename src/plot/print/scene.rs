//! A laid-out picture: shapes, text and images, in points from its top left corner.

use super::font::{Font, Glyph};
use super::palette::{BLACK, Colour};
use crate::plot::shapes::Point;

/// Points in a millimetre.
pub const MM: f64 = 72.0 / 25.4;

/// A figure as it will be printed.
#[derive(Default)]
pub struct Scene {
    pub(super) size: Point,
    pub(super) title: String,
    /// From back to front.
    pub(super) items: Vec<Item>,
}

pub enum Item {
    /// Each is painted on its own, so translucent ones add up.
    Shapes(Vec<Shape>, Look),
    Text(Text),
    Image(Image),
}

pub enum Shape {
    Line(Vec<Point>),
    /// A point that is not a number parts it into rings, which are filled by their winding number.
    Polygon(Vec<Point>),
    Circle(Point, f64),
}

pub enum Segment {
    Move(Point),
    Line(Point),
    Cubic([Point; 3]),
    Close,
}

#[derive(Clone, Copy, Default)]
pub struct Look {
    /// With its opacity.
    pub fill: Option<(Colour, f64)>,
    pub stroke: Option<Stroke>,
}

#[derive(Clone, Copy)]
pub struct Stroke {
    pub colour: Colour,
    pub width: f64,
    /// Lengths on and off; none if it is solid.
    pub dashes: &'static [f64],
}

pub struct Text {
    pub label: String,
    pub font: Font,
    pub colour: Colour,
    /// On the baseline.
    pub at: Point,
    /// The share of its width that comes before `at`.
    pub anchor: f64,
    /// Anticlockwise.
    pub degrees: f64,
}

pub struct Image {
    pub room: Room,
    pub pixels: [usize; 2],
    /// Indices into the palette, row after row from the top.
    pub levels: Vec<u8>,
    pub palette: Vec<Colour>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Room {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Room {
    pub fn at([left, top]: Point, [width, height]: Point) -> Room {
        Room { left, top, right: left + width, bottom: top + height }
    }

    pub fn size(&self) -> Point {
        [self.right - self.left, self.bottom - self.top]
    }

    pub fn corners(&self) -> Vec<Point> {
        vec![[self.left, self.top], [self.right, self.top], [self.right, self.bottom], [self.left, self.bottom]]
    }

    pub fn with(self, [x, y]: Point) -> Room {
        Room { left: self.left.min(x), top: self.top.min(y), right: self.right.max(x), bottom: self.bottom.max(y) }
    }
}

impl Look {
    pub fn filled(colour: Colour, opacity: f64) -> Look {
        Look { fill: Some((colour, opacity)), stroke: None }
    }

    pub fn stroked(colour: Colour, width: f64) -> Look {
        Look::dashed(colour, width, &[])
    }

    pub fn dashed(colour: Colour, width: f64, dashes: &'static [f64]) -> Look {
        Look { fill: None, stroke: Some(Stroke { colour, width, dashes }) }
    }
}

impl Shape {
    pub fn segments(&self) -> Vec<Segment> {
        let joined = |points: &[Point]| {
            let segment =
                |(index, &at): (usize, &Point)| if index == 0 { Segment::Move(at) } else { Segment::Line(at) };
            points.iter().enumerate().map(segment).collect::<Vec<_>>()
        };
        match *self {
            Shape::Line(ref points) => joined(points),
            Shape::Polygon(ref points) => {
                let rings = points.split(|point| point[0].is_nan());
                rings.flat_map(|ring| joined(ring).into_iter().chain([Segment::Close])).collect()
            }
            Shape::Circle([x, y], radius) => {
                // The cubic that meets a quarter circle at its ends and its middle.
                let handle = 4.0 / 3.0 * (std::f64::consts::SQRT_2 - 1.0);
                let quarter = |[c, s]: Point| {
                    let turned = |[a, b]: Point| [x + radius * (a * c - b * s), y + radius * (a * s + b * c)];
                    Segment::Cubic([[1.0, handle], [handle, 1.0], [0.0, 1.0]].map(turned))
                };
                let quarters = [[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]].map(quarter);
                [Segment::Move([x + radius, y])].into_iter().chain(quarters).chain([Segment::Close]).collect()
            }
        }
    }

    /// Its corners, or its centre.
    fn points(&self) -> &[Point] {
        match self {
            Shape::Line(points) | Shape::Polygon(points) => points,
            Shape::Circle(centre, _) => std::slice::from_ref(centre),
        }
    }

    /// How many points along its outline lie in a room, which counts as one more if the shape surrounds it.
    fn crowds(&self, room: &Room) -> usize {
        let holds = |[x, y]: &Point| (room.left..=room.right).contains(x) && (room.top..=room.bottom).contains(y);
        let (points, [x, y]) = (self.points(), [room.left, room.top]);
        let sides = points.len() - usize::from(matches!(self, Shape::Line(_))).min(points.len());
        let (mut inside, mut crossings) = (0, 0);
        for (a, b) in points.iter().zip(points.iter().cycle().skip(1)).take(sides) {
            let steps = ((b[0] - a[0]).hypot(b[1] - a[1]) / 2.0) as usize + 1;
            let along = |step: usize| [0, 1].map(|k| a[k] + (b[k] - a[k]) * step as f64 / steps as f64);
            inside += (0..steps).map(along).filter(holds).count();
            crossings += usize::from((a[1] > y) != (b[1] > y) && a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0]) > x);
        }
        inside + if matches!(self, Shape::Polygon(_)) { crossings % 2 } else { 0 }
    }
}

impl Text {
    pub fn new(label: impl Into<String>, font: Font, at: Point, anchor: f64) -> Text {
        Text { label: label.into(), font, colour: BLACK, at, anchor, degrees: 0.0 }
    }

    /// The place that lies so far along the baseline from `at`, and so far above it.
    fn place(&self, along: f64, up: f64) -> Point {
        let (sin, cos) = self.degrees.to_radians().sin_cos();
        [self.at[0] + along * cos - up * sin, self.at[1] - along * sin - up * cos]
    }

    /// Each glyph with its origin.
    pub fn glyphs(&self) -> Vec<(Glyph, Point)> {
        let (mut along, mut glyphs) = (-self.anchor * self.font.width(&self.label), Vec::new());
        for run in self.font.runs(&self.label) {
            for glyph in self.font.glyphs(&run) {
                let origin = self.place(along, run.rise);
                along += glyph.advance + glyph.kerning;
                glyphs.push((glyph, origin));
            }
        }
        glyphs
    }

    fn corners(&self) -> [Point; 4] {
        let width = self.font.width(&self.label);
        let (from, to) = (-self.anchor * width, (1.0 - self.anchor) * width);
        let (low, high) = (-0.22 * self.font.size, 0.85 * self.font.size);
        [[from, low], [from, high], [to, low], [to, high]].map(|[along, up]| self.place(along, up))
    }
}

impl Scene {
    pub fn size_mm(&self) -> [f64; 2] {
        self.size.map(|points| points / MM)
    }

    pub(super) fn of_size(size: Point) -> Scene {
        Scene { size, ..Scene::default() }
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &Text> {
        self.items.iter().filter_map(|item| if let Item::Text(text) = item { Some(text) } else { None })
    }

    /// Leaves out what would not show.
    pub(super) fn draw(&mut self, shapes: impl IntoIterator<Item = Shape>, look: Look) {
        let shapes: Vec<_> = shapes.into_iter().filter(|shape| !shape.points().is_empty()).collect();
        let shows = !shapes.is_empty() && (look.fill.is_some() || look.stroke.is_some());
        self.items.extend(shows.then_some(Item::Shapes(shapes, look)));
    }

    pub(super) fn write(&mut self, text: Text) {
        self.items.extend((!text.label.is_empty()).then_some(Item::Text(text)));
    }

    /// Takes in another scene, with its origin at a point.
    pub(super) fn place(&mut self, other: Scene, [right, down]: Point) {
        let shift = |point: &mut Point| *point = [point[0] + right, point[1] + down];
        for mut item in other.items {
            match &mut item {
                Item::Shapes(shapes, _) => shapes.iter_mut().for_each(|shape| match shape {
                    Shape::Line(points) | Shape::Polygon(points) => points.iter_mut().for_each(shift),
                    Shape::Circle(centre, _) => shift(centre),
                }),
                Item::Text(text) => shift(&mut text.at),
                Item::Image(Image { room, .. }) => *room = Room::at([room.left + right, room.top + down], room.size()),
            }
            self.items.push(item);
        }
    }

    /// The least room that holds its own size and all that is drawn.
    pub(super) fn bounds(&self) -> Room {
        self.items.iter().fold(Room::at([0.0; 2], self.size), |room, item| match item {
            Item::Shapes(shapes, _) => shapes.iter().flat_map(Shape::points).copied().fold(room, Room::with),
            Item::Text(text) => text.corners().into_iter().fold(room, Room::with),
            Item::Image(image) => image.room.corners().into_iter().fold(room, Room::with),
        })
    }

    /// How much of the drawing something in that room would hide; 0 if none.
    pub(super) fn crowding(&self, room: &Room) -> usize {
        let crowds = |item: &Item| match item {
            Item::Shapes(shapes, _) => shapes.iter().map(|shape| shape.crowds(room)).sum(),
            Item::Text(text) => Shape::Line(text.corners().to_vec()).crowds(room),
            Item::Image(image) => Shape::Polygon(image.room.corners()).crowds(room),
        };
        self.items.iter().map(crowds).sum()
    }
}
