//! What libtraceevent's declarations have and Rust's cannot say.

use anyhow::{Result, ensure};

/// The name of a declaration, a piece of cbindgen's text for it, and what takes that piece's place.
const SPLICES: &[(&str, &str, &str)] = &[
    ("tep_event_flag", "enum tep_event_flag {", "enum {"),
    ("kbuffer_type", "enum kbuffer_type {", "enum {"),
    (
        "tep_errno",
        "TEP_ERRNO__SUCCESS = 0,",
        "TEP_ERRNO__SUCCESS = 0,\n    TEP_ERRNO__FILTER_MATCH = TEP_ERRNO__SUCCESS,",
    ),
    (
        "tep_record",
        "void *priv;",
        "void *priv;\n#if DEBUG_RECORD\n    // For a caller that tracks its records.\n    \
         struct tep_record *prev;\n    struct tep_record *next;\n    long alloc_addr;\n#endif",
    ),
    (
        "TRACE_SEQ_BUF_SIZE",
        "#define TRACE_SEQ_BUF_SIZE 4096",
        "#ifndef TRACE_SEQ_BUF_SIZE\n#define TRACE_SEQ_BUF_SIZE 4096\n#endif",
    ),
    // This one names the function type, not a pointer to it.
    ("tep_func_resolver_t", "(*tep_func_resolver_t)", "(tep_func_resolver_t)"),
    ("tep_set_function_resolver", "tep_func_resolver_t func", "tep_func_resolver_t *func"),
    ("trace_seq_printf", ");", ")\n    __attribute__((format(printf, 2, 3)));"),
    ("trace_seq_vprintf", ");", ")\n    __attribute__((format(printf, 2, 0)));"),
    ("tep_print_event", ");", ")\n    __attribute__((format(printf, 4, 5)));"),
];

/// Completes cbindgen's text for the declaration called `name`.
pub fn splice(name: &str, text: &str) -> Result<String> {
    let mut text = text.to_owned();
    for (_, old, new) in SPLICES.iter().filter(|splice| splice.0 == name) {
        ensure!(text.matches(old).count() == 1, "{name} should have `{old}` once:\n{text}");
        text = text.replace(old, new);
    }
    Ok(text)
}
