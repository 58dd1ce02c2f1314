//! `ccn hook`. Whatever goes wrong, it prints no decision and exits 0, so that the terminal asks as usual.

use std::fmt::Display;
use std::io::{self, IsTerminal, Read, Write};

use lexopt::Parser;

use super::console::remark;
use super::{Call, Command, help};
use crate::claude::{event, settings};
use crate::error::{Context, Error, Result};
use crate::home::Home;
use crate::journal;
use crate::wait::dispatch;
use crate::wait::reason::Reason;

pub const COMMAND: Command = Command {
    name: "hook",
    usage: "< EVENT",
    summary: "Handle one event from Claude Code",
    options: &[(settings::MARK, "Marks the entries that `ccn setup` made; changes nothing")],
    words: &[],
    examples: &["CCN_PRESENCE=away ccn hook < event.json"],
    run: |_| Ok(()),
};

pub fn run(parser: &mut Parser) -> Result<()> {
    std::panic::set_hook(Box::new(|panic| {
        give_up(panic);
        std::process::exit(0);
    }));
    match handle(parser) {
        Err(error) => give_up(error),
        Ok(Some(Reason::Answered | Reason::AnsweredUnsure)) => {}
        Ok(reason) => explain(reason.map_or("this event needs none", Reason::sentence)),
    }
    Ok(())
}

fn handle(parser: &mut Parser) -> Result<Option<Reason>> {
    let Some(call) = Call::parse(&COMMAND, parser)? else {
        help::describe(&COMMAND)?;
        std::process::exit(0);
    };
    call.no_words()?;
    let input = read_event()?;
    let text = str::from_utf8(&input).map_or_else(|_| String::from_utf8_lossy(&input), Into::into);
    dispatch::handle(&Home::find()?, &text, &mut |output| writeln!(io::stdout(), "{output}"))
}

fn read_event() -> Result<Vec<u8>> {
    let (mut stdin, mut input) = (io::stdin().lock(), Vec::with_capacity(8 << 10));
    (&mut stdin).take(event::MAX_BYTES as u64 + 1).read_to_end(&mut input).cannot("read the event")?;
    if input.len() > event::MAX_BYTES {
        return Err(Error::new("the event is larger than 32 MB"));
    }
    Ok(input)
}

fn give_up(cause: impl Display) {
    if let Ok(home) = Home::find() {
        journal::record_error(&home, &cause);
    }
    explain(cause);
}

/// With a terminal on standard error, someone is trying it by hand.
fn explain(why: impl Display) {
    if io::stderr().is_terminal() {
        remark(&format!("ccn: no decision: {why}"));
    }
}
