//! Counts how often each hash has come, in constant memory.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

/// How many hashes are kept in memory. Later ones go to a temporary file.
const HELD: usize = 50_000;

/// A hash and its count, which is 0 in a free slot.
const SLOT: u64 = 16;

/// The file is a row of hash tables, each filled to half before the next, four times its size, is begun.
const FIRST_SLOTS: u64 = 1 << 18;

pub struct Tally {
    held: HashMap<u64, u64>,
    /// Where the file is made. The system's temporary folder may itself be in memory.
    folder: PathBuf,
    file: Option<File>,
    spilled: u64,
}

impl Tally {
    pub fn new(folder: PathBuf) -> Tally {
        Tally { held: HashMap::new(), folder, file: None, spilled: 0 }
    }

    /// How often it has come, this time included.
    pub fn count(&mut self, hash: u64) -> io::Result<u64> {
        if self.held.len() < HELD || self.held.contains_key(&hash) {
            return Ok(*self.held.entry(hash).and_modify(|count| *count += 1).or_insert(1));
        }
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile_in(&self.folder)?),
        };
        let (mut start, mut slots) = (0, FIRST_SLOTS);
        loop {
            let (offset, count) = probe(file, start, slots, hash)?;
            if count > 0 || self.spilled < (start + slots) / 2 {
                self.spilled += u64::from(count == 0);
                file.write_all_at(&[hash.to_le_bytes(), (count + 1).to_le_bytes()].concat(), offset)?;
                return Ok(count + 1);
            }
            (start, slots) = (start + slots, 4 * slots);
        }
    }
}

/// The offset of the hash's slot in one table, or of the free one where it belongs, and the count there.
fn probe(file: &File, start: u64, slots: u64, hash: u64) -> io::Result<(u64, u64)> {
    let mut place = hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 20;
    loop {
        let (offset, mut slot) = ((start + place % slots) * SLOT, [[0; 8]; 2]);
        // Past the end of the file, it reads nothing.
        file.read_at(slot.as_flattened_mut(), offset)?;
        let [own, count] = slot.map(u64::from_le_bytes);
        if count == 0 || own == hash {
            return Ok((offset, count));
        }
        place += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_hold_in_memory_and_across_tables() {
        let mut tally = Tally::new(std::env::temp_dir());
        for round in 1..=2 {
            assert!((0..HELD as u64 + FIRST_SLOTS).all(|hash| tally.count(hash).unwrap() == round));
        }
        assert_eq!(tally.held.len(), HELD);
    }
}
