//! Runs every target on its seeds, and on the inputs that once made it fail.

use std::fs;
use std::path::Path;

/// One test, because the memory cap belongs to the process.
#[test]
fn saved_inputs_pass() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    for target in tep_fuzz::targets() {
        let seeds = fs::read_dir(root.join("seeds").join(target)).expect("each target has seeds");
        let findings = fs::read_dir(root.join("findings").join(target)).into_iter().flatten();
        for entry in seeds.chain(findings) {
            let path = entry.unwrap().path();
            println!("{}", path.display());
            tep_fuzz::run(target, &fs::read(path).unwrap());
        }
    }
}
