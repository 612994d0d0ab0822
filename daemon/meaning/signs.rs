//! The signs of a project's vectors, in memory: an eighth of their size, and enough to find the near ones.

use super::Vector;

/// How many of the nearest by signs alone are weighed again, for each one that is wanted.
const SLACK: usize = 4;

#[derive(Default)]
pub struct Signs {
    /// Ascending.
    seqs: Vec<u64>,
    /// The same number of words for each of `seqs`.
    bits: Vec<u64>,
}

impl Signs {
    pub fn count(&self) -> usize {
        self.seqs.len()
    }

    pub fn set(&mut self, seq: u64, vector: &Vector) {
        let words = vector.bytes().len().div_ceil(64);
        let (place, replaced) = self.seqs.binary_search(&seq).map_or_else(|place| (place, 0), |place| (place, 1));
        self.seqs.splice(place..place + replaced, [seq]);
        self.bits.splice(place * words..(place + replaced) * words, vector.signs());
    }

    /// Up to `count` records, of all or of those `among`, each with a rough measure of its nearness to `query`.
    pub fn nearest(&self, query: &Vector, among: Option<&[u64]>, count: usize) -> Vec<(u64, f64)> {
        let own: Vec<u64> = query.signs().collect();
        let places = match among {
            Some(seqs) => seqs.iter().filter_map(|seq| self.seqs.binary_search(seq).ok()).collect(),
            None => self.least_different(&own, count * SLACK),
        };
        // For each byte of signs and each of its values, the sum of the query's numbers that it selects.
        let numbers: Vec<i32> = query.numbers().collect();
        let mut sums = vec![[0; 256]; numbers.len().div_ceil(8)];
        for (sums, numbers) in sums.iter_mut().zip(numbers.chunks(8)) {
            for byte in 1..256_usize {
                sums[byte] = sums[byte & (byte - 1)] + numbers.get(byte.trailing_zeros() as usize).unwrap_or(&0);
            }
        }
        let all: i32 = numbers.iter().sum();
        let agreement = |place: usize| {
            let bytes = self.bits[place * own.len()..][..own.len()].iter().flat_map(|word| word.to_le_bytes());
            2 * bytes.zip(&sums).map(|(byte, sums)| sums[usize::from(byte)]).sum::<i32>() - all
        };
        let mut near: Vec<_> = places.into_iter().map(|place| (agreement(place), self.seqs[place])).collect();
        near.sort_unstable_by(|a, b| b.cmp(a));
        near.into_iter().take(count).map(|(agreement, seq)| (seq, f64::from(agreement.max(0)))).collect()
    }

    /// The places of the `count` records whose signs differ least from `own`; of equals, the newest.
    fn least_different(&self, own: &[u64], count: usize) -> Vec<usize> {
        let mut kept: Vec<(u32, std::cmp::Reverse<usize>)> = Vec::new();
        let mut bar = u32::MAX;
        let cut = |kept: &mut Vec<_>| {
            let &mut (bar, _) = kept.select_nth_unstable(count).1;
            kept.truncate(count);
            bar
        };
        for (place, distance) in distances(&self.bits, own).into_iter().enumerate().rev() {
            if distance < bar {
                kept.push((distance, std::cmp::Reverse(place)));
                if kept.len() > 2 * count {
                    bar = cut(&mut kept);
                }
            }
        }
        if kept.len() > count {
            cut(&mut kept);
        }
        kept.into_iter().map(|(_, place)| place.0).collect()
    }
}

/// In how many bits each record differs from `own`.
fn distances(bits: &[u64], own: &[u64]) -> Vec<u32> {
    #[inline(always)]
    fn count(bits: &[u64], own: &[u64]) -> Vec<u32> {
        let mut distances = vec![0; bits.len() / own.len()];
        for (distance, record) in distances.iter_mut().zip(bits.chunks_exact(own.len())) {
            for (a, b) in record.iter().zip(own) {
                *distance += (a ^ b).count_ones();
            }
        }
        distances
    }
    // Rust does not assume the instruction that counts bits, which is three times as fast.
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("popcnt") {
        #[target_feature(enable = "popcnt")]
        fn count_natively(bits: &[u64], own: &[u64]) -> Vec<u32> {
            count(bits, own)
        }
        // SAFETY: the processor has the instruction.
        return unsafe { count_natively(bits, own) };
    }
    count(bits, own)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vector(seed: u64) -> Vector {
        let mix = |number: u64| (number.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        Vector::from_bytes((0..100).map(|place| (mix(seed * 100 + place) >> 56) as u8).collect())
    }

    #[test]
    fn the_nearest_is_found_among_many_and_after_a_replacement() {
        let mut signs = Signs::default();
        (1..=2000).for_each(|seq| signs.set(seq, &vector(seq)));
        assert_eq!(signs.nearest(&vector(77), None, 3)[0].0, 77);
        signs.set(500, &vector(9999));
        assert_eq!((signs.count(), signs.nearest(&vector(9999), None, 1)[0].0), (2000, 500));
        assert_eq!(signs.nearest(&vector(77), Some(&[5, 3000]), 3).len(), 1);
    }
}
