//! A drawing in the colours of a theme.

use ratatui::style::{Color, Style};
use ratatui::text::Span;

use super::text::Lines;
use crate::plot::{Drawing, Ink, NEUTRAL, Paint};
use crate::tui::theme::{Theme, rgb};

/// A grey that shows on dark and light backgrounds alike.
const NEUTRAL_FILL: Color = Color::Indexed(241);

pub fn drawing_lines(drawing: &Drawing, theme: &Theme) -> Lines {
    let span = |(text, paint): (String, Paint)| Span::styled(text, style(paint, theme));
    (0..drawing.height()).map(|row| drawing.runs(row).into_iter().map(span).collect()).collect()
}

fn style(Paint { ink, paper }: Paint, theme: &Theme) -> Style {
    let own = |ink: Ink| match ink {
        Ink::Blank | Ink::Label => Style::new(),
        Ink::Axis => theme.faint,
        Ink::Title => Style::new().bold(),
        Ink::Series(series) => theme.series(series),
        Ink::Edge(series) => theme.series(series).dim(),
        Ink::Fill(NEUTRAL) => Style::new().fg(NEUTRAL_FILL),
        Ink::Fill(series) => Style { fg: theme.series(series).fg.map(tint), ..Style::new() },
        Ink::Heat(level) => theme.heat(f64::from(level) / 255.0),
    };
    let Some(behind) = own(paper).fg else { return own(ink) };
    let front = match (ink, paper) {
        (Ink::Fill(_) | Ink::Heat(_), _) => own(ink).fg,
        // A terminal with sixteen colours would show a line in the very colour of its own band.
        (Ink::Series(series) | Ink::Edge(series), Ink::Fill(other)) if series != other => theme.series(series).fg,
        _ => Some(if is_dark(behind) { Color::White } else { Color::Black }),
    };
    Style { fg: front, ..Style::new().bg(behind) }
}

/// A colour that recedes. A theme's dark colours are meant for a light background, so they fade towards white.
fn tint(colour: Color) -> Color {
    let is_on_light = matches!(colour, Color::Rgb(..)) && is_dark(colour);
    let [red, green, blue] = rgb(colour).map(|part| if is_on_light { 170 + part / 3 } else { part / 2 });
    Color::Rgb(red, green, blue)
}

/// By its luma, with the weights of Rec. 601.
fn is_dark(colour: Color) -> bool {
    let [red, green, blue] = rgb(colour).map(u32::from);
    299 * red + 587 * green + 114 * blue < 128_000
}
