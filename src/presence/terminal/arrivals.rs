//! Wakes a thread when bytes arrive at a terminal, without taking them from the program that reads it.
//!
//! inotify could do this too, but closing it delays the hook's exit by up to 15 ms.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use crate::presence::watcher::Cue;

/// epoll drops an event unless something asked for still holds, and Claude Code may have read the key by then.
/// EPOLLWRNORM nearly always holds, yet output wakes only those who ask for EPOLLOUT.
const EVENTS: libc::c_int = libc::EPOLLIN | libc::EPOLLWRNORM | libc::EPOLLET;

pub struct Arrivals {
    epoll: OwnedFd,
    _terminal: File,
    interval: Duration,
}

impl Arrivals {
    pub fn open(device: &Path, interval: Duration) -> Option<Self> {
        let terminal = File::options().read(true).custom_flags(libc::O_NOCTTY | libc::O_NONBLOCK).open(device).ok()?;
        // SAFETY: a descriptor that is not negative is new, so nothing else owns it.
        let epoll =
            unsafe { OwnedFd::from_raw_fd(Some(libc::epoll_create1(libc::EPOLL_CLOEXEC)).filter(|fd| *fd >= 0)?) };
        let mut event = libc::epoll_event { events: EVENTS.cast_unsigned(), u64: 0 };
        // SAFETY: both descriptors are open, and the event is valid.
        if unsafe { libc::epoll_ctl(epoll.as_raw_fd(), libc::EPOLL_CTL_ADD, terminal.as_raw_fd(), &mut event) } != 0 {
            return None;
        }
        let arrivals = Self { epoll, _terminal: terminal, interval };
        // The first event says only that the terminal is writable.
        arrivals.wait_for(Duration::ZERO)?;
        Some(arrivals)
    }

    fn wait_for(&self, limit: Duration) -> Option<bool> {
        let mut event = libc::epoll_event { events: 0, u64: 0 };
        // SAFETY: there is room for the one event that is asked for.
        match unsafe { libc::epoll_wait(self.epoll.as_raw_fd(), &mut event, 1, limit.as_millis() as libc::c_int) } {
            -1 => (io::Error::last_os_error().kind() == io::ErrorKind::Interrupted).then_some(false),
            count => Some(count > 0),
        }
    }
}

impl Cue for Arrivals {
    fn wait(&mut self) -> Option<bool> {
        self.wait_for(self.interval)
    }

    fn blind_spell(&self) -> Duration {
        Duration::from_secs(8)
    }
}
