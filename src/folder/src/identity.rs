//! Whether a folder is of the kernel that a trace names.

use tep_core::facts::Contradiction;

use crate::Folder;
use crate::manifest::to_hex;

/// What a trace says of its kernel.
#[derive(Clone, Copy, Debug)]
pub struct Traced<'a> {
    /// As `uname -r` gives it.
    pub release: Option<&'a str>,
    /// As `uname -m` gives it.
    pub arch: Option<&'a str>,
    /// Only perf records it.
    pub build_id: Option<&'a [u8]>,
}

impl Folder {
    /// Holds the manifest and the heading of the configuration against a trace.
    pub fn check(&self, traced: Traced<'_>) -> Result<(), Contradiction> {
        let manifest = self.manifest.as_ref();
        let differ = |what, given: &str, traced: &str| {
            Err(Contradiction { what, given: given.into(), traced: traced.into() })
        };
        if let Some(traced) = traced.arch {
            // A 32-bit personality makes `uname -m` say `i686` on an `x86_64` kernel. The word size
            // is compared apart from this.
            let is_other =
                |given| family(given).unwrap_or(given) != family(traced).unwrap_or(traced);
            let configured = self.config.arch.as_deref();
            let configured = configured.filter(|it| family(it).and(family(traced)).is_some());
            let mut given = manifest.map(|it| &*it.arch).into_iter().chain(configured);
            if let Some(given) = given.find(|given| is_other(given)) {
                return differ("architecture", given, traced);
            }
        }
        Contradiction::between("release", manifest.map(|it| &*it.release), traced.release)?;
        if let Some((version, release)) = self.config.version.as_deref().zip(traced.release) {
            if is_other_version(version, release) {
                return differ("release", version, release);
            }
        }
        // Before Linux 5.10, perf filled up a short id with zeros.
        let padded = |id: &[u8]| format!("{:0<40}", to_hex(id));
        let given = manifest.and_then(|it| it.build_id.as_deref());
        Contradiction::between("build id", given.map(padded), traced.build_id.map(padded))
    }
}

/// The kernel's directory for an architecture as `uname -m` or a configuration names it, with the
/// 32-bit and 64-bit Arm as one.
pub(crate) fn family(arch: &str) -> Option<&'static str> {
    const PREFIXES: [(&str, &[&str]); 9] = [
        ("x86", &["x86", "i386", "i486", "i586", "i686"]),
        ("arm", &["arm", "aarch64"]),
        ("powerpc", &["powerpc", "ppc"]),
        ("s390", &["s390"]),
        ("riscv", &["riscv"]),
        ("mips", &["mips"]),
        ("loongarch", &["loongarch"]),
        ("sparc", &["sparc"]),
        ("parisc", &["parisc"]),
    ];
    let has = |prefixes: &[&str]| prefixes.iter().any(|prefix| arch.starts_with(prefix));
    PREFIXES.iter().find(|(_, prefixes)| has(prefixes)).map(|(family, _)| *family)
}

/// Distributions keep the third number of their releases at 0: `6.1.0-50-amd64` may be 6.1.176.
fn is_other_version(version: &str, release: &str) -> bool {
    fn numbers(text: &str) -> Option<[u32; 3]> {
        let end = text.find(|it: char| !it.is_ascii_digit() && it != '.').unwrap_or(text.len());
        let mut numbers = text[..end].split('.').map(|number| number.parse().ok());
        Some([numbers.next()??, numbers.next()??, numbers.next().flatten().unwrap_or(0)])
    }
    numbers(version).zip(numbers(release)).is_some_and(|(version, release)| {
        version[..2] != release[..2] || (release[2] != 0 && version[2] != release[2])
    })
}
