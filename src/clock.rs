//! Time: the wall clock, a stopwatch that counts sleep, and dates as text.

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

pub fn unix_millis() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

pub fn unix_seconds() -> u64 {
    unix_millis() / 1000
}

/// `Instant` stands still while a laptop sleeps, and the wall clock can be set back. This takes the later of the two.
#[derive(Clone, Copy)]
pub struct Stopwatch {
    steady: Instant,
    wall: SystemTime,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { steady: Instant::now(), wall: SystemTime::now() }
    }

    pub fn elapsed(&self) -> Duration {
        self.steady.elapsed().max(self.wall.elapsed().unwrap_or_default())
    }
}

const DAY: u64 = 86_400;

fn month_lengths(year: u64) -> [u64; 12] {
    let leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    [31, 28 + u64::from(leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
}

/// Each month from 1970 on: its year, its number and its days.
fn months() -> impl Iterator<Item = (u64, u64, u64)> {
    (1970..10_000).flat_map(|year| (1..).zip(month_lengths(year)).map(move |(month, days)| (year, month, days)))
}

/// `2027-01-04 18:30`, for seconds since 1970 in any one zone.
pub fn date_and_minute(seconds: u64) -> String {
    let mut day = seconds / DAY;
    let found = months().find(|(_, _, days)| day.checked_sub(*days).map(|rest| day = rest).is_none());
    let (year, month, _) = found.unwrap_or_default();
    format!("{year}-{month:02}-{:02} {:02}:{:02}", day + 1, seconds % DAY / 3600, seconds % 3600 / 60)
}

/// The inverse of [`date_and_minute`].
pub fn parse_date_and_minute(text: &str) -> Option<u64> {
    let numbers: Vec<u16> = text.split(['-', ' ', ':']).map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let [year, month, day, hour, minute] = <[u16; 5]>::try_from(numbers).ok()?.map(u64::from);
    let earlier: u64 = months().take_while(|each| (each.0, each.1) < (year, month)).map(|each| each.2).sum();
    let seconds = (earlier + day.checked_sub(1)?) * DAY + hour * 3600 + minute * 60;
    (date_and_minute(seconds) == text).then_some(seconds)
}

pub fn local_date_and_minute(unix_seconds: u64) -> String {
    date_and_minute(local_seconds(unix_seconds))
}

pub fn local_minute_of_day(unix_seconds: u64) -> u64 {
    local_seconds(unix_seconds) % DAY / 60
}

fn local_seconds(unix_seconds: u64) -> u64 {
    unix_seconds.saturating_add_signed(crate::system::utc_offset(unix_seconds))
}

/// A span as people say it: `45 s`, `10 min`, `8 h`.
pub fn span(seconds: u64) -> String {
    match seconds {
        0..120 => format!("{seconds} s"),
        120..7200 => format!("{} min", seconds / 60),
        _ => format!("{} h", seconds / 3600),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_go_to_text_and_back() {
        for (seconds, text) in [(0, "1970-01-01 00:00"), (1_835_481_540, "2028-02-29 23:59")] {
            assert_eq!(date_and_minute(seconds), text);
            assert_eq!(parse_date_and_minute(text), Some(seconds));
        }
        for text in ["2027-02-29 10:00", "2027-01-00 10:00", "2027-01-04 24:00", "2027-01-04", ""] {
            assert_eq!(parse_date_and_minute(text), None, "{text}");
        }
    }
}
