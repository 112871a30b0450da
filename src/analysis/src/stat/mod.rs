//! Statistics of spans and of samples; `docs/stat.md` is the manual.

mod distribution;
mod samples;
mod summary;
mod worst;

pub use self::distribution::Distribution;
pub use self::samples::{Hot, Profile, Profiles, SampleKey};
pub use self::summary::{Group, LeftOut, Measure, Summary};
pub use self::worst::Worst;
