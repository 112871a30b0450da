//! The C interface, as cbindgen reads it from the facade.

use std::fs;
use std::mem::take;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cbindgen::ir::ItemContainer;
use cbindgen::{Bindings, Config, DocumentationStyle, Language, SortKey, Style};

use crate::read;
use crate::splices::splice;
use crate::topics::TOPICS;

pub const SOURCE: &str = "src/capi/src";
const TYPES: &str = "src/ctypes/src";
const EXPORTS: &str = "src/capi/exports.txt";
const UNEXPORTED: &str = "Not in the library";

/// The ending of an integer alias that stands for an enum in a parameter.
const ENUM_ALIAS: &str = "_int";

/// A constant or a type.
pub struct Definition {
    pub name: String,
    /// In C, with its comments.
    pub text: String,
    pub is_struct: bool,
}

pub struct Export {
    pub name: String,
    pub topic: &'static str,
    /// Its doc comment, in Markdown.
    pub doc: String,
    pub prototype: String,
}

pub struct Api {
    /// Each after those that it needs.
    pub definitions: Vec<Definition>,
    /// By topic, and then in the order of the source.
    pub exports: Vec<Export>,
    /// The functions that only the header's template declares.
    pub unexported: Vec<Export>,
}

impl Api {
    /// Every function that has a man page.
    pub fn functions(&self) -> impl Iterator<Item = &Export> {
        self.exports.iter().chain(&self.unexported)
    }
}

pub fn load() -> Result<Api> {
    let mut bindings = cbindgen::Builder::new()
        .with_config(config()?)
        .with_src(Path::new(TYPES).join("lib.rs"))
        .with_src(Path::new(SOURCE).join("exports/mod.rs"))
        .generate()?;
    let (constants, mut items) = (take(&mut bindings.constants), take(&mut bindings.items));
    let functions = take(&mut bindings.functions);
    bindings.globals.clear();

    let mut definitions = Vec::new();
    for constant in constants.into_iter().filter(|constant| is_public(constant.path.name())) {
        let name = constant.path.name().to_owned();
        bindings.constants.push(constant);
        definitions.push(Definition {
            text: render(&mut bindings, &name)?,
            name,
            is_struct: false,
        });
    }
    // A struct and the callback type of one of its members may each mention the other.
    items.sort_by_key(|item| matches!(item, ItemContainer::Struct(_) | ItemContainer::Union(_)));
    for mut item in items.into_iter().filter(|item| is_public(item.deref().path().name())) {
        let name = item.deref().path().name().to_owned();
        if let ItemContainer::Enum(enumeration) = &mut item {
            // Rust needs an unsigned type for the top bit; C does not.
            enumeration.repr.ty = None;
        }
        let is_struct = matches!(item, ItemContainer::Struct(_));
        bindings.items.push(item);
        definitions.push(Definition { text: render(&mut bindings, &name)?, name, is_struct });
    }

    let sources = sources_by_topic()?;
    let mut exports = Vec::new();
    for name in read(EXPORTS)?.lines().filter_map(|line| line.split(' ').next()) {
        let missing = || format!("{name} is in {EXPORTS}, but no topic's module documents it");
        let mut function = functions
            .iter()
            .find(|found| found.path.name() == name && !found.documentation.doc_comment.is_empty())
            .with_context(missing)?
            .clone();
        let place = (sources.iter().enumerate())
            .find_map(|(file, (_, text))| Some((file, text.find(&format!(" fn {name}("))?)))
            .with_context(missing)?;
        let lines = take(&mut function.documentation.doc_comment);
        let doc: Vec<_> = lines.iter().map(|line| line.strip_prefix(' ').unwrap_or(line)).collect();
        function.extern_decl = false;
        for name in function.args.iter_mut().filter_map(|argument| argument.name.as_mut()) {
            *name = name.trim_start_matches('_').to_owned();
        }
        bindings.functions.push(function);
        let (topic, prototype) = (sources[place.0].0, render(&mut bindings, name)?);
        exports.push((place, Export { name: name.into(), topic, doc: doc.join("\n"), prototype }));
    }
    exports.sort_by_key(|(place, _)| *place);
    let exports = exports.into_iter().map(|(_, export)| export).collect();
    Ok(Api { definitions, exports, unexported: unexported()? })
}

/// Each paragraph of the template's last section that is a comment and a function.
fn unexported() -> Result<Vec<Export>> {
    let template = read("src/xtask/headers/event-parse.h.in")?;
    let (_, section) =
        template.split_once(&format!("---- {UNEXPORTED} ----")).context(UNEXPORTED)?;
    let function = |paragraph: &str| {
        let (doc, code): (Vec<_>, Vec<_>) =
            paragraph.lines().partition(|line| line.starts_with("//"));
        let code = code.join("\n").replace("static inline ", "");
        let prototype = code.split([';', '{']).next()?.trim().to_owned();
        let name = prototype.split_once('(')?.0.rsplit([' ', '*']).next()?.to_owned();
        let doc: Vec<_> = doc.iter().map(|line| line[2..].trim_start()).collect();
        Some(Export { name, topic: UNEXPORTED, doc: doc.join("\n"), prototype })
    };
    Ok(section.split("\n\n").filter(|text| text.starts_with("//")).filter_map(function).collect())
}

fn is_public(name: &str) -> bool {
    ["tep_", "trace_", "kbuffer"].iter().any(|prefix| name.to_lowercase().starts_with(prefix))
}

fn config() -> Result<Config> {
    let mut config = Config {
        language: Language::C,
        style: Style::Tag,
        no_includes: true,
        usize_is_size_t: true,
        tab_width: 4,
        sort_by: SortKey::None,
        documentation_style: DocumentationStyle::C99,
        ..Config::default()
    };
    config.function.deprecated_with_note = Some("__attribute__((deprecated({})))".into());
    // Every public type is wanted, also those that no function mentions.
    for path in rust_files(Path::new(TYPES))? {
        for name in read(path)?.lines().filter_map(declared_type) {
            if let Some(enumeration) = name.strip_suffix(ENUM_ALIAS) {
                config.export.rename.insert(name.into(), format!("enum {enumeration}"));
                config.export.exclude.push(name.into());
            } else {
                config.export.include.push(name.into());
            }
        }
    }
    Ok(config)
}

fn declared_type(line: &str) -> Option<&str> {
    let keywords = ["pub struct ", "pub enum ", "pub type "];
    keywords.iter().find_map(|keyword| line.strip_prefix(keyword))?.split([' ', ';']).next()
}

/// The C text of the one thing that `bindings` holds, which is then taken out.
fn render(bindings: &mut Bindings, name: &str) -> Result<String> {
    let mut text = Vec::new();
    bindings.write(&mut text);
    bindings.constants.clear();
    bindings.items.clear();
    bindings.functions.clear();
    splice(name, String::from_utf8(text)?.trim())
}

fn sources_by_topic() -> Result<Vec<(&'static str, String)>> {
    let mut sources = Vec::new();
    for (topic, modules) in TOPICS {
        for module in modules.iter().map(|module| Path::new(SOURCE).join("exports").join(module)) {
            for path in rust_files(&module)? {
                sources.push((*topic, read(path)?));
            }
        }
    }
    Ok(sources)
}

/// The files of a module: `mod.rs`, and then the others by name.
fn rust_files(module: &Path) -> Result<Vec<PathBuf>> {
    if !module.is_dir() {
        return Ok(vec![module.with_extension("rs")]);
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(module)? {
        let path = entry?.path();
        if path.is_dir() || path.extension().is_some_and(|extension| extension == "rs") {
            files.extend(rust_files(&path)?);
        }
    }
    files.sort_by_key(|path| (!path.ends_with("mod.rs"), path.clone()));
    Ok(files)
}
