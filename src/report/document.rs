//! A document as one self-contained HTML page, or as Markdown. All text is escaped on the way out.

use super::{
    Table,
    escape::{escape_html, escape_markdown},
    plot::Plot,
};

use crate::units::plain_text;

pub(crate) enum Block {
    Title(String),
    Heading(String),
    Subheading(String),
    /// A sentence that the reader should not miss.
    Verdict(String),
    /// A verdict that is bad news.
    Alarm(String),
    Paragraph(String),
    /// Lines to copy.
    Code(Vec<String>),
    /// Each item is a term and its description.
    List(Vec<(String, String)>),
    Table(Table),
    /// Left out of Markdown, where the tables give the same figures.
    Plot(Plot),
}

const STYLE: &str = include_str!("report.css");

fn html_table(table: &Table) -> String {
    let row = |cells: &[String], tag: &str| {
        let cell = |(column, text): (usize, &String)| {
            format!("<{tag}{}>{}</{tag}>", if column < table.words { "" } else { " class=\"n\"" }, escape_html(text))
        };
        format!("<tr>{}</tr>\n", cells.iter().enumerate().map(cell).collect::<String>())
    };
    format!(
        "<div class=\"wide\"><table>\n{}{}</table></div>",
        row(&table.header, "th"),
        table.rows.iter().map(|cells| row(cells, "td")).collect::<String>()
    )
}

fn has_tag(line: &str) -> bool {
    line.split('<')
        .skip(1)
        .any(|rest| rest.starts_with(|next: char| next.is_ascii_alphabetic() || "/!?".contains(next)))
}

fn html_code(lines: &[String]) -> String {
    format!("<pre>{}</pre>", lines.iter().map(|line| escape_html(line)).collect::<Vec<_>>().join("\n"))
}

pub(crate) fn html(blocks: &[Block]) -> String {
    let title = blocks
        .iter()
        .find_map(|block| if let Block::Title(title) = block { Some(escape_html(title)) } else { None })
        .unwrap_or_default();
    let body = blocks.iter().map(|block| match block {
        Block::Title(text) => format!("<h1>{}</h1>", escape_html(text)),
        Block::Heading(text) => format!("<h2>{}</h2>", escape_html(text)),
        Block::Subheading(text) => format!("<h3>{}</h3>", escape_html(text)),
        Block::Verdict(text) => format!("<p class=\"verdict\">{}</p>", escape_html(text)),
        Block::Alarm(text) => format!("<p class=\"verdict alarm\">{}</p>", escape_html(text)),
        Block::Code(lines) => html_code(lines),
        Block::Paragraph(text) => format!("<p>{}</p>", escape_html(text)),
        Block::List(items) => format!(
            "<ul>{}</ul>",
            items
                .iter()
                .map(|(term, text)| format!("<li><b>{}</b> {}</li>", escape_html(term), escape_html(text)))
                .collect::<String>()
        ),
        Block::Table(table) => html_table(table),
        Block::Plot(plot) => plot.figure(),
    });
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>{title}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n{}\n</body>\n</html>\n",
        body.collect::<Vec<_>>().join("\n")
    )
}

fn markdown_table(table: &Table) -> String {
    let row = |cells: &Vec<String>| {
        format!("| {} |", cells.iter().map(|cell| escape_markdown(cell)).collect::<Vec<_>>().join(" | "))
    };
    let rule: String =
        (0..table.header.len()).map(|column| if column < table.words { "|---" } else { "|--:" }).collect();
    [row(&table.header), format!("{rule}|")]
        .into_iter()
        .chain(table.rows.iter().map(row))
        .collect::<Vec<_>>()
        .join("\n")
}

pub(crate) fn markdown(blocks: &[Block]) -> String {
    let parts = blocks.iter().filter_map(|block| {
        Some(match block {
            Block::Title(text) => format!("# {}", escape_markdown(text)),
            Block::Heading(text) => format!("## {}", escape_markdown(text)),
            Block::Subheading(text) => format!("### {}", escape_markdown(text)),
            Block::Verdict(text) | Block::Alarm(text) => format!("> {}", escape_markdown(text)),
            // Some viewers take a tag for a tag even in a block of code.
            Block::Code(lines) if lines.iter().any(|line| has_tag(line)) => html_code(lines),
            // An indented block has no fence for its text to close.
            Block::Code(lines) => {
                lines.iter().map(|line| format!("    {}", plain_text(line))).collect::<Vec<_>>().join("\n")
            }
            Block::Paragraph(text) => escape_markdown(text),
            Block::List(items) => items
                .iter()
                .map(|(term, text)| format!("- **{}** {}", escape_markdown(term), escape_markdown(text)))
                .collect::<Vec<_>>()
                .join("\n"),
            Block::Table(table) => markdown_table(table),
            Block::Plot(_) => return None,
        })
    });
    format!("{}\n", parts.collect::<Vec<_>>().join("\n\n"))
}
