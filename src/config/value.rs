//! The kinds of value that a setting takes, as people type them.

use crate::{clock, text};

const MAX_SPAN_SECONDS: u64 = 30 * 86_400;
const MAX_TEXT_CHARS: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Switch,
    Seconds(u64, u64),
    Choice(&'static [&'static str]),
    Hours,
    Span,
    Text,
    Url,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Switch => "switch",
            Self::Seconds(..) => "seconds",
            Self::Choice(_) => "choice",
            Self::Hours => "hours",
            Self::Span => "span",
            Self::Text => "text",
            Self::Url => "url",
        }
    }

    pub fn accepts(self) -> String {
        match self {
            Self::Switch => "on or off".into(),
            Self::Seconds(least, most) => format!("{least} to {most} seconds"),
            Self::Choice(choices) => format!("one of {}", choices.join(", ")),
            Self::Hours => "off, or two different times such as 22:00-08:00".into(),
            Self::Span => "on, off, or (not in the environment) a span of up to 30 days such as 2h".into(),
            Self::Text => format!("one line of at most {MAX_TEXT_CHARS} characters"),
            Self::Url => "an https:// address, or http:// on loopback, with no password or query".into(),
        }
    }

    pub fn parse(self, typed: &str, set_at: Option<u64>) -> Option<String> {
        let typed = typed.trim();
        let lower = typed.to_ascii_lowercase();
        match self {
            Self::Switch => switch(&lower).map(String::from),
            Self::Seconds(least, most) => {
                let seconds =
                    whole_number(lower.strip_suffix(".0").unwrap_or(&lower)).or_else(|| span_seconds(&lower))?;
                (least..=most).contains(&seconds).then(|| seconds.to_string())
            }
            Self::Choice(choices) => choices.contains(&lower.as_str()).then_some(lower),
            Self::Hours if switch(&lower) == Some("off") => Some("off".into()),
            Self::Hours => {
                let [from, to] = hours(&lower)?.map(|minute| format!("{:02}:{:02}", minute / 60, minute % 60));
                Some(format!("{from}-{to}"))
            }
            Self::Span => switch(&lower).map(String::from).or_else(|| {
                let from_span = || Some(set_at? + span_seconds(&lower).filter(|span| *span <= MAX_SPAN_SECONDS)?);
                let end = span_end(&lower).or_else(from_span)?.next_multiple_of(60);
                Some(format!("until {} UTC", clock::date_and_minute(end)))
            }),
            Self::Text => {
                let plain = !typed.is_empty() && !typed.contains('\u{fffd}') && text::line(typed, 1024) == typed;
                (plain && typed.chars().count() <= MAX_TEXT_CHARS).then(|| typed.into())
            }
            Self::Url if typed.is_empty() => Some(String::new()),
            Self::Url => super::url::clean(typed),
        }
    }
}

fn switch(typed: &str) -> Option<&'static str> {
    match typed {
        "on" | "true" | "yes" | "y" | "1" | "enabled" => Some("on"),
        "off" | "false" | "no" | "n" | "0" | "disabled" | "none" => Some("off"),
        _ => None,
    }
}

fn whole_number(typed: &str) -> Option<u64> {
    typed.parse::<u32>().ok().map(u64::from)
}

/// `90s`, `10 min`, `1h30m`.
fn span_seconds(typed: &str) -> Option<u64> {
    let mut rest = typed;
    let mut total = None;
    while !rest.is_empty() {
        let (number, after) = rest.split_at(rest.find(|each: char| !each.is_ascii_digit())?);
        let (unit, after) = after.split_at(after.find(|each: char| each.is_ascii_digit()).unwrap_or(after.len()));
        let seconds = match unit.trim() {
            "s" | "sec" | "secs" | "second" | "seconds" => 1,
            "m" | "min" | "mins" | "minute" | "minutes" => 60,
            "h" | "hr" | "hrs" | "hour" | "hours" => 3600,
            "d" | "day" | "days" => 86_400,
            _ => return None,
        };
        total = Some(u64::checked_add(total.unwrap_or(0), whole_number(number)? * seconds)?);
        rest = after;
    }
    total
}

/// The Unix time in `until 2027-01-04 18:30 UTC`.
pub fn span_end(value: &str) -> Option<u64> {
    clock::parse_date_and_minute(value.to_ascii_lowercase().strip_prefix("until ")?.strip_suffix(" utc")?)
}

/// The minutes of the day at which quiet hours start and end.
pub fn hours(typed: &str) -> Option<[u64; 2]> {
    let (from, to) = typed.split_once(['-', '–', '—', '−']).or_else(|| typed.split_once(" to "))?;
    // In `10-7am` the start could be morning or evening.
    let same_style = from.trim().ends_with('m') == to.trim().ends_with('m');
    Some([minute_of_day(from)?, minute_of_day(to)?]).filter(|[from, to]| same_style && from != to)
}

fn minute_of_day(typed: &str) -> Option<u64> {
    let typed = typed.trim();
    let half_day = [("am", 0), ("pm", 12)].iter().find_map(|(mark, add)| Some((typed.strip_suffix(mark)?, *add)));
    let time = half_day.map_or(typed, |(time, _)| time.trim());
    let (hour, minute) = time.split_once([':', '.']).unwrap_or((time, "00"));
    let (hour, minute) = (whole_number(hour)?, whole_number(minute).filter(|value| minute.len() == 2 && *value < 60)?);
    let hour = match half_day {
        Some((_, add)) => (1..=12).contains(&hour).then_some(hour % 12 + add)?,
        None => (hour < 24 || (hour, minute) == (24, 0)).then_some(hour % 24)?,
    };
    Some(hour * 60 + minute)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_have_one_spelling() {
        let cases = [
            (Kind::Switch, "YES", Some("on")),
            (Kind::Switch, "maybe", None),
            (Kind::Seconds(30, 3600), "1h", Some("3600")),
            (Kind::Seconds(30, 3600), "1 min 30 s", Some("90")),
            (Kind::Seconds(30, 3600), "29", None),
            (Kind::Seconds(30, 3600), "1.200", None),
            (Kind::Hours, "22:00 - 8:00", Some("22:00-08:00")),
            (Kind::Hours, "22:00–24:00", Some("22:00-00:00")),
            (Kind::Hours, "10 PM to 12:30am", Some("22:00-00:30")),
            (Kind::Hours, "10-7am", None),
            (Kind::Hours, "8:00-08:00", None),
            (Kind::Hours, "on", None),
            (Kind::Span, "2h", Some("until 1970-01-01 02:01 UTC")),
            (Kind::Span, "until 2027-01-04 18:30 UTC", Some("until 2027-01-04 18:30 UTC")),
            (Kind::Span, "2", None),
            (Kind::Text, "two\nlines", None),
            (Kind::Url, "HTTPS://Relay.example/ccn/", Some("https://relay.example/ccn")),
            (Kind::Url, "http://relay.example", None),
            (Kind::Url, "https://user:secret@relay.example", None),
        ];
        for (kind, typed, expected) in cases {
            assert_eq!(kind.parse(typed, Some(1)).as_deref(), expected, "{typed}");
        }
    }
}
