//! Times programs for the benchmark. Node takes longer to start a process than a hook takes to run.
//!
//! Each line of input is a run, in fields that tabs separate: the file to feed it, the file for its output, any
//! `NAME=value`, the program and its arguments. The reply is `START END CODE`, in nanoseconds on this program's
//! clock. An empty line asks for that clock's time.

use std::fs::{self, File};
use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

fn main() -> io::Result<()> {
    let origin = Instant::now();
    let now = || origin.elapsed().as_nanos();
    for line in io::stdin().lines() {
        let line = line?;
        let [input, output, words @ ..] = &line.split('\t').collect::<Vec<_>>()[..] else {
            println!("{}", now());
            continue;
        };
        let variables: Vec<_> = words.iter().map_while(|word| word.split_once('=')).collect();
        let mut command = Command::new(words[variables.len()]);
        command.args(&words[variables.len() + 1..]).env_clear().envs(variables);
        command.stdin(Stdio::piped()).stdout(File::create(output)?).stderr(Stdio::null());
        let input = fs::read(input)?;

        let start = now();
        let mut child = command.spawn()?;
        // A program may exit without reading its input.
        let _ = child.stdin.take().map(|mut pipe| pipe.write_all(&input));
        let status = child.wait()?;
        println!("{start} {} {}", now(), status.code().unwrap_or(-1));
    }
    Ok(())
}
