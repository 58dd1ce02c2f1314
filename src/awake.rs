//! Keeps the computer from idle sleep, so that an answer from the phone finds it awake. The screen still locks.
//!
//! Each system's request dies with this process, so a killed hook leaves nothing behind.

#[cfg_attr(target_os = "linux", path = "awake/linux.rs")]
#[cfg_attr(target_os = "macos", path = "awake/macos.rs")]
#[cfg_attr(windows, path = "awake/windows.rs")]
mod system;

use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

#[must_use = "the computer may sleep once this is dropped"]
pub struct Awake {
    _release_on_drop: Sender<()>,
}

impl Awake {
    /// Lasts until it is dropped or `limit` passes. Where the system cannot be asked, nothing happens.
    pub fn start(limit: Duration) -> Self {
        let (sender, released) = mpsc::channel();
        let _ = thread::Builder::new().spawn(move || {
            if let Some(_request) = system::request() {
                let _ = released.recv_timeout(limit);
            }
        });
        Self { _release_on_drop: sender }
    }
}
