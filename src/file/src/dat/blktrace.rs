//! The records of the `blk` tracer, for which the kernel has no format file.

use crate::metadata::FormatText;

/// `struct blk_io_trace` of `linux/blktrace_api.h`. The common fields take the place of its magic
/// and sequence number, and its time is not filled in. The print format gives trace-cmd's text.
const FIELDS: &str = "\
\tfield:u64 sector;\toffset:16;\tsize:8;\tsigned:0;
\tfield:u32 bytes;\toffset:24;\tsize:4;\tsigned:0;
\tfield:u32 action;\toffset:28;\tsize:4;\tsigned:0;
\tfield:u32 pid;\toffset:32;\tsize:4;\tsigned:0;
\tfield:u32 device;\toffset:36;\tsize:4;\tsigned:0;
\tfield:u32 cpu;\toffset:40;\tsize:4;\tsigned:0;
\tfield:u16 error;\toffset:44;\tsize:2;\tsigned:0;
\tfield:u16 pdu_len;\toffset:46;\tsize:2;\tsigned:0;
\tfield:void data;\toffset:48;\tsize:0;\tsigned:0;

print fmt: \"%d\", REC->pid
";

/// Its id follows that of the first of these tracer events that the kernel has.
const PREDECESSORS: [&str; 3] = ["power", "kmem_free", "user_stack"];

/// Adds the format of `ftrace:blktrace`, unless its id is unknown or taken.
pub(super) fn add_format(formats: &mut Vec<FormatText>) {
    let of_tracers = || formats.iter().filter(|format| &*format.system == "ftrace");
    let called = |wanted: &str| {
        of_tracers().find_map(|format| {
            format.name_and_id().filter(|(name, _)| name == wanted).map(|(_, id)| (format, id))
        })
    };
    let made = PREDECESSORS.into_iter().find_map(called).and_then(|(before, id)| {
        let id = id.checked_add(1).filter(|_| called("blktrace").is_none())?;
        let text = String::from_utf8_lossy(&before.text);
        let (common, _) = text.split_once("format:\n")?.1.split_once("\n\n")?;
        let text = format!("name: blktrace\nID: {id}\nformat:\n{common}\n\n{FIELDS}");
        let (system, text) = (before.system.clone(), text.into_bytes().into());
        Some(FormatText { system, text, offset: FormatText::BUILT_IN })
    });
    // Of two formats with one id the first counts, so this one goes last.
    formats.extend(made);
}
