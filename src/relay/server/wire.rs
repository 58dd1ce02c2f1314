//! A socket, with or without TLS. It blocks until a deadline, or, once it has none, never.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustls::ServerConnection;

use super::Tls;

/// The first byte of every TLS connection, and of no HTTP request.
const TLS_HANDSHAKE: u8 = 0x16;
const LINGER_TIME: Duration = Duration::from_secs(1);

pub struct Wire {
    socket: Arc<TcpStream>,
    tls: Option<Box<ServerConnection>>,
    /// Bytes that the socket has not taken yet, already encrypted.
    unsent: Vec<u8>,
    deadline: Option<Instant>,
}

impl Wire {
    pub fn new(socket: TcpStream, time: Duration) -> Self {
        let _ = socket.set_nodelay(true);
        Self { socket: Arc::new(socket), tls: None, unsent: Vec::new(), deadline: Some(Instant::now() + time) }
    }

    pub fn socket(&self) -> &Arc<TcpStream> {
        &self.socket
    }

    pub fn is_encrypted(&self) -> bool {
        self.tls.is_some()
    }

    /// Speaks TLS from here on, if the client does. The handshake happens as part of the first read.
    pub fn offer_tls(&mut self, tls: &Tls) -> io::Result<()> {
        let mut first = [0];
        self.socket.set_read_timeout(self.time_left()?)?;
        self.socket.peek(&mut first)?;
        if first == [TLS_HANDSHAKE] {
            let mut session = tls.session()?;
            // What it encrypts moves to `unsent` at once.
            session.set_buffer_limit(None);
            self.tls = Some(Box::new(session));
        }
        Ok(())
    }

    /// One deadline for all that follows, so that a byte now and then does not keep a connection alive.
    pub fn allow(&mut self, time: Duration) {
        self.deadline = Some(Instant::now() + time);
    }

    pub fn never_block(&mut self) -> io::Result<()> {
        self.deadline = None;
        self.socket.set_nonblocking(true)
    }

    /// Whether the other side has neither closed nor sent anything. Only for a wire that never blocks.
    pub fn is_silent(&self) -> bool {
        self.socket.peek(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    }

    pub fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Some(time) = self.time_left()? {
                self.socket.set_read_timeout(Some(time))?;
            }
            let result = match &mut self.tls {
                None => (&*self.socket).read(buffer),
                Some(tls) => match tls.reader().read(buffer) {
                    Err(error) if error.kind() == ErrorKind::WouldBlock => match self.read_records() {
                        Ok(()) => continue,
                        Err(error) => Err(error),
                    },
                    result => result,
                },
            };
            if !result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Interrupted) {
                return result;
            }
        }
    }

    fn read_records(&mut self) -> io::Result<()> {
        let Some(tls) = &mut self.tls else { return Ok(()) };
        tls.read_tls(&mut &*self.socket)?;
        let processed = tls.process_new_packets().map(drop).map_err(io::Error::other);
        // Sends the next step of the handshake, or the alert that says what went wrong.
        let flushed = self.send(&[]);
        processed.and(flushed)
    }

    /// On `WouldBlock` nothing is lost: a later call sends the rest.
    pub fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        match &mut self.tls {
            None => self.unsent.extend_from_slice(bytes),
            Some(tls) => {
                tls.writer().write_all(bytes)?;
                while tls.wants_write() {
                    tls.write_tls(&mut self.unsent)?;
                }
            }
        }
        while !self.unsent.is_empty() {
            if let Some(time) = self.time_left()? {
                self.socket.set_write_timeout(Some(time))?;
            }
            match (&*self.socket).write(&self.unsent) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(count) => drop(self.unsent.drain(..count)),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        // Most connections are idle most of the time, and should not each keep a buffer.
        self.unsent = Vec::new();
        Ok(())
    }

    /// Closing a socket that has unread input resets it, which can destroy the response. So this reads on a while.
    pub fn close(mut self) {
        self.allow(LINGER_TIME);
        if let Some(tls) = &mut self.tls {
            tls.send_close_notify();
        }
        if self.send(&[]).and_then(|()| self.socket.shutdown(Shutdown::Write)).is_ok() {
            self.tls = None;
            while self.read(&mut [0; 4096]).is_ok_and(|count| count > 0) {}
        }
    }

    fn time_left(&self) -> io::Result<Option<Duration>> {
        match self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())) {
            Some(Duration::ZERO) => Err(ErrorKind::TimedOut.into()),
            time => Ok(time),
        }
    }
}
