//! The kernel's build configuration, as in `/boot/config-RELEASE`.

use tep_core::ByteOrder;
use tep_core::facts::Configuration;
use tep_core::text::{LineError, excerpt, numbered_lines};

/// Linux's largest HZ is 1200, on Alpha.
const LARGEST_HZ: u32 = 1_000_000;

/// What we need of a configuration.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// HZ and the machine.
    pub configuration: Configuration,
    /// From the heading, `# Linux/x86 6.1.176 Kernel Configuration`: the architecture.
    pub arch: Option<String>,
    /// From the heading: the version, which a distribution's release need not begin with.
    pub version: Option<String>,
    /// Whether there is a file, and it does not set HZ. Every whole configuration does.
    pub lacks_hz: bool,
}

impl Config {
    /// Reads a whole configuration, or a few of its lines. Of two settings the later counts, as in
    /// the kernel's build.
    pub fn parse(text: &[u8]) -> Result<Self, String> {
        if text.contains(&0) {
            return Err("it is not text; unpack it if it is compressed".into());
        }
        let (mut config, mut is_64_bit, mut ends_with_hz) = (Self::default(), false, false);
        let mut order = None;
        for (number, whole) in numbered_lines(text) {
            let line = whole.trim_ascii();
            ends_with_hz = false;
            if let Some(comment) = line.strip_prefix(b"#") {
                config.read_heading(comment);
                continue;
            }
            let bad = |expected| LineError::new(number, whole, expected).to_string();
            let (name, value) = crate::manifest::setting(line).ok_or_else(|| bad("a setting"))?;
            let is = |wanted: &str| name.eq_ignore_ascii_case(wanted.as_bytes());
            let is_on = value.eq_ignore_ascii_case(b"y");
            if is("CONFIG_HZ") {
                let hz = excerpt(value).trim_matches('"').parse().ok();
                let hz = hz.filter(|hz| (1..=LARGEST_HZ).contains(hz));
                config.configuration.hz = Some(hz.ok_or_else(|| bad("an HZ of 1 to 1000000"))?);
                ends_with_hz = true;
            } else if is("CONFIG_64BIT") {
                is_64_bit = is_on;
            } else if is("CONFIG_CPU_BIG_ENDIAN") && is_on {
                order = Some(ByteOrder::Big);
            } else if is("CONFIG_CPU_LITTLE_ENDIAN") && is_on {
                order = Some(ByteOrder::Little);
            }
        }
        let is_generated = config.version.is_some();
        if is_generated && ends_with_hz && text.last().is_some_and(u8::is_ascii_digit) {
            return Err("it is cut in the line of CONFIG_HZ".into());
        }
        config.lacks_hz = config.configuration.hz.is_none();
        // A 32-bit kernel has no line that says so. CONFIG_64BIT would stand before CONFIG_HZ.
        let is_32_bit = is_generated && !config.lacks_hz && config.arch.as_deref() != Some("um");
        config.configuration.long_size = if is_64_bit { Some(8) } else { is_32_bit.then_some(4) };
        let is_x86 = config.arch.as_deref().and_then(crate::identity::family) == Some("x86");
        config.configuration.order = order.or(is_x86.then_some(ByteOrder::Little));
        Ok(config)
    }

    fn read_heading(&mut self, comment: &[u8]) {
        let words = comment.trim_ascii().strip_prefix(b"Linux/");
        let words = words.and_then(|words| words.strip_suffix(b" Kernel Configuration"));
        if let Some((arch, version)) = words.map(excerpt).as_ref().and_then(|it| it.split_once(' '))
        {
            (self.arch, self.version) = (Some(arch.into()), Some(version.into()));
        }
    }
}
