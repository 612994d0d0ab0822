//! A sentence-embedding model, loaded from a folder in the layout of Sentence Transformers.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use serde::Deserialize;
use sha2::{Digest, Sha256};
use tokenizers::{Tokenizer, TruncationParams};

use super::Vector;
use super::encoder::{Encoder, add};
use super::weights::Weights;
use crate::fault::{Fault, Result};

const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];
const POOLING: &str = "1_Pooling/config.json";

/// Small models are trained on texts of this length, and time grows with it.
const MAX_TOKENS: usize = 128;
const MAX_TEXT_BYTES: usize = 16 * MAX_TOKENS;

/// What anyone might ask of a coding agent, in any project.
const COMMONPLACES: &str = include_str!("commonplaces.txt");

#[derive(Default, Deserialize)]
struct Pooling {
    #[serde(default)]
    pooling_mode_cls_token: bool,
}

pub struct Model {
    /// Of its files.
    pub digest: String,
    tokenizer: Tokenizer,
    encoder: Encoder,
    pooling: Pooling,
    commonplaces: Vec<Vector>,
    /// The mean cosine of two commonplaces. It ranges from 0.2 to 0.9 between models.
    unrelated: f64,
}

impl Model {
    pub fn load(folder: &Path) -> Result<Model> {
        guarded(|| {
            let digest = digest(folder)?;
            let [config, tokenizer, weights] = FILES.map(|name| folder.join(name));
            let pooling = Some(folder.join(POOLING)).filter(|path| path.is_file());
            let mut model = Model {
                digest,
                encoder: Encoder::load(parse(&config)?, &Weights::open(&weights)?, MAX_TOKENS)?,
                tokenizer: load_tokenizer(&tokenizer).map_err(|error| Fault::failed(error).at(tokenizer.display()))?,
                pooling: pooling.map(|path| parse(&path)).transpose()?.unwrap_or_default(),
                commonplaces: Vec::new(),
                unrelated: 0.0,
            };
            let all: Vec<Vector> = COMMONPLACES.lines().map(|line| model.embed(line)).collect::<Result<_>>()?;
            let pairs = all.iter().enumerate().flat_map(|(place, a)| all[..place].iter().map(|b| a.cosine(b)));
            model.unrelated = pairs.sum::<f64>() / (all.len() * (all.len() - 1) / 2) as f64;
            model.commonplaces = all;
            if model.unrelated > 0.99 {
                Err(Fault::failed("it cannot tell one sentence from another"))
            } else {
                Ok(model)
            }
        })
    }

    pub fn width(&self) -> usize {
        self.encoder.width()
    }

    pub fn embed(&self, text: &str) -> Result<Vector> {
        guarded(|| {
            let encoding = self.tokenizer.encode_fast(&text[..text.floor_char_boundary(MAX_TEXT_BYTES)], true);
            let encoding = encoding.map_err(|error| Fault::failed(format!("the tokenizer failed: {error}")))?;
            let mut sum = vec![0.0; self.width()];
            if !encoding.is_empty() {
                let pooled = if self.pooling.pooling_mode_cls_token { 1 } else { MAX_TOKENS };
                let tokens = self.encoder.encode(encoding.get_ids())?;
                tokens.chunks(sum.len()).take(pooled).for_each(|token| add(&mut sum, token));
            }
            match sum.iter().all(|number| number.is_finite()) {
                true => Ok(Vector::rounding(&sum)),
                false => Err(Fault::failed("its weights give no numbers")),
            }
        })
    }

    /// On one scale for every model: 0 for texts that share only the trade, and 1 for the same text.
    pub fn likeness(&self, a: &Vector, b: &Vector) -> f64 {
        (a.cosine(b) - self.unrelated) / (1.0 - self.unrelated)
    }

    /// How alike a text is to each of the commonplaces.
    pub fn triteness(&self, vector: &Vector) -> impl Iterator<Item = f64> {
        self.commonplaces.iter().map(|commonplace| self.likeness(vector, commonplace))
    }
}

/// The tokenizer panics on some files and on some text.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Fault::failed("the model's code crashed")))
}

fn parse<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    let text = fs::read(path).map_err(Fault::io("read", path))?;
    serde_json::from_slice(&text).map_err(|error| Fault::failed(error).at(path.display()))
}

fn load_tokenizer(path: &Path) -> tokenizers::Result<Tokenizer> {
    let mut tokenizer = Tokenizer::from_file(path)?;
    let truncation = TruncationParams { max_length: MAX_TOKENS, ..Default::default() };
    tokenizer.with_padding(None).with_truncation(Some(truncation))?;
    Ok(tokenizer)
}

fn digest(folder: &Path) -> Result<String> {
    let mut hasher = Sha256::new();
    for name in FILES.into_iter().chain(folder.join(POOLING).is_file().then_some(POOLING)) {
        let path = folder.join(name);
        // Opening a pipe would wait for ever.
        if !path.is_file() {
            return Err(Fault::not_found(format!("there is no file {}", path.display())));
        }
        let mut file = BufReader::with_capacity(1 << 18, File::open(&path).map_err(Fault::io("read", &path))?);
        while let bytes @ [_, ..] = file.fill_buf().map_err(Fault::io("read", &path))? {
            hasher.update(bytes);
            let length = bytes.len();
            file.consume(length);
        }
    }
    Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}
