//! The words of `--by` and `--sort`.

use tep_analysis::spans::{Attribute, Kind};
use tep_analysis::stat::{Measure, SampleKey};

use crate::failure::Failure;

/// What people call the name of one kind or another.
const NAMES: [&str; 8] =
    ["name", "call", "syscall", "task", "handler", "irq", "function", "marker"];

/// The one of `known` that `word` names.
pub fn one_of<T>(
    option: &str,
    word: &str,
    known: impl Iterator<Item = (String, T)>,
) -> Result<T, Failure> {
    let wanted = word.trim().to_ascii_lowercase();
    let wanted = if NAMES.contains(&&*wanted) { NAMES[0] } else { &wanted };
    let (names, mut values): (Vec<_>, Vec<_>) = known.unzip();
    match names.iter().position(|name| name == wanted) {
        Some(index) => Ok(values.swap_remove(index)),
        None => Err(Failure::Usage(format!(
            "{option} takes {} here, and not {word:?}",
            names.join(", ")
        ))),
    }
}

pub fn attributes(kind: Kind, words: &[String]) -> Result<Vec<Attribute>, Failure> {
    let known = || Attribute::of(kind).filter(|it| !it.is_time()).map(|it| (it.name().into(), it));
    let mut all =
        words.iter().map(|word| one_of("--by", word, known())).collect::<Result<Vec<_>, _>>()?;
    let mut seen = std::collections::HashSet::new();
    all.retain(|it| seen.insert(it.name()));
    Ok(all)
}

pub fn sample_keys(words: &[String]) -> Result<Vec<SampleKey>, Failure> {
    let known = || SampleKey::ALL.into_iter().map(|it| (it.name().into(), it));
    words.iter().map(|word| one_of("--by", word, known())).collect()
}

/// `None` sorts by name.
pub fn measure(kind: Kind, word: &str) -> Result<Option<Measure>, Failure> {
    let known = Measure::of(kind).into_iter().map(|it| (it.name(), Some(it)));
    one_of("--sort", word, known.chain([(NAMES[0].into(), None)]))
}
