//! `ccn doctor`: each link in the chain, with the remedy for each that is broken.

mod claude;
mod computer;
mod network;

use miniserde::Serialize;

pub use self::claude::registered_hooks;
use super::console::{Ink, paint, say_json};
use super::{Call, Command, JSON};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::home::Home;

pub const COMMAND: Command = Command {
    name: "doctor",
    usage: "[--json]",
    summary: "Check each link in the chain, and say how to mend it",
    options: &[JSON],
    words: &[],
    examples: &["ccn doctor"],
    run,
};

#[derive(Serialize, Clone, Copy, PartialEq)]
enum Verdict {
    #[serde(rename = "ok")]
    Ok,
    /// ccn works, but not as well as it could.
    #[serde(rename = "warning")]
    Warning,
    #[serde(rename = "failed")]
    Failed,
}

#[derive(Serialize)]
struct Finding {
    check: &'static str,
    verdict: Verdict,
    detail: String,
    remedy: Option<String>,
}

impl Finding {
    fn must(check: &'static str, result: Result<String>) -> Self {
        match result {
            Ok(detail) => Self { check, verdict: Verdict::Ok, detail, remedy: None },
            Err(error) => Self { check, verdict: Verdict::Failed, detail: error.to_string(), remedy: error.hint },
        }
    }

    fn should(check: &'static str, result: Result<String>) -> Self {
        let verdict = if result.is_ok() { Verdict::Ok } else { Verdict::Warning };
        Self { verdict, ..Self::must(check, result) }
    }
}

fn run(call: &Call) -> Result<()> {
    call.no_words()?;
    let home = Home::find()?;
    let config = Config::load(&home);
    let findings: Vec<_> = std::thread::scope(|scope| {
        let slow = [scope.spawn(claude::examine), scope.spawn(|| network::examine(&home))];
        let local = computer::examine(&home, &config);
        let [claude, network] = slow.map(|thread| thread.join().unwrap_or_default());
        claude.into_iter().chain(local).chain(network).collect()
    });
    if call.has("--json") {
        say_json(&findings)
    } else {
        findings.iter().for_each(show)
    }
    match findings.iter().filter(|finding| finding.verdict == Verdict::Failed).count() {
        0 => Ok(()),
        1 => Err(Error::new("1 check failed")),
        count => Err(Error::new(format!("{count} checks failed"))),
    }
}

fn show(finding: &Finding) {
    let mark = match finding.verdict {
        Verdict::Ok => paint(Ink::Green, "ok  "),
        Verdict::Warning => paint(Ink::Yellow, "warn"),
        Verdict::Failed => paint(Ink::Red, "FAIL"),
    };
    say!("{mark}  {:9} {}", finding.check, finding.detail);
    finding.remedy.iter().for_each(|remedy| say!("{:16}→ {remedy}", ""));
}
