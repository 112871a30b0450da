//! Formats that are not in a trace: a tracefs `events` folder, or one `format` file.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tep_core::Machine;
use tep_core::format::{EventFormat, HeaderPage};
use tep_core::limits::MAX_PRINT_FORMAT_LEN;
use tep_core::text::without_bom;
use tep_file::{KernelFolder, Schema};

use super::explain::Explanation;
use super::{Choice, Error};

/// Room for the longest print format that is understood, and as much again for the fields.
const LONGEST_FILE: usize = 2 * MAX_PRINT_FORMAT_LEN;
/// How far a format can be below the folder given: `events/SYSTEM/EVENT/format`.
const DEEPEST: usize = 2;

/// The format files under a path. Each is read only if it is described.
#[derive(Debug)]
pub struct Formats {
    files: Vec<FormatFile>,
    /// From `header_page`, if that is at hand.
    long_size: Option<u8>,
    folder: Option<KernelFolder>,
}

#[derive(Debug)]
struct FormatFile {
    path: PathBuf,
    system: String,
    name: String,
    /// The content, if it cannot be read again.
    text: Option<Vec<u8>>,
}

impl Formats {
    /// How many bytes tell a format file from a trace.
    pub const START_LEN: u64 = 256;

    /// `None` if `path` is neither a folder nor a format file, and so may be a trace.
    pub fn open(path: &Path) -> Result<Option<Self>, Error> {
        let mut files = Vec::new();
        let events = Some(path.join("events")).filter(|events| events.is_dir());
        let path = events.as_deref().unwrap_or(path);
        if path.is_dir() {
            find(path, DEEPEST, &mut files)?;
            if files.is_empty() {
                return Err(fault(path, "there is no format file in this folder"));
            }
        } else if path.is_file() && starts_like_format(path) {
            let name = parse(path, &read(path)?)?.name;
            let (system, folder) = folder_names(path);
            let system = if folder == name { system } else { String::new() };
            files.push(FormatFile { path: path.into(), system, name, text: None });
        } else {
            return Ok(None);
        }
        let header = files[0].path.ancestors().nth(DEEPEST + 1).map(|it| it.join("header_page"));
        let header = header.and_then(|path| HeaderPage::parse(&read(&path).ok()?).ok());
        Ok(Some(Self {
            files,
            long_size: header.and_then(|it| long_size(it.commit.size)),
            folder: None,
        }))
    }

    /// Whether a file whose first [`Self::START_LEN`] bytes are `start` is a format file.
    pub fn is_start(start: &[u8]) -> bool {
        without_bom(start).trim_ascii_start().starts_with(b"name")
    }

    /// The one format in `stream`, which messages call `path`.
    pub fn from_stream(path: &Path, stream: impl Read) -> Result<Self, Error> {
        let text = read_stream(path, stream)?;
        let name = parse(path, &text)?.name;
        let file = FormatFile { path: path.into(), system: String::new(), name, text: Some(text) };
        Ok(Self { files: vec![file], long_size: None, folder: None })
    }

    /// Takes HZ, enums and types from a kernel folder.
    #[must_use]
    pub fn with_kernel_folder(self, folder: Option<&KernelFolder>) -> Self {
        Self { folder: folder.cloned(), ..self }
    }

    /// Describes every chosen format that can be read. The error is that of the first that cannot.
    pub fn describe(&self, choice: Choice<'_>, out: &mut dyn Write) -> Result<(), Error> {
        let (mut first_fault, mut found, mut separator) = (None, false, "");
        for file in self.files.iter().filter(|file| choice.has(&file.system, &file.name)) {
            found = true;
            match self.explain(file) {
                Ok(text) => {
                    let separator = std::mem::replace(&mut separator, "\n");
                    write!(out, "{separator}{text}").map_err(Error::Output)?;
                }
                Err(error) => first_fault = first_fault.or(Some(error)),
            }
        }
        first_fault.map_or(Ok(()), Err)?;
        choice.check(found, self.files.iter().map(|file| joined(&file.system, &file.name)))
    }

    /// Each format gets a schema of its own, so that a bad one spoils no other.
    fn explain(&self, file: &FormatFile) -> Result<String, Error> {
        let format = file.text.clone().map_or_else(|| read(&file.path), Ok)?;
        let format = with_usual_blank_lines(&format);
        let long_size = self.long_size(&parse(&file.path, &format)?);
        let mut builder = Schema::builder().long_size(long_size).format(&file.system, format);
        if let Some(folder) = &self.folder {
            builder =
                builder.big_endian(folder.is_big_endian().unwrap_or(cfg!(target_endian = "big")));
            builder = builder.kernel_folder(folder);
        }
        let schema = builder.build();
        let (schema, mut text) = (schema.map_err(|error| fault(&file.path, error))?, String::new());
        for explanation in schema.event_types().iter().flat_map(|it| Explanation::of(&schema, it)) {
            explanation.write(None, &mut text);
        }
        if self.folder.is_some() {
            schema.load().map_err(|error| fault(&file.path, error))?;
        }
        Ok(text)
    }

    /// The format may have been saved on another machine, whose `long` its fields can show.
    fn long_size(&self, format: &EventFormat) -> u8 {
        let is_long = |name: &str| matches!(name, "long" | "unsigned long") || name.ends_with('*');
        let field = format.fields.iter().find(|field| is_long(&field.type_name));
        let long_size = self.long_size.or_else(|| long_size(field?.layout.size));
        long_size.unwrap_or(Machine::HOST.long_size)
    }
}

fn joined(system: &str, name: &str) -> String {
    if system.is_empty() { name.into() } else { format!("{system}:{name}") }
}

fn long_size(size: u32) -> Option<u8> {
    matches!(size, 4 | 8).then_some(size as u8)
}

fn find(folder: &Path, depth: usize, files: &mut Vec<FormatFile>) -> Result<(), Error> {
    let path = folder.join("format");
    if path.is_file() {
        let (system, name) = folder_names(&path);
        files.push(FormatFile { path, system, name, text: None });
    } else if depth > 0 {
        let entries = fs::read_dir(folder).and_then(|entries| {
            entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()
        });
        let mut entries = entries.map_err(|error| fault(folder, error))?;
        entries.sort();
        entries.iter().filter(|it| it.is_dir()).try_for_each(|it| find(it, depth - 1, files))?;
    }
    Ok(())
}

/// The names of the two folders above a file, the outer first.
fn folder_names(file: &Path) -> (String, String) {
    let whole = file.canonicalize().unwrap_or_else(|_| file.into());
    let name = |up| whole.ancestors().nth(up).and_then(Path::file_name).unwrap_or_default();
    (name(2).to_string_lossy().into(), name(1).to_string_lossy().into())
}

fn starts_like_format(path: &Path) -> bool {
    let mut start = Vec::new();
    let outcome =
        File::open(path).and_then(|file| file.take(Formats::START_LEN).read_to_end(&mut start));
    outcome.is_ok() && Formats::is_start(&start)
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    read_stream(path, File::open(path).map_err(|error| fault(path, error))?)
}

fn read_stream(path: &Path, stream: impl Read) -> Result<Vec<u8>, Error> {
    let mut text = Vec::new();
    match stream.take(LONGEST_FILE as u64 + 1).read_to_end(&mut text) {
        Ok(..=LONGEST_FILE) => Ok(text),
        Ok(_) => Err(fault(path, format!("it is longer than the limit of {LONGEST_FILE} bytes"))),
        Err(error) => Err(fault(path, error)),
    }
}

fn parse(path: &Path, text: &[u8]) -> Result<EventFormat, Error> {
    EventFormat::parse("", &with_usual_blank_lines(text)).map_err(|error| fault(path, error))
}

/// Only a blank line parts the common fields from an event's own, and a copy through mail or a web
/// page may have lost it, or gained others. The names of the fields say where it belongs.
fn with_usual_blank_lines(text: &[u8]) -> Vec<u8> {
    let is_common = |line: &[u8]| {
        let declaration = line.split(|&byte| byte == b';').next().unwrap_or(line);
        let name = declaration.trim_ascii().rsplit(u8::is_ascii_whitespace).next();
        name.is_some_and(|name| name.starts_with(b"common_"))
    };
    let (mut out, mut in_own_fields) = (Vec::with_capacity(text.len()), false);
    let mut lines = text.split_inclusive(|&byte| byte == b'\n');
    while let Some(line) = lines.next() {
        let content = line.trim_ascii_start();
        // A last line without its end is kept, since it shows that the file is cut.
        if content.is_empty() && line.ends_with(b"\n") {
            continue;
        }
        if content.starts_with(b"field") && !in_own_fields && !is_common(content) {
            in_own_fields = true;
            out.push(b'\n');
        }
        out.extend(line);
        if content.starts_with(b"print fmt") {
            out.extend(lines.flatten());
            return out;
        }
    }
    // Without a print format, only a last blank line says that no field is missing.
    let last = text.split_inclusive(|&byte| byte == b'\n').next_back().unwrap_or_default();
    if last.trim_ascii().is_empty() && last.ends_with(b"\n") {
        out.extend(if in_own_fields { &b"\n"[..] } else { b"\n\n" });
    }
    out
}

fn fault(path: &Path, cause: impl ToString) -> Error {
    Error::Format { path: path.into(), cause: cause.to_string() }
}
