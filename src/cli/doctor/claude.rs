//! Checks of Claude Code's side.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::Finding;
use crate::claude::client::{self, OLDEST_SUPPORTED};
use crate::claude::json::Json;
use crate::claude::settings::{self, Hooks};
use crate::claude::setup::SettingsFile;
use crate::error::{Error, Result};
use crate::{child, cli, files};

const RUN_LIMIT: Duration = Duration::from_secs(10);
const MANAGED_SETTINGS: [&str; 3] = [
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
    r"C:\Program Files\ClaudeCode\managed-settings.json",
];

pub fn registered_hooks() -> Result<(SettingsFile, Hooks)> {
    let file = SettingsFile::read()?;
    let fault = |what: &str, remedy: &str| Error::new(format!("{what} in {}", file.path.display())).hint(remedy);
    let hooks = Hooks::found_in(file.text()).ok_or_else(|| fault("not set up", "run `ccn setup`"))?;
    if !hooks.are_in(file.text()) {
        return Err(fault("some are missing or changed", "run `ccn setup --refresh`"));
    }
    Ok((file, hooks))
}

pub fn examine() -> Vec<Finding> {
    let mut findings = match registered_hooks() {
        Ok((file, hooks)) => vec![
            Finding::must("hooks", are_enabled(&file.path).map(|()| format!("in {}", file.path.display()))),
            Finding::must("command", command_runs(&hooks)),
        ],
        Err(error) => vec![Finding::must("hooks", Err(error))],
    };
    findings.push(client_version());
    findings
}

/// The first file that has the setting decides, in the client's own order.
fn are_enabled(user_settings: &Path) -> Result<()> {
    let project = [".claude/settings.local.json", ".claude/settings.json"];
    let paths = MANAGED_SETTINGS.iter().chain(&project).map(Path::new).chain([user_settings]);
    let texts: Vec<_> = paths.filter_map(|path| Some((path, files::read_text(path).ok()??))).collect();
    for name in ["disableAllHooks", "allowManagedHooksOnly"] {
        let mut values = texts.iter().map(|(path, text)| (path, Json::new(text).get(name)));
        if let Some((path, _)) = values.find(|(_, value)| !value.is_missing()).filter(|(_, value)| value.is_true()) {
            let error = Error::new(format!("{name} in {} turns them off", path.display()));
            return Err(error.hint("take that setting out, or ask whoever manages the file"));
        }
    }
    Ok(())
}

fn command_runs(hooks: &Hooks) -> Result<String> {
    let mut command = Command::new(hooks.program.as_deref().unwrap_or("sh"));
    match hooks.program {
        Some(_) => command.arg("--version"),
        None => command.args(["-c", &settings::portable_command("--version")]),
    };
    let (name, remedy) = match &hooks.program {
        Some(path) => (path.as_str(), "run `ccn setup` from the ccn that you mean to keep"),
        None => ("the ccn that the portable entries find", "install ccn to ~/.local/bin, or put it on the PATH"),
    };
    let printed = child::text_within(&mut command, RUN_LIMIT).map_err(|error| error.hint(remedy))?;
    if printed.trim() == cli::help::VERSION {
        Ok(format!("{name} runs"))
    } else {
        Err(Error::new(format!("{name} is missing, another version or another program")).hint(remedy))
    }
}

fn client_version() -> Finding {
    let printed = child::text_within(Command::new("claude").arg("--version"), RUN_LIMIT);
    let dotted = |version: client::Version| version.map(|number| number.to_string()).join(".");
    match printed.ok().and_then(|text| client::parse_version(&text)) {
        Some(version) if version >= OLDEST_SUPPORTED => {
            Finding::must("client", Ok(format!("Claude Code {}", dotted(version))))
        }
        Some(version) => {
            let error =
                Error::new(format!("Claude Code {} is older than {}", dotted(version), dotted(OLDEST_SUPPORTED)));
            Finding::must("client", Err(error.hint("run `claude update`")))
        }
        None => {
            let error = Error::new("`claude --version` does not run, so the client's version is unknown");
            Finding::should("client", Err(error.hint(format!("use Claude Code {} or later", dotted(OLDEST_SUPPORTED)))))
        }
    }
}
