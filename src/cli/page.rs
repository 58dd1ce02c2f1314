use std::fs;
use std::path::Path;

use super::{Call, Command};
use crate::error::{Context, Result};
use crate::page;

pub const COMMAND: Command = Command {
    name: "page",
    usage: "DIR",
    summary: "Write the app out, for any static host",
    options: &[],
    words: &[],
    examples: &["ccn page public/ccn"],
    run,
};

fn run(call: &Call) -> Result<()> {
    let [folder] = call.words()[..] else { return Err(call.wrong()) };
    for (name, bytes) in page::FILES {
        let path = Path::new(folder).join(name);
        let written = fs::create_dir_all(path.parent().unwrap_or(&path)).and_then(|()| fs::write(&path, bytes));
        written.cannot(format_args!("write {}", path.display()))?;
    }
    say!("Wrote the app to {folder}. Serve it over HTTPS, then `ccn config set page_url ADDRESS`.");
    Ok(())
}
