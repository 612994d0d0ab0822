//! The spelling of the ids that Decide makes. The library and the daemon both compile this file.

/// Twelve characters, or 60 bits: short enough to print whole and for an agent to copy.
pub fn spell(bits: u64) -> String {
    const DIGITS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
    (0..12).map(|place| char::from(DIGITS[(bits >> (5 * place)) as usize % 32])).collect()
}

pub fn random() -> String {
    spell(getrandom::u64().expect("the system provides random numbers"))
}
