//! What this machine takes for the steps that no design can leave out.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{io, thread};

use crate::measure::typical;
use crate::support::run;

pub struct Floors {
    pub spawn: Duration,
    pub socket: Duration,
    /// Of one page that is written over, as in a WAL.
    pub sync: Duration,
}

pub fn spawn_nothing() {
    let nothing = ["/bin/true", "/usr/bin/true"].into_iter().find(|path| Path::new(path).exists()).unwrap();
    run(Command::new(nothing).env_clear()).ok();
}

impl Floors {
    pub fn measure(folder: &Path) -> Floors {
        let (mut near, far) = UnixStream::pair().unwrap();
        thread::spawn(move || io::copy(&mut &far, &mut &far));
        let file = File::create(folder.join("synced")).unwrap();
        Floors {
            spawn: typical(|_| spawn_nothing()),
            socket: typical(|_| near.write_all(&[1; 64]).and_then(|()| near.read_exact(&mut [0; 64])).unwrap()),
            sync: typical(|round| file.write_all_at(&[round as u8; 4096], 0).and_then(|()| file.sync_data()).unwrap()),
        }
    }
}
