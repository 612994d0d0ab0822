//! `decided`: the per-user daemon that owns the store and holds every rule.

mod anchor;
mod capture;
mod code;
mod consult;
mod delivery;
mod exchange;
mod fault;
mod fresh;
#[cfg(test)]
mod fuzz;
mod ledger;
mod libraries;
mod life;
mod locks;
mod meaning;
mod memory;
mod overview;
mod priority;
mod recall;
mod repo;
mod review;
mod rpc;
mod service;
mod settings;
mod store;
mod sync;
mod text;
mod upkeep;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::process::ExitCode;
use std::sync::{Mutex, MutexGuard, PoisonError};

use clap::Parser;

use crate::memory::Time;

/// Decide's daemon. Clients start it when they need it; run it yourself only under a service manager.
#[derive(Parser)]
#[command(name = "decided", version)]
struct Args {
    /// Detach, and close stderr once a daemon is ready or after saying why none can be
    #[arg(long)]
    background: bool,
    /// Put this backup in the store's place, print what was done as JSON, and exit; `decidectl restore` runs this
    #[arg(long, value_name = "FILE", conflicts_with = "background")]
    restore: Option<std::path::PathBuf>,
    /// Likewise put there all that can be read of the store; `decidectl repair` runs this
    #[arg(long, conflicts_with_all = ["background", "restore"])]
    repair: bool,
}

fn main() -> ExitCode {
    let outcome = match Args::parse() {
        Args { restore: Some(backup), .. } => life::restore(&backup),
        Args { repair: true, .. } => life::repair(),
        Args { background, .. } => life::run(background),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(fault) => {
            tracing::error!("{}", fault.line());
            eprintln!("error: {fault}");
            if let Some(hint) = fault.hint {
                eprintln!("hint: {hint}");
            }
            ExitCode::FAILURE
        }
    }
}

fn now() -> Time {
    Time::from_micros(jiff::Timestamp::now().as_microsecond())
}

/// It may differ in another build.
fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// A panic in one request must not poison the next, and every lock here guards only a cache or a list.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
