//! A replay is built as a fuzzer is: panics are not caught, and the allocator is the target's.

fn main() {
    println!("cargo::rustc-cfg=fuzzing");
}
