//! The manifest: lines of `key=value` that say which kernel and which boot a folder is of.

use std::fmt;

use tep_core::text::{LineError, numbered_lines};

/// The version of the folder's format that is written, and the highest that is read. A new key
/// needs no new version, since a reader passes over those that it does not know.
const VERSION: u32 = 1;

/// What `tep snapshot` knew of the kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    /// As `uname -r` gives it.
    pub release: String,
    /// As `uname -m` gives it.
    pub arch: String,
    /// The kernel's GNU build id.
    pub build_id: Option<Vec<u8>>,
    /// As `/proc/sys/kernel/random/boot_id` gives it.
    pub boot_id: Option<String>,
    /// How many lines `kallsyms` had, which shows a cut in it.
    pub kallsyms_lines: Option<usize>,
}

impl Manifest {
    /// Reads what [`Display`](fmt::Display) writes.
    pub fn parse(text: &[u8]) -> Result<Self, String> {
        let lines =
            || numbered_lines(text).filter(|(_, line)| !line.trim_ascii().starts_with(b"#"));
        let value = |key: &str| {
            let settings = lines().filter_map(|(_, line)| setting(line));
            let mut values = settings.filter(|(name, _)| name.eq_ignore_ascii_case(key.as_bytes()));
            let first = values.next().map(|(_, value)| value);
            if values.any(|(_, other)| Some(other) != first) {
                return Err(format!("it has two values for {key}"));
            }
            Ok(first.filter(|it| !it.is_empty()).map(|it| String::from_utf8_lossy(it).into_owned()))
        };
        let required = |key| value(key)?.ok_or(format!("it has no {key}, so it is cut or damaged"));
        let bad = |key: &str, text: &str| format!("its {key} is damaged: {text:?}");

        let version = required("version")?;
        if !(1..=VERSION).contains(&version.parse().map_err(|_| bad("version", &version))?) {
            return Err(format!("its version is {version}, and this program reads {VERSION}"));
        }
        if let Some((number, line)) = lines().find(|(_, line)| setting(line).is_none()) {
            return Err(LineError::new(number, line, "KEY=VALUE").to_string());
        }
        let build_id =
            value("build_id")?.map(|it| from_hex(&it).ok_or_else(|| bad("build_id", &it)));
        let kallsyms_lines =
            value("kallsyms_lines")?.map(|it| it.parse().map_err(|_| bad("kallsyms_lines", &it)));
        Ok(Self {
            release: required("release")?,
            arch: required("arch")?,
            build_id: build_id.transpose()?,
            boot_id: value("boot_id")?,
            kallsyms_lines: kallsyms_lines.transpose()?,
        })
    }
}

impl fmt::Display for Manifest {
    /// The keys that are required come last, so that no cut goes unnoticed.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "version={VERSION}")?;
        self.build_id.iter().try_for_each(|id| writeln!(f, "build_id={}", to_hex(id)))?;
        self.boot_id.iter().try_for_each(|id| writeln!(f, "boot_id={id}"))?;
        self.kallsyms_lines.iter().try_for_each(|count| writeln!(f, "kallsyms_lines={count}"))?;
        writeln!(f, "release={}\narch={}", self.release, self.arch)
    }
}

/// The two sides of `NAME=value`.
pub(crate) fn setting(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (name, value) = line.split_at(line.iter().position(|&byte| byte == b'=')?);
    Some((name.trim_ascii(), value[1..].trim_ascii()))
}

pub(crate) fn to_hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |text, byte| text + &format!("{byte:02x}"))
}

fn from_hex(text: &str) -> Option<Vec<u8>> {
    let byte = |at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok();
    (0..text.len()).step_by(2).map(byte).collect()
}
