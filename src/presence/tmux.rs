//! tmux knows of keys that go to other panes, and whether anyone is attached to Claude's.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use super::is_set;
use super::sample::{LONG_AGO, Sample};
use super::sensor::{Source, lock};
use super::terminal::Terminal;
use crate::child::text_within;
use crate::error::{Error, Result};

pub const NAME: &str = "tmux";
/// More than the other sources get: starting a program is slow on a loaded machine, and while tmux really hangs,
/// nobody can see the delay.
const PATIENCE: Duration = Duration::from_millis(300);
/// One run of tmux serves both the check of the pane and the reading that follows it.
const REUSE: Duration = Duration::from_millis(200);
const LIST_CLIENTS: [&str; 3] = ["list-clients", "-F", "client #{client_activity}"];
const LIST_PANES: [&str; 5] = [";", "list-panes", "-a", "-F", "pane #{session_attached} #{pane_tty}"];

pub struct Tmux {
    terminal: Option<PathBuf>,
    /// The last that tmux said of the pane.
    detached: AtomicBool,
    recent: Mutex<Option<(Instant, Result<String>)>>,
}

impl Tmux {
    pub fn find(terminal: Option<&Terminal>) -> Option<Self> {
        let terminal = terminal.map(|terminal| terminal.device.clone());
        (cfg!(unix) && is_set("TMUX")).then(|| Self {
            terminal,
            detached: AtomicBool::new(false),
            recent: Mutex::default(),
        })
    }

    /// Until tmux says otherwise the pane counts, so that a slow tmux does not hide a person who is typing.
    pub fn pane_is_detached(&self) -> bool {
        let listing = text_within(Command::new("tmux").args(LIST_CLIENTS).args(LIST_PANES), PATIENCE);
        if let (Ok(listing), Some(terminal)) = (&listing, &self.terminal) {
            self.detached.store(is_detached(listing, terminal), Ordering::Relaxed);
        }
        *lock(&self.recent) = Some((Instant::now(), listing));
        self.detached.load(Ordering::Relaxed)
    }
}

impl Source for Arc<Tmux> {
    fn name(&self) -> &'static str {
        NAME
    }

    fn patience(&self) -> Option<Duration> {
        Some(PATIENCE)
    }

    fn hint(&self) -> &'static str {
        "check that `tmux list-clients` works here: after an upgrade of tmux, its server needs a restart"
    }

    fn read(&mut self) -> Result<Sample> {
        let recent = lock(&self.recent).take().filter(|(at, _)| at.elapsed() < REUSE);
        let listing = match recent {
            Some((_, listing)) => listing?,
            None => text_within(Command::new("tmux").args(LIST_CLIENTS), PATIENCE)?,
        };
        match latest_activity(&listing) {
            Some(stamp) => Ok(Sample::stamped(stamp)),
            None if self.terminal.is_some() => Ok(Sample::stamped(SystemTime::now() - LONG_AGO)),
            // An editor can inherit TMUX and outlive the client, so this does not show that the person left.
            None => Err(Error::new("cannot ask tmux: no client is attached")),
        }
    }
}

fn latest_activity(listing: &str) -> Option<SystemTime> {
    let seconds = listing.lines().filter_map(|line| line.strip_prefix("client ")?.parse().ok()).max()?;
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds))
}

/// A pane is listed once for each session that holds it. A terminal that is no pane is not tmux's to judge.
fn is_detached(listing: &str, terminal: &Path) -> bool {
    let panes = listing.lines().filter_map(|line| line.strip_prefix("pane ")?.split_once(' '));
    let sessions = panes.filter(|(_, device)| Path::new(device) == terminal);
    sessions.map(|(clients, _)| clients == "0").reduce(|all, this| all && this).unwrap_or(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LISTING: &str = "client 20\nclient 100\npane 0 /dev/pts/1\npane 0 /dev/pts/12\npane 2 /dev/pts/12\n";

    #[test]
    fn the_liveliest_client_counts() {
        assert_eq!(latest_activity(LISTING), Some(SystemTime::UNIX_EPOCH + Duration::from_secs(100)));
        assert_eq!(latest_activity("pane 0 /dev/pts/1\n"), None);
        assert_eq!(latest_activity("client 18446744073709551615\nclient x\n"), None);
    }

    #[test]
    fn a_pane_is_detached_when_none_of_its_sessions_has_a_client() {
        assert!(is_detached(LISTING, Path::new("/dev/pts/1")));
        assert!(!is_detached(LISTING, Path::new("/dev/pts/12")));
        assert!(!is_detached(LISTING, Path::new("/dev/pts/3")));
    }
}
