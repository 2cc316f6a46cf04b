//! Styles as escape codes, reduced to what the terminal can show.

use ratatui::style::{Color, Modifier};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Colours {
    None,
    Sixteen,
    Indexed,
    Rgb,
}

/// In the order of their codes.
const SIXTEEN: [Color; 16] = [
    Color::Black,
    Color::Red,
    Color::Green,
    Color::Yellow,
    Color::Blue,
    Color::Magenta,
    Color::Cyan,
    Color::Gray,
    Color::DarkGray,
    Color::LightRed,
    Color::LightGreen,
    Color::LightYellow,
    Color::LightBlue,
    Color::LightMagenta,
    Color::LightCyan,
    Color::White,
];

/// The levels of each primary in the 6 x 6 x 6 cube of a 256-colour terminal.
const CUBE: [u8; 6] = [0, 95, 135, 175, 215, 255];

const MODIFIERS: [(Modifier, u8); 5] = [
    (Modifier::BOLD, 1),
    (Modifier::DIM, 2),
    (Modifier::ITALIC, 3),
    (Modifier::UNDERLINED, 4),
    (Modifier::REVERSED, 7),
];

impl Colours {
    pub fn from_environment() -> Colours {
        let variable = |name| std::env::var(name).unwrap_or_default();
        if !variable("NO_COLOR").is_empty() {
            Colours::None
        } else if matches!(variable("COLORTERM").as_str(), "truecolor" | "24bit") {
            Colours::Rgb
        } else if variable("TERM").contains("256") {
            Colours::Indexed
        } else {
            Colours::Sixteen
        }
    }

    /// The code that sets exactly this style, whatever came before.
    pub fn escape(self, (foreground, background, modifiers): (Color, Color, Modifier)) -> String {
        let modifiers = MODIFIERS.iter().filter(|(modifier, _)| modifiers.contains(*modifier));
        let colours = [self.code(foreground, 30), self.code(background, 40)].into_iter().flatten();
        let codes: String = modifiers
            .map(|(_, code)| code.to_string())
            .chain(colours)
            .fold(String::new(), |all, code| all + ";" + &code);
        format!("\x1b[{codes}m")
    }

    fn code(self, colour: Color, base: usize) -> Option<String> {
        match (self, colour) {
            (Colours::None, _) => None,
            (Colours::Rgb, Color::Rgb(r, g, b)) => Some(format!("{};2;{r};{g};{b}", base + 8)),
            (Colours::Indexed, Color::Rgb(r, g, b)) => self.code(Color::Indexed(in_cube([r, g, b])), base),
            (Colours::Sixteen, Color::Rgb(r, g, b)) => self.code(by_hue([r, g, b]), base),
            (_, Color::Indexed(index @ ..16)) => self.code(SIXTEEN[usize::from(index)], base),
            (Colours::Sixteen, Color::Indexed(index)) => self.code(by_hue(rgb_of(index)), base),
            (_, Color::Indexed(index)) => Some(format!("{};5;{index}", base + 8)),
            _ => SIXTEEN.iter().position(|&named| named == colour).map(|i| (base + i % 8 + i / 8 * 60).to_string()),
        }
    }
}

fn in_cube(rgb: [u8; 3]) -> u8 {
    let level = |value: u8| (0..6).min_by_key(|&level| CUBE[usize::from(level)].abs_diff(value)).unwrap_or(0);
    16 + rgb.into_iter().fold(0, |index, value| 6 * index + level(value))
}

/// For an index past the first sixteen: the cube, then a ramp of greys.
fn rgb_of(index: u8) -> [u8; 3] {
    match index {
        232.. => [8 + 10 * (index - 232); 3],
        _ => [36, 6, 1].map(|stride| CUBE[usize::from((index - 16) / stride % 6)]),
    }
}

/// Keeps the hue, since the nearest colour by distance would turn every pastel grey.
fn by_hue([r, g, b]: [u8; 3]) -> Color {
    let (low, high) = (r.min(g).min(b), r.max(g).max(b));
    if high - low < 40 {
        return Color::DarkGray;
    }
    let strong = |value: u8| usize::from(value > low + (high - low) / 3);
    SIXTEEN[strong(r) + 2 * strong(g) + 4 * strong(b)]
}
