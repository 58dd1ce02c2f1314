use super::{Call, Command};
use crate::claude::settings::Hooks;
use crate::claude::setup;
use crate::error::Result;
use crate::home::Home;
use crate::phone::device::Device;
use crate::relay::built_in;

pub const COMMAND: Command = Command {
    name: "setup",
    usage: "[--pre-tool-use] [--portable] [--print]",
    summary: "Add ccn's hooks to Claude Code's settings.json",
    options: &[
        ("--pre-tool-use", "Also take questions through PreToolUse, which hides their dialog while it waits"),
        ("--portable", "Write entries for a dotfiles repository: they find ccn, and do nothing without it"),
        ("--print", "Print the entries, and change nothing"),
        ("--refresh", "After an upgrade: keep the earlier setup's options, and restart the built-in relay"),
    ],
    words: &[],
    examples: &["ccn setup", "ccn setup --portable --print"],
    run,
};

fn run(call: &Call) -> Result<()> {
    call.no_words()?;
    let earlier = if call.has("--refresh") { Hooks::found_in(setup::SettingsFile::read()?.text()) } else { None };
    let is_portable = call.has("--portable") || earlier.as_ref().is_some_and(|hooks| hooks.program.is_none());
    let hooks = Hooks {
        program: if is_portable { None } else { Some(setup::program_path()?) },
        pre_tool_use: call.has("--pre-tool-use") || earlier.is_some_and(|hooks| hooks.pre_tool_use),
    };
    if call.has("--print") {
        say!("{}", hooks.add_to("")?.trim_end());
        return Ok(());
    }
    let home = Home::find()?;
    match setup::install(&home, &hooks)? {
        (path, true) => say!("Added ccn's hooks to {}. Running sessions pick them up.", path.display()),
        (path, false) => say!("ccn's hooks are already in {}.", path.display()),
    }
    if call.has("--refresh") && built_in::is_running(&home) {
        built_in::stop(&home)?;
        built_in::revive(&home)?;
    }
    if !Device::any_paired(&home) {
        say!("Next: `ccn pair`, to pair a phone.");
    }
    Ok(())
}
