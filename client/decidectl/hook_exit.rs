//! How a hook ends: with one reply, and by its deadline whatever it is waiting for.
//!
//! The deadline is a signal. A timer of the runtime would not fire while stdin blocks, and a thread that keeps watch
//! adds a tenth to every hook.

use std::os::fd::BorrowedFd;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{io, mem, ptr, thread};

use rustix::stdio::{stderr, stdout};

use crate::agents::Reply;
use crate::hook_fault::HookFault;

/// Replies that let the agent carry on: in the client's usual dialect, and in the payload's once that is known.
static FALLBACKS: [OnceLock<Reply>; 2] = [OnceLock::new(), OnceLock::new()];

/// Made ahead, since a signal's handler may not allocate.
static LATENESS: OnceLock<HookFault> = OnceLock::new();

static IS_ANSWERING: AtomicBool = AtomicBool::new(false);

/// After `patience`, leaves `lateness` for `doctor` and ends with the fallback.
pub fn set_deadline(patience: Duration, fallback: Reply, lateness: Option<HookFault>) {
    extern "C" fn expire(_: libc::c_int) {
        try_to_end(None, LATENESS.get());
    }
    FALLBACKS[0].set(fallback).ok();
    lateness.map(|lateness| LATENESS.set(lateness));
    // A time of zero would turn the timer off.
    let patience = patience.clamp(Duration::from_micros(1), Duration::from_secs(24 * 60 * 60));
    // SAFETY: all zeros are valid for these structures, and the handler only reads atomics and makes system calls.
    unsafe {
        let (mut action, mut timer): (libc::sigaction, libc::itimerval) = mem::zeroed();
        action.sa_sigaction = expire as extern "C" fn(libc::c_int) as usize;
        action.sa_flags = libc::SA_RESTART;
        libc::sigaddset(&mut action.sa_mask, libc::SIGALRM);
        libc::sigaction(libc::SIGALRM, &action, ptr::null_mut());
        // A child inherits the signals that its parent blocks.
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &action.sa_mask, ptr::null_mut());
        timer.it_value = libc::timeval { tv_sec: patience.as_secs() as _, tv_usec: patience.subsec_micros() as _ };
        libc::setitimer(libc::ITIMER_REAL, &timer, ptr::null_mut());
    }
}

pub fn improve_fallback(fallback: Reply) {
    FALLBACKS[1].set(fallback).ok();
}

/// Without a reply, the agent is told to carry on.
pub fn end(reply: Option<&Reply>, fault: Option<&HookFault>) -> ! {
    try_to_end(reply, fault);
    loop {
        thread::park();
    }
}

/// Returns only if another caller got here first.
fn try_to_end(reply: Option<&Reply>, fault: Option<&HookFault>) {
    if IS_ANSWERING.swap(true, Ordering::SeqCst) {
        return;
    }
    fault.map(HookFault::leave);
    let reply = reply.or(FALLBACKS.iter().rev().find_map(OnceLock::get));
    if let Some(reply) = reply {
        write_all(stdout(), reply.stdout.as_bytes()).ok();
        write_all(stderr(), reply.stderr.as_bytes()).ok();
    }
    signal_hook::low_level::exit(reply.map_or(0, |reply| reply.code.into()))
}

/// The standard library's streams take a lock, which the interrupted code may hold.
fn write_all(stream: BorrowedFd, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        bytes = &bytes[rustix::io::retry_on_intr(|| rustix::io::write(stream, bytes))?..];
    }
    Ok(())
}
