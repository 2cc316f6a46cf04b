use pulldown_cmark::{Event, Parser, Tag, TagEnd};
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

/// Markdown reflowed to the page.
pub fn markdown(source: &str, width: usize) -> String {
    let (mut page, mut paragraph, mut bullet) = (String::new(), String::new(), String::new());
    // For each list that is open, the next number if it has numbers.
    let mut lists: Vec<Option<u64>> = Vec::new();
    let mut addresses = Vec::new();
    for event in Parser::new(source) {
        match &event {
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => paragraph += text,
            Event::Code(code) => paragraph += &format!("`{code}`"),
            Event::SoftBreak => paragraph.push(' '),
            Event::HardBreak => paragraph.push('\n'),
            Event::Start(Tag::Link { dest_url, .. }) => addresses.push(dest_url.to_string()),
            Event::End(TagEnd::Link) => {
                let address = addresses.pop().filter(|address| !paragraph.ends_with(address));
                paragraph.extend(address.map(|address| format!(" ({address})")));
            }
            Event::End(TagEnd::CodeBlock) => {
                page.extend(printable(&std::mem::take(&mut paragraph)).lines().map(|line| format!("    {line}\n")));
                page.push('\n');
            }
            Event::End(TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item | TagEnd::List(_) | TagEnd::HtmlBlock)
            | Event::Start(Tag::List(_) | Tag::CodeBlock(_)) => {
                let indent = "   ".repeat(lists.len().min(8));
                let lead = format!("{:>1$}", std::mem::take(&mut bullet), indent.len());
                page += &wrapped(&std::mem::take(&mut paragraph), width, &lead, &indent);
                match event {
                    Event::Start(Tag::List(first)) => lists.push(first),
                    Event::End(TagEnd::List(_)) => drop(lists.pop()),
                    _ => {}
                }
                if lists.is_empty() && !page.is_empty() && !page.ends_with("\n\n") {
                    page.push('\n');
                }
            }
            Event::Start(Tag::Item) => {
                let number = lists.last_mut().and_then(|next| next.replace((*next)? + 1));
                bullet = number.map_or("- ".to_owned(), |number| format!("{number}. "));
            }
            _ => {}
        }
    }
    page
}
