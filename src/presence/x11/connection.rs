//! A connection to a local X server.
//!
//! x11rb's own waits for ever on a frozen server, so only its protocol code is used, over a socket with a timeout.

use std::error::Error;
use std::fs;
use std::io::{self, ErrorKind, Read, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::time::Duration;

use x11rb::reexports::x11rb_protocol::connect::Connect;
use x11rb::reexports::x11rb_protocol::protocol::xproto::{QueryExtensionReply, QueryExtensionRequest};
use x11rb::reexports::x11rb_protocol::x11_utils::{ReplyRequest, Request, TryParse};
use x11rb::reexports::x11rb_protocol::xauth::{Family, get_auth};

pub type Attempt<T> = Result<T, Box<dyn Error>>;

const PACKET: usize = 32;
const LONGEST_REPLY_WORDS: u32 = 16 * 1024;
const ERROR_PACKET: u8 = 0;
const REPLY_PACKET: u8 = 1;

/// A connection that speaks one extension.
pub struct Connection {
    socket: UnixStream,
    opcode: u8,
    pub root_window: u32,
    /// An id for something that this client creates.
    pub free_id: u32,
}

impl Connection {
    pub fn open(display: u16, extension: &str, timeout: Duration) -> Attempt<Self> {
        let path = format!("/tmp/.X11-unix/X{display}");
        // A sandbox with a /tmp of its own has only the abstract socket.
        let mut socket = UnixStream::connect(&path)
            .or_else(|_| UnixStream::connect_addr(&SocketAddr::from_abstract_name(&path)?))?;
        socket.set_read_timeout(Some(timeout))?;

        let host = fs::read("/proc/sys/kernel/hostname").unwrap_or_default();
        let (scheme, cookie) = get_auth(Family::LOCAL, host.trim_ascii(), display).ok().flatten().unwrap_or_default();
        let (mut handshake, greeting) = Connect::with_authorization(scheme, cookie);
        socket.write_all(&greeting)?;
        loop {
            let wanted = handshake.buffer();
            fill(&mut socket, wanted)?;
            let count = wanted.len();
            if handshake.advance(count) {
                break;
            }
        }
        let setup = handshake.into_setup()?;
        let root_window = setup.roots.first().ok_or("it has no screen")?.root;

        let mut connection = Self { socket, opcode: 0, root_window, free_id: setup.resource_id_base };
        match connection.ask(QueryExtensionRequest { name: extension.as_bytes().into() })? {
            QueryExtensionReply { present: true, major_opcode: opcode, .. } => Ok(Self { opcode, ..connection }),
            _ => Err(format!("it has no {extension} extension").into()),
        }
    }

    pub fn send(&mut self, request: impl Request) -> io::Result<()> {
        self.socket.write_all(&request.serialize(self.opcode).0)
    }

    pub fn ask<R: ReplyRequest>(&mut self, request: R) -> Attempt<R::Reply> {
        self.send(request)?;
        let mut packet = vec![0; PACKET];
        // Events are passed over: every client is told when the keyboard's mapping changes.
        while packet[0] != REPLY_PACKET {
            fill(&mut self.socket, &mut packet)?;
            if packet[0] == ERROR_PACKET {
                return Err("it refused a request".into());
            }
        }
        let extra_words = u32::try_parse(&packet[4..])?.0.min(LONGEST_REPLY_WORDS);
        packet.resize(PACKET + 4 * extra_words as usize, 0);
        fill(&mut self.socket, &mut packet[PACKET..])?;
        Ok(R::Reply::try_parse(&packet)?.0)
    }

    /// Whether any event came before the timeout, or `None` if the connection is lost. The events are discarded.
    pub fn await_events(&mut self) -> Option<bool> {
        match self.socket.read(&mut [0; 16 * PACKET]) {
            Ok(count) => (count > 0).then_some(true),
            Err(error) => matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted).then_some(false),
        }
    }
}

fn fill(socket: &mut UnixStream, bytes: &mut [u8]) -> Attempt<()> {
    socket.read_exact(bytes).map_err(|error| match error.kind() {
        ErrorKind::WouldBlock => "it does not respond".into(),
        _ => error.into(),
    })
}
