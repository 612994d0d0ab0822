//! Reads tensors from a `.safetensors` file: a length, a JSON table of contents, and raw numbers.

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use crate::fault::{Fault, Result};

const MAX_HEADER_BYTES: u64 = 16 << 20;

type Decode = fn(&[u8]) -> Vec<f32>;

#[derive(Deserialize)]
struct Listed {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: [u64; 2],
}

pub struct Weights {
    file: Arc<File>,
    path: PathBuf,
    contents: HashMap<String, serde_json::Value>,
    data: std::ops::Range<u64>,
}

impl Weights {
    pub fn open(path: &Path) -> Result<Weights> {
        let file = File::open(path).map_err(Fault::io("read", path))?;
        let size = file.metadata().map_err(Fault::io("read", path))?.len();
        let header = || {
            let mut length = [0; 8];
            file.read_exact_at(&mut length, 0).ok()?;
            let length = Some(u64::from_le_bytes(length)).filter(|&length| length <= MAX_HEADER_BYTES)?;
            let mut header = vec![0; length as usize];
            file.read_exact_at(&mut header, 8).ok()?;
            Some((serde_json::from_slice(&header).ok()?, 8 + length))
        };
        let (contents, start) =
            header().ok_or_else(|| Fault::failed(format!("{} is not a safetensors file", path.display())))?;
        Ok(Weights { file: Arc::new(file), path: path.into(), contents, data: start..size })
    }

    /// The tensor of this name, as rows of `width` numbers.
    pub fn table(&self, name: &str, width: usize) -> Result<Table> {
        let unusable = |why: &str| Fault::failed(format!("{}: the tensor {name} {why}", self.path.display()));
        // A model that was saved with a head has its encoder under a prefix.
        let listed =
            ["", "bert.", "roberta.", "mpnet."].iter().find_map(|prefix| self.contents.get(&format!("{prefix}{name}")));
        let listed = listed.and_then(|listed| Listed::deserialize(listed).ok());
        let Listed { dtype, shape, data_offsets: [from, to] } = listed.ok_or_else(|| unusable("is missing"))?;
        let (number_bytes, decode): (_, Decode) = match dtype.as_str() {
            "F32" => (4, |bytes| bytes.as_chunks().0.iter().map(|&number| f32::from_le_bytes(number)).collect()),
            "BF16" => (2, |bytes| bytes.as_chunks().0.iter().map(|&[a, b]| f32::from_le_bytes([0, 0, a, b])).collect()),
            _ => return Err(unusable(&format!("is of type {dtype}, not F32 or BF16"))),
        };
        let rows = match shape[..] {
            [columns] if columns == width => 1,
            [rows, columns] if columns == width && rows > 0 => rows,
            _ => return Err(unusable("has another shape than config.json gives")),
        };
        let row_bytes = width.saturating_mul(number_bytes);
        if to > self.data.end - self.data.start || to.checked_sub(from) != Some(rows.saturating_mul(row_bytes) as u64) {
            return Err(unusable("is cut short"));
        }
        let (file, path) = (self.file.clone(), self.path.clone());
        Ok(Table { file, path, start: self.data.start + from, rows, row_bytes, decode })
    }

    pub fn matrix(&self, name: &str, rows: usize, width: usize) -> Result<Vec<f32>> {
        self.table(name, width)?.rows(0, rows)
    }
}

/// A tensor that stays on disk. The vocabulary is most of a model, and a text needs a few rows of it.
pub struct Table {
    file: Arc<File>,
    path: PathBuf,
    start: u64,
    rows: usize,
    row_bytes: usize,
    decode: Decode,
}

impl Table {
    pub fn rows(&self, first: usize, count: usize) -> Result<Vec<f32>> {
        if first.saturating_add(count) > self.rows {
            let path = self.path.display();
            return Err(Fault::failed(format!("{path} does not fit the config.json and tokenizer.json beside it")));
        }
        let mut bytes = vec![0; count * self.row_bytes];
        let read = self.file.read_exact_at(&mut bytes, self.start + (first * self.row_bytes) as u64);
        read.map_err(Fault::io("read", &self.path))?;
        Ok((self.decode)(&bytes))
    }
}
