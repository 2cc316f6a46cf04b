//! The built-in font, and labels set in it.

use std::sync::LazyLock;

use ttf_parser::{Face, GlyphId};

use crate::plot::label::{self, LONGEST, Script, scripts};

/// Regular and bold.
pub const FILES: [&[u8]; 2] = [include_bytes!("fonts/Arimo-Regular.ttf"), include_bytes!("fonts/Arimo-Bold.ttf")];
pub static FACES: LazyLock<[Face; 2]> =
    LazyLock::new(|| FILES.map(|file| Face::parse(file, 0).expect("the built-in fonts are valid")));

/// The size of superscripts and subscripts, as a share of the text's.
const SCRIPT: f64 = 0.72;

/// Sizes are in points, and within the 5 to 9 that journals ask for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Font {
    pub size: f64,
    pub is_bold: bool,
}

pub const SMALL: Font = Font { size: 7.0, is_bold: false };
pub const LABEL: Font = Font { size: 8.0, is_bold: false };
pub const HEADING: Font = Font { size: 9.0, is_bold: true };

/// Text at one height above the baseline.
pub struct Run {
    pub text: String,
    pub size: f64,
    pub rise: f64,
}

pub struct Glyph {
    /// `None` if the font lacks the character.
    pub id: Option<GlyphId>,
    pub character: char,
    pub size: f64,
    pub rise: f64,
    pub advance: f64,
    /// Added to the advance, to suit the next glyph.
    pub kerning: f64,
}

impl Font {
    pub fn face(self) -> &'static Face<'static> {
        &FACES[usize::from(self.is_bold)]
    }

    /// From one baseline to the next.
    pub fn leading(self) -> f64 {
        1.2 * self.size
    }

    /// Half the height of a digit: the baseline lies this far below the middle of a line.
    pub fn middle(self) -> f64 {
        0.35 * self.size
    }

    pub fn runs(self, label: &str) -> Vec<Run> {
        let small = SCRIPT * self.size;
        let run = |(text, script): (String, Script)| match script {
            Script::Normal => Run { text, size: self.size, rise: 0.0 },
            Script::Raised => Run { text: text.replace('-', "−"), size: small, rise: 0.38 * self.size },
            Script::Lowered => Run { text, size: small, rise: -0.18 * self.size },
        };
        scripts(label).into_iter().map(run).collect()
    }

    pub fn glyphs(self, run: &Run) -> Vec<Glyph> {
        let (face, &Run { size, rise, .. }) = (self.face(), run);
        let unit = size / f64::from(face.units_per_em());
        let glyph = |character: char| {
            let id = face.glyph_index(character);
            let own = id.and_then(|id| face.glyph_hor_advance(id)).map(|advance| unit * f64::from(advance));
            let guessed = || 0.55 * size * label::width(character.encode_utf8(&mut [0; 4])) as f64;
            Glyph { id, character, size, rise, advance: own.unwrap_or_else(guessed), kerning: 0.0 }
        };
        let mut glyphs: Vec<Glyph> = run.text.chars().map(glyph).collect();
        let pairs = face.tables().kern.and_then(|kern| kern.subtables.into_iter().next());
        for next in 1..glyphs.len() {
            let kerning = || pairs.as_ref()?.glyphs_kerning(glyphs[next - 1].id?, glyphs[next].id?);
            glyphs[next - 1].kerning = unit * f64::from(kerning().unwrap_or(0));
        }
        glyphs
    }

    pub fn width(self, label: &str) -> f64 {
        self.runs(label).iter().flat_map(|run| self.glyphs(run)).map(|glyph| glyph.advance + glyph.kerning).sum()
    }

    /// Broken at blanks into at most that many lines of that width, and cut off beyond them.
    pub fn wrapped(self, label: &str, width: f64, most: usize) -> Vec<String> {
        let label: String = label.chars().take(LONGEST).collect();
        let mut lines: Vec<String> = Vec::new();
        for word in label.split(' ').filter(|word| !word.is_empty()) {
            let is_last = lines.len() == most;
            let is_in_script = |line: &str| line.rfind('{') > line.rfind('}');
            match lines.last_mut() {
                Some(line) if is_last || is_in_script(line) || self.width(&format!("{line} {word}")) <= width => {
                    line.extend([" ", word]);
                }
                _ => lines.push(word.to_owned()),
            }
        }
        lines.into_iter().map(|line| self.fitted(&line, width)).collect()
    }

    pub fn fitted(self, label: &str, width: f64) -> String {
        if self.width(label) <= width + 0.01 {
            return label.to_owned();
        }
        let characters: Vec<char> = label.chars().take(LONGEST).collect();
        let cut = |count: usize| characters[..count].iter().chain(&['…']).collect::<String>();
        let counts = Vec::from_iter(1..characters.len());
        cut(counts.partition_point(|&count| self.width(&cut(count)) <= width))
    }
}
