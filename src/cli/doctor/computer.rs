//! Checks of this computer: ccn's own files, presence and the notifier.

use super::Finding;
use crate::claude::client;
use crate::config::{Config, keys};
use crate::error::{Error, Result};
use crate::home::{Home, Stored};
use crate::presence::{self, Presence};
use crate::{clock, desktop, files, system};

pub fn examine(home: &Home, config: &Config) -> Vec<Finding> {
    let problem = |error: &Error| {
        let remedy = error.hint.clone().unwrap_or_else(|| "correct it; until then the layer below is used".into());
        Finding::must("config", Err(error.clone().hint(remedy)))
    };
    let mut findings: Vec<_> = config.problems().map(problem).collect();
    if findings.is_empty() {
        findings.push(Finding::should("config", silence(config).map(|()| home.config_file().display().to_string())));
    }
    findings.extend([Finding::must("state", is_writable(home)), Finding::must("secrets", are_private(home))]);
    findings.extend(presence_sources());
    findings.push(Finding::should("desktop", notifier(config)));
    findings
}

fn silence(config: &Config) -> Result<()> {
    let error = Error::new("alerts are silenced now, by quiet_hours or do_not_disturb").hint("see `ccn config show`");
    if config.is_silenced() { Err(error) } else { Ok(()) }
}

fn is_writable(home: &Home) -> Result<String> {
    let trial = home.path(Stored::Scratch).join("doctor");
    let remedy = "make it writable, or set CCN_HOME; until then every prompt stays at the terminal";
    files::replace(&trial, b"trial").and_then(|()| files::remove(&trial)).map_err(|error| error.hint(remedy))?;
    Ok(home.state_folder.display().to_string())
}

fn are_private(home: &Home) -> Result<String> {
    let folders = [Stored::Devices, Stored::Computers, Stored::Relay, Stored::Setup].map(|place| home.path(place));
    let mut secrets = folders.iter().flat_map(|folder| files::records_in(folder));
    match secrets.find(|path| path.metadata().is_ok_and(|found| !system::is_private(&found))) {
        Some(path) => {
            let error = Error::new(format!("others can read {}", path.display()));
            Err(error
                .hint(format!("run `chmod -R go= {}`, and pair again if someone did", home.state_folder.display())))
        }
        None => Ok("only you can read them".into()),
    }
}

fn presence_sources() -> Vec<Finding> {
    let readings = Presence::new(client::pid()).report();
    let none_can_tell = readings.iter().all(|reading| reading.idle.is_err());
    let finding = |presence::Reading { source, idle }| {
        let detail = idle.map(|idle| format!("{source}: idle for {}", clock::span(idle.as_secs())));
        Finding::should("presence", detail.map_err(|error| error.at(source)))
    };
    let mut findings: Vec<_> = readings.into_iter().map(finding).collect();
    if none_can_tell {
        let error = Error::new("no source can tell whether you are there, so ccn would alert and never hold");
        let remedy = "run Claude Code in a terminal, or `ccn config set presence away`";
        findings.push(Finding::should("presence", Err(error.hint(remedy))));
    }
    findings.extend(presence::check_terminal_clock().err().map(|error| Finding::must("presence", Err(error))));
    findings
}

fn notifier(config: &Config) -> Result<String> {
    if !config.is_on(keys::DESKTOP_NOTIFICATIONS) {
        Ok("desktop_notifications is off".into())
    } else if desktop::available() {
        desktop::check()
    } else {
        Ok("there is no desktop here, so alerts go through the terminal".into())
    }
}
