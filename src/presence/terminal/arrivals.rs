//! Wakes a thread when bytes arrive at a terminal, without taking them from the program that reads it.
//!
//! It asks for a signal on its own descriptor. epoll would miss a key that Claude Code has read by the time it looks,
//! and closing an inotify watch delays the hook's exit by up to 15 ms.
#![allow(unsafe_code)]

use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;
use std::{mem, ptr};

use crate::presence::sensor::INTERVAL;
use crate::presence::watcher::Cue;

/// Ignored by default, so it can harm no process, unlike SIGIO.
const SIGNAL: libc::c_int = libc::SIGURG;
// From the kernel's fcntl.h. The libc crate has them only for some targets.
const F_SETSIG: libc::c_int = 10;
const F_SETOWN_EX: libc::c_int = 15;
const F_OWNER_TID: libc::c_int = 0;

pub struct Arrivals {
    signals: libc::sigset_t,
    _terminal: File,
}

impl Arrivals {
    /// For the calling thread alone.
    pub fn open(device: &Path) -> Option<Self> {
        let terminal = File::options().read(true).custom_flags(libc::O_NOCTTY | libc::O_NONBLOCK).open(device).ok()?;
        let descriptor = terminal.as_raw_fd();
        // SAFETY: the descriptor is open, the set is plain data, and `owner` has the layout of `f_owner_ex`.
        unsafe {
            let mut signals = mem::zeroed();
            libc::sigaddset(&mut signals, SIGNAL);
            let owner = [F_OWNER_TID, libc::syscall(libc::SYS_gettid) as libc::c_int];
            // The owner must be set before O_ASYNC, or the terminal would signal its foreground processes.
            let is_armed = libc::pthread_sigmask(libc::SIG_BLOCK, &signals, ptr::null_mut()) == 0
                && libc::fcntl(descriptor, F_SETSIG, SIGNAL) == 0
                && libc::fcntl(descriptor, F_SETOWN_EX, owner.as_ptr()) == 0
                && libc::fcntl(descriptor, libc::F_SETFL, libc::O_NONBLOCK | libc::O_ASYNC) == 0;
            is_armed.then_some(Self { signals, _terminal: terminal })
        }
    }
}

impl Cue for Arrivals {
    fn wait(&mut self) -> Option<bool> {
        let limit = libc::timespec { tv_sec: INTERVAL.as_secs() as _, tv_nsec: INTERVAL.subsec_nanos().into() };
        // SAFETY: both pointers are valid, and the signal's details may be left out.
        Some(unsafe { libc::sigtimedwait(&self.signals, ptr::null_mut(), &limit) } == SIGNAL)
    }

    fn blind_spell(&self) -> Duration {
        Duration::from_secs(8)
    }
}
