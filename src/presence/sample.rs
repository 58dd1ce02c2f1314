//! One reading of a source, and the rule for whether there was input between two of them.

use std::time::{Duration, Instant, SystemTime};

/// The idle time of a place where nobody can be typing. It is longer than any threshold.
pub const LONG_AGO: Duration = Duration::from_secs(24 * 60 * 60);
/// Counters move in steps: 16 ms on Windows.
const JITTER: Duration = Duration::from_millis(20);
/// Stamps are cut to whole seconds, from a clock that may lag a little.
const STAMP_ERROR: Duration = Duration::from_secs(2);
/// Two readings further apart than this had the computer asleep between them.
const SLEEP: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy)]
pub struct Sample {
    pub idle: Duration,
    /// The time of the last input, from sources that store it. The others count the time since.
    stamp: Option<SystemTime>,
    taken: Instant,
    taken_by_calendar: SystemTime,
}

impl Sample {
    pub fn counted(idle: Duration) -> Self {
        Self { idle, stamp: None, taken: Instant::now(), taken_by_calendar: SystemTime::now() }
    }

    /// A stamp in the future means that the clock was set back, and is taken as input just now.
    pub fn stamped(stamp: SystemTime) -> Self {
        let now = Self::unread();
        Self { idle: now.taken_by_calendar.duration_since(stamp).unwrap_or_default(), stamp: Some(stamp), ..now }
    }

    /// Stands in for a reading that was not made: only input after this moment is new.
    pub fn unread() -> Self {
        Self::counted(Duration::ZERO)
    }

    /// Whether there was input after `earlier`. The source was asked for this sample at `asked`: a slow answer
    /// describes some moment from then on.
    pub fn shows_input_since(&self, earlier: &Self, asked: Instant) -> bool {
        let longest_gap = self.taken.duration_since(earlier.taken);
        if self.stamp.is_some() && earlier.stamp.is_some() {
            // Only input changes a stamp, and it may make it smaller if the clock was set back.
            return self.stamp != earlier.stamp && self.idle <= longest_gap + STAMP_ERROR;
        }
        // Desktops reset their counters on waking.
        let calendar_gap = self.taken_by_calendar.duration_since(earlier.taken_by_calendar).unwrap_or_default();
        if longest_gap.max(calendar_gap) > SLEEP {
            return false;
        }
        let shortest_gap = asked.duration_since(earlier.taken);
        match self.stamp {
            Some(stamp) if stamp > self.taken_by_calendar => false,
            Some(_) => self.idle < shortest_gap,
            None => self.idle + JITTER < shortest_gap.max(earlier.idle),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: u64 = 3_600_000;

    fn ms(count: u64) -> Duration {
        Duration::from_millis(count)
    }

    /// A sample that follows `earlier` by `gap` milliseconds.
    fn after(earlier: &Sample, gap: u64, idle: u64) -> Sample {
        let (taken, taken_by_calendar) = (earlier.taken + ms(gap), earlier.taken_by_calendar + ms(gap));
        Sample { idle: ms(idle), stamp: earlier.stamp, taken, taken_by_calendar }
    }

    fn is_input(earlier: &Sample, later: Sample) -> bool {
        later.shows_input_since(earlier, later.taken)
    }

    #[test]
    fn a_counter_shows_input_when_it_restarts() {
        for (before, gap, now) in [(60_000, 50, 10), (60_000, 50, 50), (5, 50, 5), (0, 3_000, 2_000)] {
            let earlier = Sample::counted(ms(before));
            assert!(is_input(&earlier, after(&earlier, gap, now)), "{before} then {now}");
        }
    }

    #[test]
    fn a_coarse_or_stalled_counter_shows_none() {
        for (before, gap, now) in [(60_000, 50, 60_034), (60_000, 50, 60_000), (60_000, 1, 59_990), (0, 50, 34)] {
            let earlier = Sample::counted(ms(before));
            assert!(!is_input(&earlier, after(&earlier, gap, now)), "{before} then {now}");
        }
    }

    #[test]
    fn a_slow_answer_is_not_input() {
        let earlier = Sample::counted(ms(0));
        assert!(!after(&earlier, 900, 50).shows_input_since(&earlier, earlier.taken + ms(50)));
    }

    #[test]
    fn a_counter_reset_by_waking_is_not_input_whichever_clock_ran_on() {
        let earlier = Sample::counted(ms(60_000));
        let woken = after(&earlier, HOUR, 0);
        assert!(!is_input(&earlier, woken));
        assert!(!is_input(&earlier, Sample { taken: earlier.taken + ms(50), ..woken }));
    }

    #[test]
    fn a_stamp_shows_input_only_when_it_changes_to_now() {
        let now = SystemTime::now();
        let earlier = Sample::stamped(now - ms(60_000));
        let restamped = |stamp, idle| Sample { stamp: Some(stamp), ..after(&earlier, 50, idle) };
        assert!(is_input(&earlier, restamped(now, 900)));
        assert!(is_input(&earlier, restamped(now - ms(HOUR), 900)), "a key after the clock was set back");
        assert!(!is_input(&earlier, after(&earlier, 50, 0)), "the clock was set back");
        assert!(!is_input(&earlier, after(&earlier, 50, HOUR)), "the clock was set forward");
        assert!(!is_input(&earlier, restamped(now - ms(90_000), 90_000)), "the livelier tmux client left");
    }

    #[test]
    fn a_first_stamp_shows_input_only_if_it_is_from_after_the_start() {
        let start = Sample::unread();
        let stamped = |stamp, idle| Sample { stamp: Some(stamp), ..after(&start, 1_000, idle) };
        assert!(is_input(&start, stamped(start.taken_by_calendar + ms(400), 600)));
        assert!(!is_input(&start, stamped(start.taken_by_calendar - ms(400), 1_400)));
        assert!(!is_input(&start, stamped(start.taken_by_calendar + ms(HOUR), 0)));
    }
}
