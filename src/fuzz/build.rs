//! Compiles the target `c_calls`, which is C, and the facade's shim.

use std::fs;

fn main() {
    let mut build = cc::Build::new();
    for folder in ["c_calls", "../capi/shim"] {
        println!("cargo::rerun-if-changed={folder}");
        let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        build.files(files.filter(|path| path.extension().is_some_and(|ending| ending == "c")));
    }
    println!("cargo::rerun-if-changed=../../include");
    if std::env::var("CARGO_CFG_SANITIZE").is_ok_and(|sanitizer| sanitizer == "address") {
        build.flag("-fsanitize=address");
    }
    build.include("../../include/traceevent").flag("-fexceptions").warnings_into_errors(true);
    // The facade calls the shim, but comes after it on the command line, where GNU ld does not look back.
    build.link_lib_modifier("+whole-archive").compile("c_calls");
}
