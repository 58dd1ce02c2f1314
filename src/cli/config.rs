use miniserde::Serialize;

use super::console::{report, say_json, table};
use super::{Call, Command, JSON};
use crate::clock;
use crate::config::keys::{self, Key};
use crate::config::{self, Config, Source};
use crate::error::{Error, Result};
use crate::home::Home;
use crate::phone::device::Device;
use crate::wait::errand::Errand;

pub const COMMAND: Command = Command {
    name: "config",
    usage: "show | get KEY | set KEY VALUE | unset KEY | path",
    summary: "Show or change settings",
    options: &[JSON],
    words: &["show", "get", "set", "unset", "path"],
    examples: &["ccn config show", "ccn config set quiet_hours 22:00-08:00", "ccn config set do_not_disturb 2h"],
    run,
};

#[derive(Serialize)]
struct Shown<'a> {
    key: &'a str,
    value: &'a str,
    source: &'a str,
    help: &'a str,
}

fn shown<'a>(config: &'a Config, key: &'a Key) -> Shown<'a> {
    Shown { key: key.name, value: config.text(key), source: config.source(key).name(), help: key.help }
}

fn run(call: &Call) -> Result<()> {
    let home = Home::find()?;
    let wrong_call = Error::into_wrong_call;
    let find = |name| keys::find(name).map_err(wrong_call);
    match call.words()[..] {
        [] | ["show"] => show(&Config::load(&home), call.has("--json")),
        ["path"] => say!("{}", home.config_file().display()),
        ["get", name] => {
            let (key, config) = (find(name)?, Config::load(&home));
            config.problems().for_each(report);
            if call.has("--json") { say_json(&shown(&config, key)) } else { say!("{}", config.text(key)) }
        }
        ["unset", name] => change(&home, find(name)?, None)?,
        ["set", name, ref words @ ..] if !words.is_empty() => {
            let key = find(name)?;
            change(&home, key, Some(&key.parse(&words.join(" "), Some(clock::unix_seconds())).map_err(wrong_call)?))?;
        }
        _ => return Err(call.wrong()),
    }
    Ok(())
}

fn show(config: &Config, as_json: bool) {
    let settings: Vec<_> = keys::ALL.iter().map(|key| shown(config, key)).collect();
    if as_json {
        say_json(&settings);
    } else {
        let row = |each: &Shown| {
            [each.key, if each.value.is_empty() { "-" } else { each.value }, each.source, each.help].map(String::from)
        };
        say!("{}", table("", &settings.iter().map(row).collect::<Vec<_>>()));
    }
    config.problems().for_each(report);
}

fn change(home: &Home, key: &Key, value: Option<&str>) -> Result<()> {
    config::set_in_file(home, key, value)?;
    let config = Config::load(home);
    say!("{} = {}", key.name, value.unwrap_or(config.text(key)));
    if config.source(key) == Source::Environment {
        say!("{} is set here, and wins over the file.", key.variable());
    }
    if Device::any_paired(home) {
        Errand { pick_up_changes: true, ..Errand::default() }.send(home);
    }
    Ok(())
}
