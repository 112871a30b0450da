//! Compiles the C shim: the variadic and weak functions, which stable Rust cannot define.

fn main() {
    println!("cargo::rerun-if-changed=shim");
    cc::Build::new()
        .files(["shim/log.c", "shim/variadic.c"])
        // A cancelled thread unwinds through these frames.
        .flag("-fexceptions")
        .warnings(true)
        .extra_warnings(true)
        .compile("tep_shim");
}
