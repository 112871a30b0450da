//! How the interface is divided into headers, and into topics within them.

/// The topics in the order of the headers and of the overview, each with its modules of the facade.
pub const TOPICS: &[(&str, &[&str])] = &[
    ("Handles", &["handle"]),
    ("Settings", &["settings"]),
    ("Events and records", &["event"]),
    ("Fields", &["field"]),
    ("Printing", &["print"]),
    ("Task names", &["comms"]),
    ("Symbols", &["symbols"]),
    ("Constant strings", &["strings"]),
    ("BTF", &["btf"]),
    ("Filters", &["filter"]),
    ("Plugins", &["plugin"]),
    ("Errors and logging", &["error", "log"]),
    ("Text buffers", &["seq"]),
    ("Ring-buffer pages", &["kbuffer"]),
];

pub const HEADERS: [&str; 4] = ["event-parse.h", "event-utils.h", "kbuffer.h", "trace-seq.h"];

/// The header that declares a function, type or constant. libtraceevent exports two functions
/// that it does not declare; their names are too general to put into other people's programs.
pub fn header_of(name: &str) -> Option<&'static str> {
    let lower = name.to_lowercase();
    match lower.trim_start_matches('_') {
        "breakpoint" | "get_field_val" => None,
        "tep_warning" | "tep_info" | "tep_vprint" | "tep_vwarning" | "pr_stat" | "vpr_stat" => {
            Some("event-utils.h")
        }
        name if name.starts_with("kbuffer") => Some("kbuffer.h"),
        name if name.starts_with("trace_seq") => Some("trace-seq.h"),
        _ => Some("event-parse.h"),
    }
}
