//! Runs another program without ever waiting for it past a limit.
//!
//! The child's exit ends the wait, not the end of its output: a daemon that it started or spoke to may hold that open.

use std::io;
use std::process::{Child, Command, Output, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::error::{Context, Error, Result};
use capture::Capture;

/// How long to wait for output before looking at the child and the clock again.
const SLICE: Duration = Duration::from_millis(10);
const CHUNK: usize = 4096;

/// Like `Command::output` with no input, but kills a child that is still running after `limit`.
pub fn output_within(command: &mut Command, limit: Duration) -> Result<Output> {
    let started = Instant::now();
    let action = format!("run {}", command.get_program().display());
    let (mut child, capture) = Capture::spawn(command.stdin(Stdio::null())).cannot(&action)?;
    let finished = finish(&mut child, capture, || started.elapsed() >= limit);
    if !matches!(finished, Ok(Some(_))) {
        let _ = child.kill();
        let _ = child.wait();
    }
    finished.cannot(&action)?.ok_or_else(|| Error::new(format!("cannot {action}: it did not finish in {limit:?}")))
}

/// The standard output of a program that must succeed. A failure is worded with the first line of its complaint.
pub fn text_within(command: &mut Command, limit: Duration) -> Result<String> {
    let output = output_within(command, limit)?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    let cause = complaint.trim().lines().next().map_or_else(|| output.status.to_string(), str::to_owned);
    Err(cause).cannot(format_args!("run {}", command.get_program().display()))
}

enum Flow {
    Data,
    Quiet,
    Closed,
}

fn finish(child: &mut Child, mut capture: Capture, overdue: impl Fn() -> bool) -> io::Result<Option<Output>> {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let mut pause = Duration::from_micros(200);
    loop {
        let exited = child.try_wait()?;
        let flow = capture.collect(&mut stdout, &mut stderr);
        let overdue = overdue();
        match (exited, flow) {
            (_, Flow::Data) if !overdue => {}
            (Some(status), _) => return Ok(Some(Output { status, stdout, stderr })),
            (None, _) if overdue => return Ok(None),
            (None, Flow::Closed) => {
                thread::sleep(pause);
                pause = SLICE.min(pause * 2);
            }
            (None, _) => {}
        }
    }
}

/// Sockets take a timeout, which pipes do not. So no thread is left behind when the output is held open.
#[cfg(unix)]
mod capture {
    use std::io::{self, Read};
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;
    use std::process::{Child, Command, Stdio};

    use super::{CHUNK, Flow, SLICE};

    pub struct Capture {
        stdout: UnixStream,
        stderr: UnixStream,
    }

    impl Capture {
        pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
            let ((stdout, its_stdout), (stderr, its_stderr)) = (UnixStream::pair()?, UnixStream::pair()?);
            stdout.set_read_timeout(Some(SLICE))?;
            stderr.set_nonblocking(true)?;
            let child = command.stdout(OwnedFd::from(its_stdout)).stderr(OwnedFd::from(its_stderr)).spawn();
            // The command would keep the child's ends open.
            command.stdout(Stdio::null()).stderr(Stdio::null());
            Ok((child?, Self { stdout, stderr }))
        }

        pub fn collect(&mut self, stdout: &mut Vec<u8>, stderr: &mut Vec<u8>) -> Flow {
            match read(&mut self.stderr, stderr) {
                Flow::Data => Flow::Data,
                _ => read(&mut self.stdout, stdout),
            }
        }
    }

    fn read(from: &mut UnixStream, into: &mut Vec<u8>) -> Flow {
        let mut chunk = [0; CHUNK];
        match from.read(&mut chunk) {
            Ok(0) => Flow::Closed,
            Ok(count) => {
                into.extend(&chunk[..count]);
                Flow::Data
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => Flow::Data,
            Err(_) => Flow::Quiet,
        }
    }
}

#[cfg(windows)]
mod capture {
    use std::io::{self, Read};
    use std::process::{Child, Command, Stdio};
    use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
    use std::thread;

    use super::{CHUNK, Flow, SLICE};

    enum Chunk {
        Stdout(Vec<u8>),
        Stderr(Vec<u8>),
    }

    pub struct Capture(Receiver<Chunk>);

    impl Capture {
        pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
            let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
            let (sender, receiver) = mpsc::channel();
            forward(child.stdout.take(), Chunk::Stdout, sender.clone());
            forward(child.stderr.take(), Chunk::Stderr, sender);
            Ok((child, Self(receiver)))
        }

        pub fn collect(&mut self, stdout: &mut Vec<u8>, stderr: &mut Vec<u8>) -> Flow {
            // Longer than a slice, since the last output may still be on its way through a thread.
            match self.0.recv_timeout(SLICE * 10) {
                Ok(Chunk::Stdout(bytes)) => stdout.extend(bytes),
                Ok(Chunk::Stderr(bytes)) => stderr.extend(bytes),
                Err(RecvTimeoutError::Timeout) => return Flow::Quiet,
                Err(RecvTimeoutError::Disconnected) => return Flow::Closed,
            }
            Flow::Data
        }
    }

    fn forward(pipe: Option<impl Read + Send + 'static>, label: fn(Vec<u8>) -> Chunk, to: Sender<Chunk>) {
        let Some(mut pipe) = pipe else { return };
        thread::spawn(move || {
            let mut chunk = [0; CHUNK];
            while let Ok(count @ 1..) = pipe.read(&mut chunk)
                && to.send(label(chunk[..count].to_vec())).is_ok()
            {}
        });
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    const AMPLE: Duration = Duration::from_secs(30);

    fn shell(script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        command
    }

    #[test]
    fn both_streams_arrive_whole_when_larger_than_any_buffer() {
        let script = "head -c 900000 /dev/zero >&2; head -c 700000 /dev/zero; exit 3";
        let output = output_within(&mut shell(script), AMPLE).unwrap();
        assert_eq!((output.stdout.len(), output.stderr.len(), output.status.code()), (700_000, 900_000, Some(3)));
    }

    #[test]
    fn a_child_past_its_limit_is_killed_whatever_it_does_with_its_output() {
        for script in ["exec sleep 60", "exec sleep 60 >&- 2>&-", "exec yes"] {
            let error = output_within(&mut shell(script), Duration::from_millis(50)).unwrap_err();
            assert_eq!(error.to_string(), "cannot run sh: it did not finish in 50ms");
        }
    }

    #[test]
    fn a_grandchild_that_holds_the_output_open_is_not_waited_for() {
        let pid = text_within(&mut shell("sleep 60 & echo $!"), AMPLE).unwrap();
        assert!(shell(&format!("kill {pid}")).status().unwrap().success());
    }

    #[test]
    fn a_failure_names_the_program_and_its_complaint() {
        let failure = |mut command| text_within(&mut command, AMPLE).unwrap_err().to_string();
        assert_eq!(failure(shell("echo no luck >&2; echo more >&2; false")), "cannot run sh: no luck");
        assert_eq!(failure(shell("exit 4")), "cannot run sh: exit status: 4");
        assert!(failure(Command::new("/no/such")).starts_with("cannot run /no/such: "));
    }
}
