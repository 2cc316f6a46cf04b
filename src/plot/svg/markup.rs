use crate::plot::legend::{harmless, shortened, width};
use crate::plot::shapes::Point;

pub const FONT: f64 = 12.0;
/// Of a sans-serif character, on the generous side.
const CHARACTER_WIDTH: f64 = 0.58 * FONT;
pub const INK: &str = "#222";

/// Text that stays text in XML and HTML, attributes included.
pub fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for (original, c) in text.chars().zip(harmless(text)) {
        match c {
            '&' => safe.push_str("&amp;"),
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '"' => safe.push_str("&quot;"),
            '\'' => safe.push_str("&#39;"),
            ' ' => safe.push(original),
            c => safe.push(c),
        }
    }
    safe
}

pub fn text_width(text: &str) -> f64 {
    width(text) as f64 * CHARACTER_WIDTH
}

pub fn fitted(text: &str, room: f64) -> String {
    shortened(text, (room / CHARACTER_WIDTH + 0.01) as usize, '…')
}

#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

pub struct Svg(String);

impl Svg {
    pub fn open(width: f64, height: f64, title: &str) -> Svg {
        let mut svg = Svg(String::new());
        svg.line(&format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" font-family="Helvetica, Arial, sans-serif" font-size="{FONT}" fill="{INK}">"#
        ));
        svg.line(&format!("<title>{}</title>", escaped(title)));
        svg.line(&format!(r##"<rect width="{width}" height="{height}" fill="#fff"/>"##));
        svg
    }

    pub fn line(&mut self, markup: &str) {
        self.0.push_str(markup);
        self.0.push('\n');
    }

    /// Each of the `attributes` has a space before it.
    pub fn text(&mut self, [x, y]: Point, anchor: Anchor, attributes: &str, text: &str) {
        let anchor = match anchor {
            Anchor::Start => "",
            Anchor::Middle => r#" text-anchor="middle""#,
            Anchor::End => r#" text-anchor="end""#,
        };
        if !text.is_empty() {
            self.line(&format!(r#"<text x="{x:.1}" y="{y:.1}"{anchor}{attributes}>{}</text>"#, escaped(text)));
        }
    }

    /// Turned anticlockwise about its anchor.
    pub fn turned_text(&mut self, [x, y]: Point, degrees: f64, anchor: Anchor, text: &str) {
        self.text([x, y], anchor, &format!(r#" transform="rotate({} {x:.1} {y:.1})""#, -degrees), text);
    }

    pub fn path(&mut self, data: &str, attributes: &str) {
        if !data.is_empty() {
            self.line(&format!(r#"<path d="{data}" {attributes}/>"#));
        }
    }

    pub fn close(mut self) -> String {
        self.line("</svg>");
        self.0
    }
}

pub fn polyline(points: impl IntoIterator<Item = Point>) -> String {
    let step = |(index, [x, y]): (usize, Point)| format!("{}{x:.2} {y:.2}", if index == 0 { 'M' } else { 'L' });
    points.into_iter().enumerate().map(step).collect()
}

pub fn rectangle([left, right, top, bottom]: [f64; 4]) -> String {
    format!("M{left:.1} {top:.1}H{right:.1}V{bottom:.1}H{left:.1}Z")
}
