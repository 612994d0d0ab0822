//! Fetches a model's files from Hugging Face, or from the mirror in `HF_ENDPOINT`.

use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use sha2::{Digest, Sha256};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use super::{Encoder, File, Model};
use crate::output::{self, Progress};

const ENDPOINT: &str = "https://huggingface.co";

/// How long a server may stay silent. A mirror that fetches the file itself first takes a while.
const PATIENCE: Duration = Duration::from_secs(120);

/// A download that failed.
#[derive(Debug, thiserror::Error)]
#[error(
    "cannot download {url}: {cause:#}\n\
     hint: try again, set HTTPS_PROXY or HF_ENDPOINT, or give a copy of the model with --model DIR"
)]
struct Failed {
    url: String,
    cause: anyhow::Error,
}

/// Whether the server answered that it does not give out a file.
pub fn is_withheld(error: &anyhow::Error) -> bool {
    let cause = error.downcast_ref::<Failed>().and_then(|failed| failed.cause.downcast_ref());
    matches!(cause, Some(ureq::Error::StatusCode(403 | 404)))
}

impl Model {
    /// Makes `folder` hold the model, fetching each file that is missing there or is not the right one.
    pub fn download(&self, folder: &Path) -> Result<()> {
        self.encoders.iter().try_for_each(|encoder| encoder.download(&folder.join(encoder.name())))
    }
}

impl Encoder {
    fn download(&self, folder: &Path) -> Result<()> {
        let wanted: Vec<&File> = self.files.iter().filter(|file| !file.is_in(folder)).collect();
        if wanted.is_empty() {
            return Ok(());
        }
        fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        // Two downloads at once would write the same partial file.
        let lock = fs::File::open(folder).and_then(|folder| folder.lock().map(|()| folder));
        let _lock = lock.with_context(|| format!("cannot lock {}", folder.display()))?;

        let endpoint = env::var("HF_ENDPOINT").ok().filter(|endpoint| !endpoint.is_empty());
        let endpoint = endpoint.as_deref().unwrap_or(ENDPOINT).trim_end_matches('/');
        let (agent, total) = (agent(), wanted.iter().map(|file| file.bytes).sum::<u64>());
        output::note(&format!("Downloading {} ({} MB).", self.repository, total.div_ceil(1_000_000)));
        let (mut progress, mut done) = (Progress::new("downloading", "{bytes}/{total_bytes}")?, 0);
        for file in wanted.into_iter().filter(|file| !file.is_in(folder)) {
            let url = format!("{endpoint}/{}/resolve/{}/{}", self.repository, self.commit, file.name);
            let partial = folder.join(format!("{}.partial", file.name));
            let fetched = file.fetch(&agent, &url, &partial, |bytes| {
                done += bytes;
                progress.set(done, Some(total));
            });
            if let Err(cause) = fetched.and_then(|()| Ok(fs::rename(&partial, folder.join(file.name))?)) {
                fs::remove_file(&partial).ok();
                bail!(Failed { url: without_credentials(&url), cause });
            }
        }
        Ok(())
    }
}

impl File {
    fn is_in(&self, folder: &Path) -> bool {
        let copied = fs::File::open(folder.join(self.name)).and_then(|file| self.copy(file, io::sink(), drop));
        copied.unwrap_or(false)
    }

    fn fetch(&self, agent: &ureq::Agent, url: &str, to: &Path, advance: impl FnMut(u64)) -> Result<()> {
        let body = agent.get(url).call()?.into_body().into_reader();
        let file = to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::File::create(to));
        let file = file.with_context(|| format!("cannot write {}", to.display()))?;
        if !self.copy(body, &file, advance)? {
            bail!("what came does not have the pinned checksum");
        }
        Ok(file.sync_all()?)
    }

    /// Says whether what it copied is this file.
    fn copy(&self, from: impl Read, mut to: impl Write, mut advance: impl FnMut(u64)) -> io::Result<bool> {
        let (mut from, mut hasher, mut buffer) = (from.take(self.bytes + 1), Sha256::new(), vec![0; 1 << 16]);
        while let length @ 1.. = from.read(&mut buffer)? {
            hasher.update(&buffer[..length]);
            to.write_all(&buffer[..length])?;
            advance(length as u64);
        }
        Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect::<String>() == self.sha256)
    }
}

/// It takes its proxy from the environment, and trusts the certificates that the system does.
#[allow(deprecated, reason = "post-quantum key exchange takes a far larger library, and these files are public")]
fn agent() -> ureq::Agent {
    let system = rustls_native_certs::load_native_certs().certs;
    let roots: Vec<_> = system.iter().map(|certificate| Certificate::from_der(certificate).to_owned()).collect();
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .root_certs(RootCerts::new_with_certs(&roots));
    ureq::Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("decide/", env!("CARGO_PKG_VERSION")))
        .timeout_connect(Some(PATIENCE / 4))
        .timeout_per_read(Some(PATIENCE))
        .build()
        .into()
}

fn without_credentials(url: &str) -> String {
    match (url.split_once("://"), url.rsplit_once('@')) {
        (Some((scheme, _)), Some((_, rest))) => format!("{scheme}://{rest}"),
        _ => url.into(),
    }
}
