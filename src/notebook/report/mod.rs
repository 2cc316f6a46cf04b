//! A session's results as one web page that needs no other file.

mod markdown;

use crate::cells::{Block, Output};
use crate::plot::escaped;
use crate::table::Table;
use crate::work::count;

const STYLE: &str = include_str!("style.css");
/// Nothing on the page may run or fetch anything, whatever a note holds.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
const PREVIEW_ROWS: usize = 10;
const MOST_ROWS: usize = 200;
const MOST_COLUMNS: usize = 40;

/// One cell.
pub struct Section<'a> {
    pub id: &'a str,
    pub kind: &'a str,
    /// As TOML.
    pub settings: String,
    /// Or else the error, or why the cell did not run.
    pub outcome: Result<&'a Output, String>,
}

pub fn html(title: &str, sections: &[Section]) -> String {
    let (title, version) = (escaped(title), env!("CARGO_PKG_VERSION"));
    let link = |section: &Section| {
        let class = if section.outcome.is_err() { r#" class="failed""# } else { "" };
        format!(r##"<a href="#{0}"{class}>{0}</a>"##, escaped(section.id))
    };
    let links: Vec<_> = sections.iter().filter(|section| prose(section).is_none()).map(link).collect();
    let (links, body) = (links.join(" "), sections.iter().map(section).collect::<String>());
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{STYLE}</style>
</head>
<body>
<header><h1>{title}</h1><nav>{links}</nav></header>
<main>
{body}</main>
<footer>fitbook {version}</footer>
</body>
</html>
"#
    )
}

/// The text of a cell that is only words, which needs no frame.
fn prose<'a>(section: &'a Section) -> Option<&'a str> {
    let output =
        section.outcome.as_ref().ok().filter(|output| output.verdict.is_empty() && output.figures.is_empty())?;
    match &output.summary[..] {
        [Block::Markdown(text)] => Some(text),
        _ => None,
    }
}

fn section(section: &Section) -> String {
    let (id, kind) = (escaped(section.id), escaped(section.kind));
    if let Some(text) = prose(section) {
        return format!("<div class=\"note\" id=\"{id}\">\n{}</div>\n", markdown::html(text));
    }
    let (class, badge, body) = match &section.outcome {
        Ok(output) => ("cell", escaped(&output.badge), results(output)),
        Err(error) => {
            ("cell failed", "no result".to_owned(), format!("<pre class=\"error\">{}</pre>\n", escaped(error)))
        }
    };
    let kind = if kind == id { String::new() } else { format!(" <span>{kind}</span>") };
    let settings = match section.settings.trim() {
        "" => String::new(),
        text => format!("<details><summary>Settings</summary><pre>{}</pre></details>\n", escaped(text)),
    };
    format!(
        "<section class=\"{class}\" id=\"{id}\">\n<h2>{id}{kind}<small>{badge}</small></h2>\n{body}{settings}</section>\n"
    )
}

fn results(output: &Output) -> String {
    let verdict = output.verdict.lines().map(|line| paragraph("verdict", line));
    let warnings = output.warnings.iter().map(|warning| paragraph("warning", warning));
    let blocks = output.summary.iter().map(|block| match block {
        Block::Markdown(text) => markdown::html(text),
        Block::ModelText(text) => format!("<pre>{}</pre>\n", escaped(text.trim())),
        Block::Table(rows) => table(rows, MOST_ROWS),
        Block::Preview(name) => output.tables.get(name).map(|rows| table(rows, PREVIEW_ROWS)).unwrap_or_default(),
    });
    let figures = output.figures.iter().map(|figure| format!("<figure>\n{}</figure>\n", figure.svg()));
    verdict.chain(warnings).chain(blocks).chain(figures).collect()
}

/// Messages quote names in backticks, and hold no other markup.
fn paragraph(class: &str, text: &str) -> String {
    let parts: Vec<String> = text.split('`').map(escaped).collect();
    let part = |(i, part): (usize, &String)| match i % 2 {
        1 if i + 1 < parts.len() => format!("<code>{part}</code>"),
        1 => format!("`{part}"),
        _ => part.clone(),
    };
    format!("<p class=\"{class}\">{}</p>\n", parts.iter().enumerate().map(part).collect::<String>())
}

fn table(table: &Table, most_rows: usize) -> String {
    let columns = &table.columns()[..table.columns().len().min(MOST_COLUMNS)];
    let row = |tag: &str, row: Option<usize>| {
        let cells = columns.iter().map(|column| {
            let text = row.map_or_else(|| column.name.clone(), |row| column.display(row, 5));
            format!("<{tag}{}>{}</{tag}>", if column.is_text() { r#" class="text""# } else { "" }, escaped(&text))
        });
        format!("<tr>{}</tr>\n", cells.collect::<String>())
    };
    let shown = table.rows().min(most_rows);
    let body: String = (0..shown).map(|index| row("td", Some(index))).collect();
    let rest = [(table.rows() - shown, "more row"), (table.columns().len() - columns.len(), "more column")];
    let rest: Vec<_> = rest.iter().filter(|rest| rest.0 > 0).map(|&(n, noun)| count(n, noun)).collect();
    let caption = if rest.is_empty() { String::new() } else { format!("<caption>and {}</caption>", rest.join(", ")) };
    format!(
        "<div class=\"table\"><table>{caption}<thead>{}</thead><tbody>\n{body}</tbody></table></div>\n",
        row("th", None)
    )
}
