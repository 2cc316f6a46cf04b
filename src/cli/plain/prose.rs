use unicode_width::UnicodeWidthStr;

use crate::work::{count, printable};

/// Breaks each line at spaces. The first starts with `lead`, the others with `indent`.
pub fn wrapped(text: &str, width: usize, lead: &str, indent: &str) -> String {
    let mut lines = String::new();
    for (number, paragraph) in printable(text).lines().enumerate() {
        let mut line = if number == 0 { lead } else { indent }.to_owned();
        for (place, word) in paragraph.split_whitespace().enumerate() {
            if place > 0 && line.width() + 1 + word.width() > width {
                lines.extend([&std::mem::replace(&mut line, indent.to_owned()), "\n"]);
            } else if place > 0 {
                line.push(' ');
            }
            line += word;
        }
        lines.extend([&line, "\n"]);
    }
    lines
}

/// Text whose layout matters, up to some number of lines.
pub fn listing(text: &str, most_lines: usize) -> String {
    let lines: Vec<&str> = text.trim_matches(['\n', '\r']).lines().collect();
    let shown: String = lines.iter().take(most_lines).map(|line| format!("{}\n", printable(line))).collect();
    if lines.len() > most_lines {
        format!("{shown}… {}", count(lines.len() - most_lines, "more line"))
    } else {
        shown
    }
}
