use std::fs;
use std::thread;
use std::time::{Duration, Instant};

use super::{Call, Command, devices};
use crate::claude::setup;
use crate::error::Result;
use crate::files;
use crate::home::{Home, Stored};
use crate::phone::device::Device;
use crate::relay::built_in;
use crate::wait::reason::Reason;
use crate::wait::{errand, registry};

pub const COMMAND: Command = Command {
    name: "uninstall",
    usage: "[--purge]",
    summary: "Take the hooks out, and stop all that ccn runs",
    options: &[("--purge", "Also unpair every phone, and remove the keys, settings and log")],
    words: &[],
    examples: &["ccn uninstall", "ccn uninstall --purge"],
    run,
};

fn run(call: &Call) -> Result<()> {
    call.no_words()?;
    let home = Home::find()?;
    match setup::uninstall(&home)? {
        (path, true) => say!("Took ccn's hooks out of {}.", path.display()),
        (path, false) => say!("ccn has no hooks in {}.", path.display()),
    }
    end_waits(&home);
    errand::stop_all(&home)?;
    if call.has("--purge") {
        devices::unpair(&home, Device::all(&home))?;
    }
    built_in::stop(&home)?;
    if call.has("--purge") {
        purge(&home)?;
        say!("Removed the keys, settings and log. To remove the program too, delete {}.", setup::program_path()?);
    } else if Device::any_paired(&home) {
        say!("Pairings and settings are kept for the next `ccn setup`. `ccn uninstall --purge` removes them.");
    }
    Ok(())
}

fn end_waits(home: &Home) {
    let waiting = registry::live(home);
    registry::end_where(home, Reason::SessionEnded, |_| true);
    let deadline = Instant::now() + Duration::from_secs(3);
    while waiting.iter().any(|wait| registry::is_live(home, &wait.id)) && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(10));
    }
    // Each hands its card's withdrawal to an errand as it exits.
    thread::sleep(Duration::from_millis(if waiting.is_empty() { 0 } else { 300 }));
}

/// By name, because the folders may be shared with another product called ccn, or be the user's own `CCN_HOME`.
fn purge(home: &Home) -> Result<()> {
    files::remove(&home.config_file())?;
    Stored::ALL.into_iter().try_for_each(|place| files::remove(&home.path(place)))?;
    for folder in [&home.state_folder, &home.config_folder] {
        files::remove_drafts(folder);
        let _ = fs::remove_dir(folder);
    }
    Ok(())
}
