//! C++ and Rust names as their authors wrote them.

use std::fmt::{self, Write};

use cpp_demangle::DemangleOptions;

/// Back-references let a short name stand for one of any length.
const LONGEST: usize = 16 << 10;

struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST { Err(fmt::Error) } else { Ok(()) }
    }
}

/// The name without parameters, result or hash, as perf shows it. One that cannot be demangled
/// stays as it is.
pub(super) fn readable(symbol: &[u8]) -> String {
    let symbol = String::from_utf8_lossy(&symbol[..symbol.len().min(LONGEST)]);
    demangled(&symbol).unwrap_or_else(|| symbol.into_owned())
}

fn demangled(symbol: &str) -> Option<String> {
    // Both crates also take names without the prefix, and would turn a function `f` into `float`.
    if !symbol.starts_with("_Z") && !symbol.starts_with("_R") {
        return None;
    }
    // No mangled name has an `@`, which starts a version or `@plt`.
    let (name, suffix) = symbol.split_at(symbol.find('@').unwrap_or(symbol.len()));
    let mut out = Bounded(String::new());
    match rustc_demangle::try_demangle(name) {
        Ok(rust) => write!(out, "{rust:#}").ok()?,
        Err(_) => {
            let options = DemangleOptions::new().no_params().no_return_type();
            cpp_demangle::Symbol::new(name).ok()?.structured_demangle(&mut out, &options).ok()?;
        }
    }
    Some(out.0 + suffix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn demangles_cpp_and_both_kinds_of_rust() {
        for (symbol, name) in [
            ("f", "f"),
            ("_Zebra", "_Zebra"),
            ("_ZN4draw5Shape4areaEi", "draw::Shape::area"),
            ("_Z3maxIiET_S0_S0_", "max<int>"),
            ("_Znwm@plt", "operator new@plt"),
            ("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"),
            ("_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar"),
        ] {
            assert_eq!(readable(symbol.as_bytes()), name);
        }
    }

    #[test]
    fn a_name_that_doubles_at_each_step_stays_mangled() {
        let steps = "0123456789ABCDEFGHIJKLMNOPQRSTU".chars();
        let steps: String = steps.skip(1).map(|step| format!("S0_IS{step}_S{step}_E")).collect();
        let symbol = format!("_Z1fI1AIiiE{steps}Evv");
        assert_eq!(
            readable(b"_Z1fI1AIiiES0_IS1_S1_EEvv"),
            "f<A<int, int>, A<A<int, int>, A<int, int> > >"
        );
        assert_eq!(readable(symbol.as_bytes()), symbol);
    }
}
