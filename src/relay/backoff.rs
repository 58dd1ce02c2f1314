//! One pause for all of this computer's hooks, because ntfy.sh bans clients that keep on after a refusal.

use std::path::PathBuf;
use std::time::Duration;

use miniserde::{Deserialize, Serialize};

use crate::home::{Home, Stored};
use crate::{clock, files, random};

/// ntfy grants one more request every five seconds.
const FIRST_PAUSE_MS: u64 = 5_000;
const LONGEST_PAUSE_MS: u64 = 40_000;
const QUOTA_PAUSE_MS: u64 = 30 * 60_000;

#[derive(Serialize, Deserialize, Default)]
struct Pause {
    /// Unix milliseconds.
    until: u64,
    length: u64,
}

#[derive(Clone)]
pub struct Backoff {
    path: PathBuf,
}

impl Backoff {
    /// After "too many requests" from a relay or a push service.
    pub fn for_rate(home: &Home, url: &str) -> Self {
        Self { path: home.path(Stored::Scratch).join(format!("rate-{}.json", files::name_for(url))) }
    }

    /// After the day's messages are spent. Reading is still allowed.
    pub fn for_quota(home: &Home, url: &str) -> Self {
        Self { path: home.path(Stored::Scratch).join(format!("quota-{}.json", files::name_for(url))) }
    }

    fn pause(&self) -> Option<Pause> {
        files::load(&self.path).ok().flatten()
    }

    pub fn remaining(&self) -> Option<Duration> {
        let pause = self.pause()?;
        // More than the whole pause would mean that the clock was set back.
        pause.until.checked_sub(clock::unix_millis()).filter(|left| *left <= pause.length).map(Duration::from_millis)
    }

    /// Doubles the pause, unless it is still on: refusals that arrive together count once.
    pub fn lengthen(&self) {
        if self.remaining().is_none() {
            let recent = self.pause().filter(|last| clock::unix_millis() < last.until + LONGEST_PAUSE_MS);
            self.start(recent.map_or(FIRST_PAUSE_MS, |last| (last.length * 2).clamp(FIRST_PAUSE_MS, LONGEST_PAUSE_MS)));
        }
    }

    pub fn start_for_quota(&self) {
        self.start(QUOTA_PAUSE_MS);
    }

    pub fn start(&self, length: u64) {
        files::revise(&self.path, |pause| *pause = Pause { until: clock::unix_millis() + length, length });
    }
}

/// Up to `limit`, so that hooks which were stopped together do not come back together.
pub fn jitter(limit: Duration) -> Duration {
    limit * u32::from(random::bytes::<1>()[0]) / 255
}
