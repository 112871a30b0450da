//! The man pages: one for each function, from its doc comment, and an overview from `docs/c-api.md`.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::api::{Api, Export};
use crate::read;
use crate::roff::{escape, from_markdown, verbatim};
use crate::topics::{HEADERS, header_of};

const BUILD_LINE: &str = "cc prog.c $(pkg-config --cflags --libs libtraceevent)";

/// The file name and text of each page.
pub fn generate(api: &Api, version: &str) -> Result<Vec<(String, String)>> {
    let mut pages = vec![("libtraceevent", overview(api)?)];
    for export in api.functions() {
        pages.push((&export.name, function_page(api, export)?));
    }
    let file = |(name, body): (&str, String)| {
        // No date, so that two builds give the same pages.
        let title = format!(".TH {name} 3 \"\" \"libtraceevent {version}\" \"libtraceevent-rs\"");
        (format!("{name}.3"), format!("{title}\n.nh\n.ad l\n{body}"))
    };
    Ok(pages.into_iter().map(file).collect())
}

fn overview(api: &Api) -> Result<String> {
    let includes = HEADERS.map(|header| format!("#include <{header}>\n")).concat();
    let mut page = String::from(".SH NAME\nlibtraceevent \\- parse and print Linux trace events\n");
    page += &section("SYNOPSIS", &verbatim(&format!("{includes}\n{BUILD_LINE}")));
    page += &section("DESCRIPTION", &from_markdown(&read("docs/c-api.md")?, &[])?);
    page += ".SH FUNCTIONS\n";
    let functions: Vec<_> = api.functions().collect();
    for exports in functions.chunk_by(|one, next| one.topic == next.topic) {
        page += &format!(".SS {}\n", escape(exports[0].topic));
        for export in exports {
            page += &format!(".TP\n.BR {} (3)\n{}\n", export.name, escape(&summary(export)));
        }
    }
    Ok(page + &section("SEE ALSO", ".BR tep (1),\n.BR trace\\-cmd (1),\n.BR libtracefs (3)\n"))
}

fn function_page(api: &Api, export: &Export) -> Result<String> {
    let (text, requirements) = export.doc.split_once("# Safety\n").unwrap_or((&export.doc, ""));
    // An opening paragraph is the description, even if it starts with "Returns".
    let (description, result) = text.split_at(text.find("\n\nReturns ").unwrap_or(text.len()));
    let prototype = without_attributes(&export.prototype);
    let parameters: Vec<_> =
        prototype.split([',', ')']).filter_map(|before| words(before).last()).collect();
    let include = match header_of(&export.name) {
        Some(header) => format!("#include <{header}>"),
        None => "/* No header declares this function. */".into(),
    };

    let mut page = format!(".SH NAME\n{} \\- {}\n", export.name, escape(&summary(export)));
    page += &section("SYNOPSIS", &verbatim(&format!("{include}\n\n{prototype}")));
    let deprecation = export.prototype.split('"').nth(1);
    let notice = deprecation.map(|advice| format!("\n\nIt is deprecated: {advice}."));
    let description = format!("{description}{}", notice.unwrap_or_default());
    for (title, text) in
        [("DESCRIPTION", &*description), ("RETURN VALUE", result), ("REQUIREMENTS", requirements)]
    {
        page += &section(title, &from_markdown(text, &parameters)?);
    }
    let related: BTreeSet<_> = words(&export.doc)
        .filter(|word| *word != export.name && api.functions().any(|other| other.name == *word))
        .collect();
    let links: String = related.iter().map(|name| format!(".BR {name} (3),\n")).collect();
    Ok(page + &section("SEE ALSO", &(links + ".BR libtraceevent (3)\n")))
}

fn section(title: &str, body: &str) -> String {
    if body.is_empty() { String::new() } else { format!(".SH {title}\n{body}") }
}

/// The first clause of the doc comment, for `apropos`.
fn summary(export: &Export) -> String {
    let opening = export.doc.split("\n\n").next().unwrap_or_default().replace('\n', " ") + " ";
    let end =
        [". ", ": ", "; ", ", as in ", ", or "].iter().filter_map(|stop| opening.find(stop)).min();
    let clause = opening[..end.unwrap_or(opening.len())].trim().replace('`', "");
    let mut letters = clause.chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}

/// An attribute either opens a prototype or has its last line.
fn without_attributes(prototype: &str) -> String {
    let bare = match prototype.strip_prefix("__attribute__") {
        Some(rest) => rest.split_once(")))").map_or(rest, |(_, declaration)| declaration),
        None => prototype.split("__attribute__").next().unwrap_or(prototype),
    };
    format!("{};", bare.trim().trim_end_matches(';'))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
}
