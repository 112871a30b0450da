//! Markdown as the text of a man page.

use anyhow::{Result, bail};
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

/// Text that roff prints as it is. Minus signs stay minus signs, so that code can be copied.
pub fn escape(text: &str) -> String {
    let escaped = text.replace('\\', "\\e").replace('-', "\\-").replace('\'', "\\(aq");
    let guard = |line: &str| if line.starts_with('.') { format!("\\&{line}") } else { line.into() };
    escaped.split('\n').map(guard).collect::<Vec<_>>().join("\n")
}

/// Lines that are shown as they are.
pub fn verbatim(text: &str) -> String {
    format!(".nf\n{}\n.fi\n", escape(text.trim_end()))
}

/// Converts paragraphs, flat lists, headings and code. The title is dropped. Code is bold, but for
/// the names in `parameters`, which are italic.
pub fn from_markdown(markdown: &str, parameters: &[&str]) -> Result<String> {
    let mut out = String::new();
    let mut heading = None;
    let mut number = None;
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::Heading { level, .. }) => heading = Some(level),
            Event::End(TagEnd::Heading(_)) => heading = None,
            Event::Text(_) if heading == Some(HeadingLevel::H1) => {}
            Event::Text(text) if heading.is_some() => {
                request(&mut out, &format!(".SH \"{}\"", escape(&text.to_uppercase())));
            }
            Event::Start(Tag::Paragraph) => start_paragraph(&mut out),
            Event::Start(Tag::List(first)) => number = first,
            Event::Start(Tag::Item) => {
                let label = number.map_or("\\(bu".into(), |number| format!("{number}."));
                request(&mut out, &format!(".IP {label} 3"));
                number = number.map(|number| number + 1);
            }
            Event::Start(Tag::CodeBlock(_)) => {
                start_paragraph(&mut out);
                request(&mut out, ".RS 4\n.nf");
            }
            Event::End(TagEnd::CodeBlock) => request(&mut out, ".fi\n.RE"),
            Event::Start(Tag::Strong) => out.push_str("\\fB"),
            Event::Start(Tag::Emphasis) => out.push_str("\\fI"),
            Event::End(TagEnd::Strong | TagEnd::Emphasis) => out.push_str("\\fR"),
            Event::Text(text) => out.push_str(&escape(&text)),
            Event::Code(code) => {
                let font = if parameters.contains(&&*code) { 'I' } else { 'B' };
                out.push_str(&format!("\\f{font}{}\\fR", escape(&code)));
            }
            Event::SoftBreak => out.push('\n'),
            Event::End(TagEnd::Paragraph | TagEnd::Item) => end_line(&mut out),
            Event::Start(Tag::Link { .. }) | Event::End(TagEnd::Link | TagEnd::List(_)) => {}
            other => bail!("a man page cannot show {other:?}, in:\n{markdown}"),
        }
    }
    Ok(out)
}

/// A heading starts a paragraph by itself.
fn start_paragraph(out: &mut String) {
    if out.lines().last().is_some_and(|line| !line.starts_with(".SH") && !line.starts_with(".IP")) {
        request(out, ".PP");
    }
}

fn request(out: &mut String, line: &str) {
    end_line(out);
    out.push_str(line);
    out.push('\n');
}

fn end_line(out: &mut String) {
    if !out.is_empty() && !out.ends_with('\n') {
        out.push('\n');
    }
}
