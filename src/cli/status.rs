use miniserde::Serialize;

use super::console::{say_json, table};
use super::devices::Listed;
use super::{Call, Command, JSON, doctor};
use crate::claude::client;
use crate::clock;
use crate::config::Config;
use crate::error::Result;
use crate::home::Home;
use crate::phone::device::Device;
use crate::presence::Presence;
use crate::relay::{Backoff, built_in};
use crate::wait::registry::{self, Record};

pub const COMMAND: Command = Command {
    name: "status",
    usage: "[--json]",
    summary: "Show the hooks, the phones, your presence and what is waiting",
    options: &[JSON],
    words: &[],
    examples: &["ccn", "ccn status --json"],
    run,
};

#[derive(Serialize)]
struct Status {
    hooks_installed: bool,
    hooks: String,
    phones: Vec<Listed>,
    built_in_relay_running: bool,
    /// The relays whose daily quota is spent.
    quota_spent: Vec<String>,
    silenced: bool,
    presence: Vec<Source>,
    waiting: Vec<Waiting>,
    next_step: Option<String>,
}

#[derive(Serialize)]
struct Source {
    source: &'static str,
    idle_seconds: Option<u64>,
    problem: Option<String>,
}

#[derive(Serialize)]
struct Waiting {
    project: String,
    subject: String,
    since: u64,
}

fn run(call: &Call) -> Result<()> {
    call.no_words()?;
    let status = gather(&Home::find()?);
    if call.has("--json") {
        say_json(&status)
    } else {
        show(status)
    }
    Ok(())
}

fn gather(home: &Home) -> Status {
    let (hooks, devices, config) = (doctor::registered_hooks(), Device::all(home), Config::load(home));
    let mut quota_spent: Vec<_> = devices.iter().map(|device| device.relay.url.clone()).collect();
    quota_spent.retain(|url| Backoff::for_quota(home, url).remaining().is_some());
    quota_spent.dedup();
    let source = |reading: crate::presence::Reading| Source {
        source: reading.source,
        problem: reading.idle.as_ref().err().map(ToString::to_string),
        idle_seconds: reading.idle.ok().map(|idle| idle.as_secs()),
    };
    let waiting = |Record { project, subject, since, .. }| Waiting { project, subject, since };
    let next_step = match &hooks {
        Err(error) => error.hint.clone(),
        Ok(_) if devices.is_empty() => Some("run `ccn pair`".into()),
        Ok(_) => config.problems().next().map(|problem| format!("mend {problem}")),
    };
    Status {
        hooks_installed: hooks.is_ok(),
        hooks: hooks.map_or_else(|error| error.to_string(), |(file, _)| format!("in {}", file.path.display())),
        phones: devices.iter().map(Listed::from).collect(),
        built_in_relay_running: built_in::is_running(home),
        quota_spent,
        silenced: config.is_silenced(),
        presence: Presence::new(client::pid()).report().into_iter().map(source).collect(),
        waiting: registry::live(home).into_iter().map(waiting).collect(),
        next_step,
    }
}

fn show(status: Status) {
    let mut rows = Vec::new();
    let mut section = |title: &str, mut lines: Vec<String>, otherwise: Option<&str>| {
        lines.extend(otherwise.filter(|_| lines.is_empty()).map(String::from));
        rows.extend(
            lines.into_iter().enumerate().map(|(index, line)| [if index == 0 { title } else { "" }.into(), line]),
        );
    };
    let phone = |phone: &Listed| format!("{}, through {} ({})", phone.name, phone.relay, phone.alerts);
    let spent = |url: &String| format!("the daily quota of {url} is spent, so prompts stay at the terminal");
    let running = status.built_in_relay_running.then(|| "the built-in relay is running".into());
    let idle = |each: &Source| each.idle_seconds.map(|seconds| format!("idle for {}", clock::span(seconds)));
    let source =
        |each: &Source| format!("{}: {}", each.source, idle(each).or(each.problem.clone()).unwrap_or_default());
    let waited = |each: &Waiting| clock::span(clock::unix_seconds().saturating_sub(each.since));
    let wait = |each: &Waiting| format!("{} {} ({})", each.project, each.subject, waited(each)).trim().into();
    section("Hooks", vec![status.hooks], None);
    section("Phones", status.phones.iter().map(phone).collect(), Some("none"));
    section("Relay", status.quota_spent.iter().map(spent).chain(running).collect(), None);
    section("Alerts", Vec::new(), status.silenced.then_some("silenced by quiet hours or do-not-disturb"));
    section("Presence", status.presence.iter().map(source).collect(), Some("no source can tell"));
    section("Waiting", status.waiting.iter().map(wait).collect(), Some("nothing"));
    section("Next", status.next_step.into_iter().collect(), None);
    say!("{}", table("", &rows));
}
