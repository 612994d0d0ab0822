//! The embedding models that can be asked for by name.

mod download;

pub struct Model {
    pub name: &'static str,
    /// What it is good for, which serves as a name too.
    pub alias: &'static str,
    repository: &'static str,
    commit: &'static str,
    files: [File; 3],
}

struct File {
    name: &'static str,
    bytes: u64,
    sha256: &'static str,
}

/// The first is the default.
pub const MODELS: [Model; 2] = [
    Model {
        name: "all-MiniLM-L6-v2",
        alias: "english",
        repository: "sentence-transformers/all-MiniLM-L6-v2",
        commit: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        files: [
            File {
                name: "config.json",
                bytes: 612,
                sha256: "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
            },
            File {
                name: "tokenizer.json",
                bytes: 466_247,
                sha256: "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
            },
            File {
                name: "model.safetensors",
                bytes: 90_868_376,
                sha256: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
            },
        ],
    },
    Model {
        name: "paraphrase-multilingual-MiniLM-L12-v2",
        alias: "multilingual",
        repository: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        commit: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        files: [
            File {
                name: "config.json",
                bytes: 645,
                sha256: "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
            },
            File {
                name: "tokenizer.json",
                bytes: 9_081_518,
                sha256: "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
            },
            File {
                name: "model.safetensors",
                bytes: 470_641_600,
                sha256: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
            },
        ],
    },
];

pub fn named(name: &str) -> Option<&'static Model> {
    MODELS
        .iter()
        .find(|model| [model.name, model.alias, model.repository].iter().any(|own| own.eq_ignore_ascii_case(name)))
}
