//! How a report is printed.

use std::str::FromStr;

use regex::bytes::Regex;
use tep_core::filter::translate_regex;
use tep_file::{EventType, Suggestions, Trace};

use super::graph::GraphOptions;

/// The switches of a report. By default all are off.
#[derive(Debug, Default)]
pub struct Options {
    /// `-t`: nine decimals in place of six.
    pub nanoseconds: bool,
    /// `-l`: the narrow columns of the kernel's latency format.
    pub narrow: bool,
    /// `-N`: every event by its own print format.
    pub no_plugins: bool,
    /// `-n`: these events by their own print format.
    pub without_handler: Vec<EventPattern>,
    /// `-R`: every event as its raw fields.
    pub all_raw: bool,
    /// `-r`: these events as their raw fields.
    pub raw: Vec<EventPattern>,
    /// `-O`, in order.
    pub plugin_options: Vec<PluginOption>,
    /// `--ts-diff`: the time since the line before.
    pub time_differences: bool,
    /// `--align-ts`: times count from the first record.
    pub align_times: bool,
    /// `--ts-check`: what is given the warning for each time that goes backwards.
    pub time_check: Option<fn(&str)>,
    /// `-w`: the latency of each wake-up, and their statistics at the end.
    pub wakeups: bool,
    /// `--syscalls`: system calls as C would write them.
    pub syscalls: bool,
    /// `-V`: a line for each CPU without data.
    pub verbose: bool,
}

/// A basic regular expression for the whole name of an event or system, or `SYSTEM:EVENT` with one
/// for each.
#[derive(Clone, Debug)]
pub struct EventPattern {
    text: String,
    system: Option<Regex>,
    name: Regex,
}

impl EventPattern {
    pub(super) fn matches(&self, kind: &EventType) -> bool {
        let (system, name) = (kind.system().as_bytes(), kind.name().as_bytes());
        match &self.system {
            Some(wanted) => wanted.is_match(system) && self.name.is_match(name),
            None => self.name.is_match(name) || self.name.is_match(system),
        }
    }

    /// A warning, if it matches no event of these traces. Scripts pass one list for every kernel,
    /// so this is no error.
    pub fn warning(&self, traces: &[Trace]) -> Option<String> {
        let kinds = || traces.iter().flat_map(Trace::event_types);
        (!kinds().any(|kind| self.matches(kind))).then(|| {
            let similar = Suggestions::new(&self.text, kinds().map(EventType::to_string));
            format!("{:?} matches no event{similar}", self.text)
        })
    }
}

impl FromStr for EventPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let compile = |part: &str| {
            let translated = translate_regex(format!("^{part}$").as_bytes());
            Regex::new(&translated.map_err(|error| error.to_string())?)
                .map_err(|error| error.to_string())
        };
        // The colons of a class such as `[[:digit:]]` separate nothing.
        let before_class = text.split('[').next().unwrap_or(text);
        let (system, name) = match before_class.find([':', '/']) {
            Some(at) => (Some(compile(&text[..at])?), compile(&text[at + 1..])?),
            None => (None, compile(text)?),
        };
        Ok(Self { text: text.to_owned(), system, name })
    }
}

/// What all the plugins' options are set to.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Settings {
    pub function: tep_plugins::Options,
    pub graph: GraphOptions,
}

type Switch = fn(&mut Settings) -> &mut bool;

const SWITCHES: [(&str, Switch); 8] = [
    ("ftrace:parent", |all| &mut all.function.parent),
    ("ftrace:indent", |all| &mut all.function.indent),
    ("ftrace:offset", |all| &mut all.function.offset),
    ("fgraph:tailprint", |all| &mut all.graph.name_at_exit),
    ("fgraph:depth", |all| &mut all.graph.depth),
    ("fgraph:retval-skip", |all| &mut all.graph.skip_result),
    ("fgraph:retval-dec", |all| &mut all.graph.decimal_result),
    ("fgraph:retval-hex", |all| &mut all.graph.hex_result),
];

impl Settings {
    /// For each option, the last that is given counts.
    pub fn of(options: &[PluginOption]) -> Self {
        let mut settings = Self::default();
        for option in options {
            let default = *(option.switch)(&mut Self::default());
            *(option.switch)(&mut settings) = match option.value.as_deref() {
                None => !default,
                Some(value) => truth(value).unwrap_or(default),
            };
        }
        settings
    }
}

/// `[PLUGIN:]OPTION[=VALUE]`. Without a value it is the opposite of its default.
#[derive(Clone, Debug)]
pub struct PluginOption {
    name: &'static str,
    switch: Switch,
    value: Option<String>,
}

impl PluginOption {
    /// A warning, if the value is one that the library ignores, such as `yes`.
    pub fn warning(&self) -> Option<String> {
        let value = self.value.as_deref().filter(|value| truth(value).is_none())?;
        let name = self.name;
        Some(format!("-O {name}={value} is ignored, as in trace-cmd: use 1, true, 0 or false"))
    }
}

fn truth(value: &str) -> Option<bool> {
    match value.to_ascii_lowercase().as_str() {
        "1" | "true" => Some(true),
        "0" | "false" => Some(false),
        _ => None,
    }
}

impl FromStr for PluginOption {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (wanted, value) = text.split_once('=').map_or((text, None), |(a, b)| (a, Some(b)));
        let is_wanted = |name: &str| name == wanted || name.split(':').nth(1) == Some(wanted);
        let Some(&(name, switch)) = SWITCHES.iter().find(|(name, _)| is_wanted(name)) else {
            return Err(format!("the options are {}", SWITCHES.map(|(name, _)| name).join(", ")));
        };
        Ok(Self { name, switch, value: value.map(str::to_owned) })
    }
}
