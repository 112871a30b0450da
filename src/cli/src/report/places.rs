//! Options whose meaning depends on their place among the arguments.

use clap::ArgMatches;

/// For each occurrence of option `id`, the index of the `-i` that it follows, if any.
pub fn files<'m>(matches: &'m ArgMatches, id: &str) -> impl Iterator<Item = Option<usize>> + 'm {
    let inputs: Vec<_> = matches.indices_of("input").into_iter().flatten().collect();
    let places = matches.indices_of(id).into_iter().flatten();
    places.map(move |place| inputs.partition_point(|input| *input < place).checked_sub(1))
}
