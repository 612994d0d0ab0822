//! Threads for the model's arithmetic, which would hold up every request on the runtime's own.

use std::thread;

use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::oneshot;

use crate::fault::{Fault, Result};

const MAX_THREADS: usize = 4;

pub struct Workers(ThreadPool);

impl Workers {
    pub fn urgent() -> Result<Workers> {
        Workers::start(ThreadPoolBuilder::new())
    }

    /// Runs on what time nothing else wants.
    pub fn idle() -> Result<Workers> {
        Workers::start(ThreadPoolBuilder::new().start_handler(|_| yield_to_others()))
    }

    fn start(builder: ThreadPoolBuilder) -> Result<Workers> {
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        // Without a handler, a panic in a job ends the process.
        let pool = builder.num_threads(threads).panic_handler(drop).build();
        pool.map(Workers).map_err(|error| Fault::failed(format!("cannot start threads: {error}")))
    }

    pub async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
        let (reply, outcome) = oneshot::channel();
        self.0.spawn(move || drop(reply.send(work())));
        outcome.await.map_err(|_| Fault::failed("the model's code crashed"))?
    }
}

#[cfg(not(target_os = "macos"))]
fn yield_to_others() {
    // On Linux, this is the calling thread's alone.
    rustix::process::setpriority_process(None, 19).ok();
}

#[cfg(target_os = "macos")]
fn yield_to_others() {
    // SAFETY: it takes two integers, and changes only how the calling thread is scheduled.
    unsafe { libc::pthread_set_qos_class_self_np(libc::qos_class_t::QOS_CLASS_UTILITY, 0) };
}
