use super::console::{Ink, paint, table};
use super::{COMMANDS, Call, Command};
use crate::config::keys;
use crate::error::Result;

/// The installers look for this phrase, to tell this program from another named `ccn`.
pub const VERSION: &str = concat!("ccn ", env!("CARGO_PKG_VERSION"), " (answer Claude Code from your phone)");
const REPOSITORY: &str = env!("CCN_BUILD_REPOSITORY_URL");

pub const COMMAND: Command = Command {
    name: "help",
    usage: "[COMMAND]",
    summary: "Explain a command",
    options: &[],
    words: &[],
    examples: &["ccn help pair"],
    run,
};

pub fn version() -> Result<()> {
    say!("{VERSION}");
    Ok(())
}

fn run(call: &Call) -> Result<()> {
    match call.words()[..] {
        [] => {
            let rows: Vec<_> =
                COMMANDS.iter().map(|command| [command.name, command.summary].map(String::from)).collect();
            say!("{VERSION}\n\n{}\n{}", paint(Ink::Bold, "Commands:"), table("  ", &rows));
            say!("\nTo begin: `ccn setup`, `ccn pair`, `ccn test`. `ccn help COMMAND` has options and examples.");
            if !REPOSITORY.is_empty() {
                say!("The manual is at {REPOSITORY}");
            }
            Ok(())
        }
        [name] => describe(super::find(name)?),
        _ => Err(call.wrong()),
    }
}

pub fn describe(command: &Command) -> Result<()> {
    let section = |title: &str, body: String| say!("\n{}\n{body}", paint(Ink::Bold, title));
    say!("{}.", command.summary);
    section("Usage:", format!("  ccn {} {}", command.name, command.usage).trim_end().into());
    if !command.options.is_empty() {
        let rows: Vec<_> = command.options.iter().map(|(form, help)| [*form, *help].map(String::from)).collect();
        section("Options:", table("  ", &rows));
    }
    if command.name == super::config::COMMAND.name {
        let rows: Vec<_> = keys::ALL.iter().map(|key| [key.name.into(), key.kind.accepts()]).collect();
        section("Keys:", table("  ", &rows));
    }
    section("Examples:", format!("  {}", command.examples.join("\n  ")));
    Ok(())
}
