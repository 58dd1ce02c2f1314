//! The command line: one file for each command.

#[macro_use]
mod console;

mod answer;
mod ask;
mod completions;
mod config;
mod devices;
mod doctor;
mod help;
mod hook;
mod internal;
mod log;
mod page;
mod pair;
mod relay;
mod setup;
mod status;
mod test;
mod uninstall;

use lexopt::{Arg, Parser, ValueExt};

pub use self::console::report;
use crate::error::{Error, Result};
use crate::text;

/// A command's table row, from which its parsing, help and completions all come.
struct Command {
    name: &'static str,
    /// Its arguments, as the help shows them.
    usage: &'static str,
    summary: &'static str,
    /// `--name` or `--name VALUE`, and what it does.
    options: &'static [(&'static str, &'static str)],
    /// Fixed words that its first argument may be.
    words: &'static [&'static str],
    examples: &'static [&'static str],
    run: fn(&Call) -> Result<()>,
}

const JSON: (&str, &str) = ("--json", "Print JSON");

const COMMANDS: &[&Command] = &[
    &status::COMMAND,
    &setup::COMMAND,
    &pair::COMMAND,
    &test::COMMAND,
    &devices::COMMAND,
    &config::COMMAND,
    &doctor::COMMAND,
    &log::COMMAND,
    &answer::COMMAND,
    &ask::COMMAND,
    &relay::COMMAND,
    &page::COMMAND,
    &completions::COMMAND,
    &uninstall::COMMAND,
    &hook::COMMAND,
    &help::COMMAND,
];

/// A command's arguments.
struct Call {
    command: &'static Command,
    words: Vec<String>,
    options: Vec<(String, Option<String>)>,
}

impl Call {
    /// `None` when it asks for help.
    fn parse(command: &'static Command, parser: &mut Parser) -> Result<Option<Self>> {
        let mut call = Self { command, words: Vec::new(), options: Vec::new() };
        while let Some(argument) = parser.next()? {
            match argument {
                Arg::Short('h') | Arg::Long("help") => return Ok(None),
                Arg::Value(word) => call.words.push(word.string()?),
                Arg::Short(_) => return Err(argument.unexpected().into()),
                Arg::Long(name) => {
                    let name = format!("--{name}");
                    let known = command.options.iter().find(|(form, _)| form.split(' ').next() == Some(&name));
                    let takes_value = known.ok_or_else(|| argument.unexpected())?.0.contains(' ');
                    call.options.push((name, if takes_value { Some(parser.value()?.string()?) } else { None }));
                }
            }
        }
        Ok(Some(call))
    }

    fn words(&self) -> Vec<&str> {
        self.words.iter().map(String::as_str).collect()
    }

    fn has(&self, name: &str) -> bool {
        self.options.iter().any(|(given, _)| given == name)
    }

    fn value(&self, name: &str) -> Option<&str> {
        self.options.iter().rev().find(|(given, _)| given == name)?.1.as_deref()
    }

    fn number(&self, name: &str) -> Result<Option<u32>> {
        let parse = |typed: &str| typed.parse().map_err(|_| Error::wrong_call(format!("{name} takes a whole number")));
        self.value(name).map(parse).transpose()
    }

    fn wrong(&self) -> Error {
        Error::wrong_call(format!("usage: ccn {} {}", self.command.name, self.command.usage))
    }

    fn no_words(&self) -> Result<()> {
        if self.words.is_empty() { Ok(()) } else { Err(self.wrong()) }
    }
}

fn find(name: &str) -> Result<&'static Command> {
    COMMANDS.iter().copied().find(|command| command.name == name).ok_or_else(|| {
        let nearest = text::nearest(name, COMMANDS.iter().map(|command| command.name));
        let error = Error::wrong_call(format!("there is no command \"{}\"", text::line(name, 60)));
        error.hint(format!("did you mean `ccn {nearest}`? `ccn help` lists them all"))
    })
}

pub fn run() -> Result<()> {
    let mut parser = Parser::from_env();
    let first = parser.raw_args()?.next_if(|first| first != "--json");
    let command = match first.as_ref().map(|first| first.to_string_lossy()).as_deref() {
        None => &status::COMMAND,
        Some("--help" | "-h") => &help::COMMAND,
        Some("--version" | "-V") => return help::version(),
        Some("hook") => return hook::run(&mut parser),
        Some(crate::wait::errand::COMMAND) => return internal::errand(),
        Some(crate::relay::built_in::COMMAND) => return internal::built_in_relay(),
        Some(name) => find(name)?,
    };
    let result = Call::parse(command, &mut parser)
        .and_then(|call| call.map_or_else(|| help::describe(command), |call| (command.run)(&call)));
    result.map_err(|error| match error.hint {
        None if error.wrong_call => error.hint(format!("see `ccn help {}`", command.name)),
        _ => error,
    })
}
