//! Settings, in layers: the defaults, the file, changes from the phone, and the environment. Later ones win.

pub mod file;
pub mod keys;
pub mod url;
pub mod value;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::UNIX_EPOCH;

use miniserde::{Deserialize, Serialize};

use self::keys::Key;
use crate::error::{Error, Result};
use crate::files::{self, Lock};
use crate::home::{self, Home, Stored};
use crate::{clock, system};

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Default,
    File,
    Phone,
    Environment,
}

impl Source {
    pub fn name(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::File => "file",
            Self::Phone => "phone",
            Self::Environment => "environment",
        }
    }
}

pub struct Config {
    /// In the order of [`keys::ALL`].
    values: Vec<(String, Source)>,
    /// What was skipped. Each costs only its own key.
    problems: Vec<Problem>,
}

struct Problem {
    /// The key that was most likely meant. `None` if it could have been any.
    key: Option<&'static Key>,
    error: Error,
}

#[derive(Serialize, Deserialize, Default)]
struct PhoneSettings {
    values: BTreeMap<String, String>,
}

fn index(key: &Key) -> usize {
    keys::ALL.iter().position(|each| each.name == key.name).unwrap_or_default()
}

impl Config {
    pub fn load(home: &Home) -> Self {
        let values = keys::ALL.iter().map(|key| (key.default.into(), Source::Default)).collect();
        let mut config = Self { values, problems: Vec::new() };
        config.values[index(keys::COMPUTER_NAME)].0 = system::host_name();
        let unread = [config.add_file(home), config.add_phone(home)].into_iter().filter_map(Result::err);
        config.problems.extend(unread.map(|error| Problem { key: None, error }));
        for key in keys::ALL {
            let name = key.variable();
            if let Some(Err(error)) =
                home::variable(&name).map(|typed| config.add(key, &typed, Source::Environment, None))
            {
                config.problems.push(Problem { key: Some(key), error: error.at(name) });
            }
        }
        config
    }

    fn add(&mut self, key: &Key, typed: &str, source: Source, set_at: Option<u64>) -> Result<()> {
        self.values[index(key)] = (key.parse(typed, set_at)?, source);
        Ok(())
    }

    fn add_file(&mut self, home: &Home) -> Result<()> {
        let path = home.config_file();
        let Some(bytes) = files::read(&path)? else { return Ok(()) };
        let saved = saved_at(&path);
        for (number, line) in (1..).zip(file::lines(&String::from_utf8_lossy(&bytes))) {
            let added = file::parse_line(line)
                .and_then(|found| found.map_or(Ok(()), |found| self.add(found.key, found.value, Source::File, saved)));
            if let Some(error) = added.err().filter(|_| self.problems.len() < 20) {
                let error = error.at(format_args!("{}, line {number}", path.display()));
                self.problems.push(Problem { key: file::key_meant(line), error });
            }
        }
        Ok(())
    }

    fn add_phone(&mut self, home: &Home) -> Result<()> {
        let settings: PhoneSettings = files::load(&home.path(Stored::PhoneSettings))?.unwrap_or_default();
        for key in keys::ALL.iter().filter(|key| key.phone_may_set) {
            if let Some(Err(error)) =
                settings.values.get(key.name).map(|typed| self.add(key, typed, Source::Phone, None))
            {
                self.problems.push(Problem { key: Some(key), error: error.at("set from the phone") });
            }
        }
        Ok(())
    }

    pub fn problems(&self) -> impl Iterator<Item = &Error> {
        self.problems.iter().map(|problem| &problem.error)
    }

    /// For a value that must not fall back to the layer below: fails if something that was skipped may have set it.
    pub fn sure_text(&self, key: &Key) -> Result<&str> {
        let doubt = self.problems.iter().find(|problem| problem.key.is_none_or(|meant| meant.name == key.name));
        doubt.map_or(Ok(self.text(key)), |problem| Err(problem.error.clone()))
    }

    pub fn text(&self, key: &Key) -> &str {
        let value = &self.values[index(key)].0;
        let is_over =
            key.kind == value::Kind::Span && value::span_end(value).is_some_and(|end| end <= clock::unix_seconds());
        if is_over { "off" } else { value }
    }

    pub fn source(&self, key: &Key) -> Source {
        self.values[index(key)].1
    }

    pub fn is_on(&self, key: &Key) -> bool {
        self.text(key) != "off"
    }

    pub fn seconds(&self, key: &Key) -> u64 {
        self.text(key).parse().unwrap_or_default()
    }

    /// Whether quiet hours or do-not-disturb keep alerts from sounding now.
    pub fn is_silenced(&self) -> bool {
        let quiet = |hours| is_within(hours, clock::local_minute_of_day(clock::unix_seconds()));
        self.is_on(keys::DO_NOT_DISTURB) || value::hours(self.text(keys::QUIET_HOURS)).is_some_and(quiet)
    }
}

/// A span that is typed into the file counts from this Unix time.
fn saved_at(path: &Path) -> Option<u64> {
    Some(path.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_secs())
}

/// The file with such a span as its end, so that saving it again does not start the span again.
fn with_span_fixed(text: &str, saved: Option<u64>) -> String {
    let settings = file::lines(text).filter_map(|line| file::parse_line(line).ok().flatten());
    let typed = settings.filter(|setting| setting.key.name == keys::DO_NOT_DISTURB.name).last();
    match typed.filter(|it| it.key.parse(it.value, None).is_err()).and_then(|it| it.key.parse(it.value, saved).ok()) {
        Some(end) => file::edit(Some(text), keys::DO_NOT_DISTURB, Some(&end)),
        None => text.into(),
    }
}

fn is_within([from, to]: [u64; 2], minute: u64) -> bool {
    if from < to { (from..to).contains(&minute) } else { minute >= from || minute < to }
}

/// Sets a parsed value in the file, or takes the key out. Either way the phone's value for it is dropped.
pub fn set_in_file(home: &Home, key: &Key, value: Option<&str>) -> Result<()> {
    let _lock = Lock::named(home, "config")?;
    let path = home.config_file();
    let old = files::read_text(&path)?;
    let new = file::edit(old.as_ref().map(|old| with_span_fixed(old, saved_at(&path))).as_deref(), key, value);
    if old.map_or(value.is_some(), |old| old != new) {
        files::replace(&path, new.as_bytes())?;
    }
    change_phone_layer(home, key, None)
}

/// Stores a phone's change. `None` gives the key back to the file.
pub fn set_from_phone(home: &Home, name: &str, typed: Option<&str>, set_at: u64) -> Result<()> {
    let key = keys::find(name)?;
    if !key.phone_may_set {
        return Err(Error::new(format!("{} can be set only on the computer", key.name)));
    }
    let value = typed.map(|typed| key.parse(typed, Some(set_at))).transpose()?;
    let _lock = Lock::named(home, "config")?;
    change_phone_layer(home, key, value)
}

fn change_phone_layer(home: &Home, key: &Key, value: Option<String>) -> Result<()> {
    let path = home.path(Stored::PhoneSettings);
    let mut settings: PhoneSettings = files::load(&path)?.unwrap_or_default();
    let old = match &value {
        Some(value) => settings.values.insert(key.name.into(), value.clone()),
        None => settings.values.remove(key.name),
    };
    if old == value { Ok(()) } else { files::save(&path, &settings) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quiet_hours_may_cross_midnight() {
        let inside = |hours| [0, 479, 480, 1319, 1320, 1439].map(|minute| is_within(hours, minute));
        assert_eq!(inside([1320, 480]), [true, true, false, false, true, true]);
        assert_eq!(inside([480, 1320]), [false, false, true, true, false, false]);
    }

    #[test]
    fn the_manual_lists_every_key_with_its_default() {
        let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/settings.md")).unwrap();
        for key in keys::ALL {
            let row = manual.lines().find(|line| line.starts_with(&format!("| `{}` |", key.name))).expect(key.name);
            assert!(row.contains(key.help), "{row}");
            assert!(key.kind == value::Kind::Url || row.contains(&format!("| {}", key.default)), "{row}");
        }
    }
}
