//! Seeded randomness, and a mutating fuzzer on top of it. The programs' unit tests compile this too.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, fs, thread};

/// A number from the environment, by which a quick test becomes a thorough one.
pub fn knob(name: &str, default: usize) -> usize {
    env::var(name).map_or(default, |number| number.parse().unwrap())
}

/// SplitMix64, seeded by `SEED`.
pub struct Dice(u64);

impl Dice {
    pub fn new() -> Dice {
        Dice(knob("SEED", 1) as u64)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mix = |bits: u64, shift: u32, factor: u64| (bits ^ (bits >> shift)).wrapping_mul(factor);
        (mix(mix(mix(self.0, 30, 0xbf58_476d_1ce4_e5b9), 27, 0x94d0_49bb_1331_11eb), 31, 1) % bound as u64) as usize
    }

    fn span<'a>(&mut self, bytes: &'a [u8], longest: usize) -> &'a [u8] {
        let rest = &bytes[self.below(bytes.len() + 1)..];
        &rest[..rest.len().min(1 + self.below(longest))]
    }

    /// Cuts, swaps in pieces of other samples and of syntax, and now and then repeats a piece thousands of times.
    fn mutate(&mut self, samples: &[Vec<u8>]) -> Vec<u8> {
        const MARKS: &str = "(¦)¦[¦]¦{¦}¦<¦>¦\"¦'¦`¦\\¦,¦;¦.¦:¦::¦/¦../¦#¦*¦-¦+¦=¦@¦$(¦|¦&¦%¦ ¦\t¦\n¦\r¦\0¦\n---\n¦- ¦\
            İ¦é¦订¦𝄞¦\u{202e}¦\u{feff}¦\u{301}¦\\ud800¦null¦0¦-1¦1e999¦99999999999999999999¦9999-12-31¦{\"a\":";
        let marks: Vec<&[u8]> = MARKS.split('¦').map(str::as_bytes).chain([&b"\xff"[..], b"\xe8\xae"]).collect();
        let mut bytes = samples[self.below(samples.len())].clone();
        for _ in 0..=self.below(6) {
            let at = self.below(bytes.len() + 1);
            let (mark, other) = (marks[self.below(marks.len())], &samples[self.below(samples.len())]);
            let (cut, new) = match self.below(100) {
                0 => (0, mark.repeat(self.below(20_000))),
                1 => (0, self.span(&bytes, 24).repeat(self.below(4000))),
                2..7 => (bytes.len(), Vec::new()),
                7..25 => (self.below(24), Vec::new()),
                25..50 => (self.below(8), self.span(other, 80).to_vec()),
                _ => (self.below(3), mark.to_vec()),
            };
            bytes.splice(at..bytes.len().min(at + cut), new);
        }
        bytes
    }
}

/// Gives `parse` damaged `samples`, `FUZZ` of them. It must neither panic nor hang, nor overflow a worker's stack.
/// The input is in a file meanwhile, which stays if it does.
pub fn fuzz(samples: impl IntoIterator<Item = impl Into<Vec<u8>>>, parse: impl Fn(&[u8]) + Send + 'static) {
    const HANG: Duration = Duration::from_secs(60);
    let samples: Vec<Vec<u8>> = samples.into_iter().map(Into::into).collect();
    let name = thread::current().name().unwrap_or_default().replace("::", "-");
    let file = env::temp_dir().join(format!("decide-{name}-{}", std::process::id()));
    let ((progress, steps), mut dice, input_file) = (mpsc::channel(), Dice::new(), file.clone());
    let work = move || {
        for _ in 0..knob("FUZZ", 500) {
            let input = dice.mutate(&samples);
            fs::write(&input_file, &input).unwrap();
            progress.send(catch_unwind(AssertUnwindSafe(|| parse(&input))).is_ok()).unwrap();
            // The input of a failure must not be written over.
            thread::park();
        }
    };
    let worker = thread::Builder::new().name(name).stack_size(2 << 20).spawn(work).unwrap();
    loop {
        match steps.recv_timeout(HANG) {
            Ok(true) => worker.thread().unpark(),
            Ok(false) => panic!("it panicked on {}", file.display()),
            Err(RecvTimeoutError::Timeout) => panic!("it hangs on {}", file.display()),
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    worker.join().unwrap();
    fs::remove_file(file).unwrap();
}

/// The same for a parser of text.
pub fn fuzz_text(samples: impl IntoIterator<Item = impl Into<Vec<u8>>>, parse: impl Fn(&str) + Send + 'static) {
    fuzz(samples, move |bytes| parse(&String::from_utf8_lossy(bytes)));
}

/// The first kilobytes of each file at or below a path in `tests/fixtures`.
pub fn samples(path: &str) -> Vec<Vec<u8>> {
    let (mut paths, mut found) =
        (vec![format!("{}/tests/fixtures/{path}", env!("CARGO_MANIFEST_DIR")).into()], Vec::new());
    while let Some::<std::path::PathBuf>(path) = paths.pop() {
        match fs::read_dir(&path) {
            Ok(listing) => paths.extend(listing.map(|file| file.unwrap().path())),
            Err(_) => found.push(fs::read(path).unwrap().into_iter().take(4000).collect()),
        }
    }
    found.sort();
    found
}
