//! What `tep stream` and `tep record` say before they trace. Each run names a plain folder as its
//! tracefs, so none touches this machine's kernel; `make tracing-check` tries real ones.

use crate::Scratch;

#[test]
fn a_run_that_cannot_start_says_what_to_do_and_leaves_nothing() {
    let scratch = Scratch::with([("empty/file", Vec::new())]);
    for (arguments, status, message) in [
        ("stream -e sched_switch", 1, "mount -t tracefs nodev empty"),
        ("record --preset sched -- touch ran", 1, "mount -t tracefs nodev empty"),
        ("stream", 2, "--event"),
        ("stream -e a --follow", 2, "<COMMAND>"),
        ("record --preset shed", 2, "the presets are sched, io, files, markers"),
        ("record -e a --duration soon", 2, "a number with ms, s, m or h"),
    ] {
        let (command, rest) = arguments.split_once(' ').unwrap_or((arguments, ""));
        scratch.shell(&format!("tep {command} --tracefs empty {rest}")).expect(status, message);
    }
    assert_eq!(scratch.shell("ls -A . empty").quiet(), ".:\nempty\n\nempty:\nfile\n");
}
