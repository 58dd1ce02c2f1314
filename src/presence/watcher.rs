//! Follows one source for hours, at next to no cost.
//!
//! Reading a source twenty times a second would alone use up a waiting hook's share of the processor. So where the
//! system can wake a thread on input, that is a cue to read, and the source is otherwise read seldom. A cue is taken
//! for input only where a reading could not show it.

use std::sync::{Arc, Mutex};
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::sample::Sample;
use super::sensor::{INTERVAL, Source, lock};

/// For a source that has no cue and must see keys meant for Claude. Half of this is the usual delay.
const QUICK_POLL: Duration = Duration::from_millis(50);
/// A key's arrival is the cue, but it shows only once Claude Code has read it. These are the pauses before each look.
const LOOKS_AFTER_CUE_MS: [u64; 6] = [1, 4, 10, 20, 35, 50];
const REST_AFTER_CUE: Duration = Duration::from_millis(250);
const RETRY: Duration = Duration::from_secs(3);

pub trait Cue {
    /// Whether there may be input. It returns false after [`INTERVAL`], and `None` once it is broken.
    fn wait(&mut self) -> Option<bool>;

    /// For how long after one input the source may not show the next.
    fn blind_spell(&self) -> Duration {
        Duration::ZERO
    }
}

pub struct Watcher {
    pub source: Arc<Mutex<dyn Source>>,
    pub earlier: Sample,
    /// Whether this is the source that sees keys meant for Claude.
    pub urgent: bool,
    pub on_input: Box<dyn Fn(Duration) + Send>,
}

impl Watcher {
    pub fn run(mut self) {
        let cue = lock(&self.source).cue();
        if let Some(cue) = cue {
            self.follow(cue);
        }
        loop {
            sleep(if self.urgent { QUICK_POLL } else { INTERVAL });
            if self.look() && self.urgent {
                // Input that goes on need not be reported twenty times a second.
                sleep(INTERVAL);
            }
        }
    }

    fn follow(&mut self, mut cue: Box<dyn Cue>) {
        self.look();
        // Only a wait that `presence = away` began can start this soon after a key.
        let mut blind_until = Some(Instant::now() + cue.blind_spell().saturating_sub(self.earlier.idle));
        while let Some(cued) = cue.wait() {
            if cued {
                if blind_until.take().is_some_and(|until| Instant::now() < until) {
                    (self.on_input)(Duration::ZERO);
                }
                for pause in LOOKS_AFTER_CUE_MS {
                    sleep(Duration::from_millis(pause));
                    if self.look() {
                        break;
                    }
                }
                // A moving mouse gives cues without end.
                sleep(REST_AFTER_CUE);
            }
            self.look();
        }
    }

    /// Reads the source, and reports and returns whether there was input.
    fn look(&mut self) -> bool {
        let asked = Instant::now();
        let Ok(sample) = lock(&self.source).read() else {
            sleep(RETRY);
            return false;
        };
        let is_input = sample.shows_input_since(&self.earlier, asked);
        self.earlier = sample;
        if is_input {
            (self.on_input)(sample.idle);
        }
        is_input
    }
}
