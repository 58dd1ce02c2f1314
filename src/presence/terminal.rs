//! Claude's own terminal. The kernel moves its access time whenever Claude Code reads a key.
//!
//! Linux does so once in each 8 seconds of the clock at most, so this source can read up to 8 seconds too idle.
//! The first key after a longer pause always shows at once.

#[cfg(target_os = "linux")]
mod arrivals;
#[cfg_attr(target_os = "linux", path = "terminal/linux.rs")]
#[cfg_attr(target_os = "macos", path = "terminal/macos.rs")]
#[cfg_attr(windows, path = "terminal/windows.rs")]
mod system;

use std::path::PathBuf;
use std::time::Duration;
use std::{fs, process};

use super::sample::Sample;
use super::sensor::Source;
use crate::error::{Context, Result};
pub use system::check_terminal_clock;

pub const NAME: &str = "terminal";
const MOST_ANCESTORS: usize = 32;

#[derive(Clone)]
pub struct Terminal {
    pub device: PathBuf,
}

/// A step on the way up from a hook to Claude Code.
#[cfg_attr(windows, allow(dead_code))]
struct Process {
    name: String,
    parent: u32,
}

impl Terminal {
    /// A hook has no terminal of its own, so it is looked up through the client.
    pub fn find(client_pid: Option<u32>) -> Option<Self> {
        client_pid.map_or_else(nearest_terminal, system::client_terminal).map(|device| Self { device })
    }

    pub fn last_read(&self) -> Result<Sample> {
        let accessed = fs::metadata(&self.device).and_then(|device| device.accessed());
        accessed.map(Sample::stamped).cannot(format_args!("read the access time of {}", self.device.display()))
    }
}

fn nearest_terminal() -> Option<PathBuf> {
    let mut pid = process::id();
    for _ in 0..MOST_ANCESTORS {
        if let Some(device) = system::input_terminal(pid) {
            return Some(device);
        }
        // Above Claude Code there may be an editor, and the terminal it was once started from.
        let process = system::process(pid)?;
        if process.name == "claude" {
            return system::client_terminal(pid);
        }
        pid = process.parent;
    }
    None
}

impl Source for Terminal {
    fn name(&self) -> &'static str {
        NAME
    }

    fn patience(&self) -> Option<Duration> {
        None
    }

    fn hint(&self) -> &'static str {
        "start Claude Code in a terminal that was opened by the same user"
    }

    fn read(&mut self) -> Result<Sample> {
        self.last_read()
    }

    #[cfg(target_os = "linux")]
    fn cue(&self) -> Option<Box<dyn super::watcher::Cue>> {
        Some(Box::new(arrivals::Arrivals::open(&self.device)?))
    }
}
