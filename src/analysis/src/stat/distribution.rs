//! Percentiles of durations, in bounded memory.

/// Up to this many values are kept as they are, so that their percentiles are exact.
const MOST_EXACT: usize = 1000;
/// Each power of two has 64 buckets. The middle of one is within 1/128 of all its values.
const PRECISION: u32 = 6;

/// Many durations. The count, total and maximum are exact, and percentiles are within 0.8%.
#[derive(Clone, Debug, Default)]
pub struct Distribution {
    count: u64,
    total: u64,
    max: u64,
    exact: Vec<u64>,
    /// Empty while the values are exact.
    buckets: Vec<u64>,
}

#[inline]
fn bucket_of(value: u64) -> usize {
    let shift = (value | 1).ilog2().saturating_sub(PRECISION);
    ((u64::from(shift) << PRECISION) + (value >> shift)) as usize
}

fn middle_of(bucket: usize) -> u64 {
    let shift = (bucket as u32 >> PRECISION).saturating_sub(1);
    ((bucket as u64 - (u64::from(shift) << PRECISION)) << shift) + (1 << shift >> 1)
}

impl Distribution {
    /// Takes in a value.
    #[inline]
    pub fn add(&mut self, value: u64) {
        (self.count, self.total) = (self.count + 1, self.total.saturating_add(value));
        self.max = self.max.max(value);
        match self.buckets.get_mut(bucket_of(value)) {
            Some(count) => *count += 1,
            None => self.add_outside_buckets(value),
        }
    }

    fn add_outside_buckets(&mut self, value: u64) {
        self.exact.push(value);
        if self.count > MOST_EXACT as u64 {
            self.buckets.resize(bucket_of(self.max) + 1, 0);
            std::mem::take(&mut self.exact)
                .into_iter()
                .for_each(|it| self.buckets[bucket_of(it)] += 1);
        }
    }

    /// How many values it has.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Their sum.
    pub fn total(&self) -> u64 {
        self.total
    }

    /// The largest; 0 if there is none.
    pub fn max(&self) -> u64 {
        self.max
    }

    /// Each value or bucket in rising order, with its count.
    fn rising(&self) -> Vec<(u64, u64)> {
        let buckets = self.buckets.iter().enumerate().filter(|(_, count)| **count > 0);
        let buckets = buckets.map(|(bucket, count)| (middle_of(bucket).min(self.max), *count));
        let mut all: Vec<_> = self.exact.iter().map(|value| (*value, 1)).chain(buckets).collect();
        all.sort_unstable();
        all
    }

    /// The least value that `percent` of all do not exceed; 0 if there is none.
    pub fn percentile(&self, percent: u64) -> u64 {
        let (rank, mut seen) = ((self.count * percent).div_ceil(100), 0);
        let reaches_rank = |(_, count): &(u64, u64)| {
            seen += count;
            seen >= rank
        };
        self.rising().into_iter().find(reaches_rank).map_or(0, |(value, _)| value)
    }

    /// How many values need each number of bits: at 0 the zeros, and at `n` those below 2 to the `n`.
    pub fn by_bits(&self) -> [u64; 65] {
        let mut counts = [0; 65];
        for (value, count) in self.rising() {
            counts[64 - value.leading_zeros() as usize] += count;
        }
        counts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_exact_for_few_values_and_within_the_bound_for_many() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in [1_u64, 2, 10, 1000, 1001, 20_000] {
            let mut values: Vec<_> =
                (0..count).map(|_| random.u64(..) >> random.u32(..64)).collect();
            let (mut all, mut by_bits) = (Distribution::default(), [0; 65]);
            for &value in &values {
                all.add(value);
                by_bits[64 - value.leading_zeros() as usize] += 1;
            }
            assert_eq!(all.by_bits(), by_bits);
            values.sort_unstable();
            for percent in 1..=100 {
                let exact = values[(count * percent).div_ceil(100) as usize - 1];
                let bound = if count <= 1000 { 0 } else { exact / 128 };
                assert!(all.percentile(percent).abs_diff(exact) <= bound, "{percent}% of {count}");
            }
            assert_eq!((all.count(), Some(&all.max())), (count, values.last()));
        }
    }
}
