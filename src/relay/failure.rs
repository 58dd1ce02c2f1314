//! Why a request to a relay failed, and when to try again.

use std::thread;
use std::time::Duration;

use super::backoff::jitter;
use crate::clock::Stopwatch;
use crate::error::Error;

#[derive(Clone, PartialEq, Debug)]
pub enum Failure {
    /// It may work next time.
    Down(Error),
    /// It wants a token, or another one.
    Unauthorized(Error),
    /// It asked for a pause, of which this much is left.
    Busy(Duration),
    QuotaSpent,
}

impl Failure {
    /// How long to wait. `outages` counts the times in a row that the relay was down: a busy one sets its own pause.
    pub(super) fn next_pause(&self, outages: &mut u32) -> Duration {
        match self {
            Self::Busy(left) => *left + jitter(Duration::from_secs(3)),
            Self::Down(_) => {
                let pause = Duration::from_millis(200 << *outages);
                *outages = (*outages + 1).min(7);
                pause + jitter(pause / 4)
            }
            Self::Unauthorized(_) | Self::QuotaSpent => Duration::from_secs(60),
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Down(error) | Failure::Unauthorized(error) => error,
            Failure::Busy(_) => Self::new("the relay has had too many requests").hint("try again in a minute"),
            Failure::QuotaSpent => Self::new("the relay's daily message quota is spent")
                .hint("prompts stay at the terminal until it resets; a relay of your own has no quota"),
        }
    }
}

/// Paces the attempts at one piece of work.
pub struct Patience {
    stopwatch: Stopwatch,
    outages: u32,
    when_down: Duration,
    when_busy: Duration,
}

impl Patience {
    pub fn new(when_down: Duration, when_busy: Duration) -> Self {
        Self { stopwatch: Stopwatch::start(), outages: 0, when_down, when_busy }
    }

    /// For a command that a person is watching.
    pub fn brief() -> Self {
        Self::new(Duration::from_secs(1), Duration::from_secs(30))
    }

    /// Sleeps and returns true, if another attempt is worth making.
    pub fn again(&mut self, failure: &Failure) -> bool {
        let limit = match failure {
            Failure::Down(_) => self.when_down,
            Failure::Busy(_) => self.when_busy,
            Failure::Unauthorized(_) | Failure::QuotaSpent => return false,
        };
        let pause = failure.next_pause(&mut self.outages);
        let worth_it = self.stopwatch.elapsed() + pause <= limit;
        if worth_it {
            thread::sleep(pause);
        }
        worth_it
    }
}
