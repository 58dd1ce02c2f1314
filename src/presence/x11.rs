//! The X server's idle time, from its screen-saver extension.
//!
//! x11rb's own connection waits for ever on a frozen server, so only its protocol code is used, over a plain socket.

use std::env;
use std::error::Error;
use std::io::{ErrorKind, Read, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::time::Duration;

use x11rb::reexports::x11rb_protocol::connect::Connect;
use x11rb::reexports::x11rb_protocol::parse_display::parse_display;
use x11rb::reexports::x11rb_protocol::protocol::screensaver::{QueryInfoReply, QueryInfoRequest, X11_EXTENSION_NAME};
use x11rb::reexports::x11rb_protocol::protocol::xproto::{QueryExtensionReply, QueryExtensionRequest};
use x11rb::reexports::x11rb_protocol::x11_utils::TryParse;
use x11rb::reexports::x11rb_protocol::xauth::{Family, get_auth};

use super::sample::Sample;
use super::sensor::Source;
use super::{DESKTOP_PATIENCE, SOCKET_TIMEOUT, is_set};
use crate::error::{Context, Result};

type Attempt<T> = Result<T, Box<dyn Error>>;

const ERROR_PACKET: u8 = 0;
const REPLY_PACKET: u8 = 1;

pub struct X11 {
    display: u16,
    connection: Option<Connection>,
}

impl X11 {
    /// Only a display on this computer, and not XWayland, which sees the input of X programs alone.
    pub fn find() -> Option<Self> {
        let display = parse_display(Some(&env::var("DISPLAY").ok()?)).ok()?;
        let applies = matches!(display.host.as_str(), "" | "unix") && !is_set("WAYLAND_DISPLAY");
        applies.then_some(Self { display: display.display, connection: None })
    }

    fn idle(&mut self) -> Attempt<Duration> {
        let mut connection = self.connection.take().map_or_else(|| Connection::open(self.display), Ok)?;
        let reply: QueryInfoReply = exchange(&mut connection.socket, &connection.query)?;
        self.connection = Some(connection);
        Ok(Duration::from_millis(reply.ms_since_user_input.into()))
    }
}

impl Source for X11 {
    fn name(&self) -> &'static str {
        "X11"
    }

    fn patience(&self) -> Option<Duration> {
        Some(DESKTOP_PATIENCE)
    }

    fn hint(&self) -> &'static str {
        "check DISPLAY and XAUTHORITY: in tmux they may be left from an earlier login"
    }

    fn read(&mut self) -> Result<Sample> {
        self.idle().map(Sample::counted).cannot(format_args!("ask the X server :{}", self.display))
    }
}

struct Connection {
    socket: UnixStream,
    query: Vec<u8>,
}

impl Connection {
    fn open(display: u16) -> Attempt<Self> {
        let path = format!("/tmp/.X11-unix/X{display}");
        // A sandbox with a /tmp of its own has only the abstract socket.
        let mut socket = UnixStream::connect(&path)
            .or_else(|_| UnixStream::connect_addr(&SocketAddr::from_abstract_name(&path)?))?;
        socket.set_read_timeout(Some(SOCKET_TIMEOUT))?;

        let host = std::fs::read("/proc/sys/kernel/hostname").unwrap_or_default();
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
        let root = handshake.into_setup()?.roots.first().ok_or("it has no screen")?.root;

        let request = QueryExtensionRequest { name: X11_EXTENSION_NAME.as_bytes().into() };
        let extension: QueryExtensionReply = exchange(&mut socket, &request.serialize().0.concat())?;
        if !extension.present {
            return Err("it has no screen-saver extension".into());
        }
        Ok(Self { socket, query: QueryInfoRequest { drawable: root }.serialize(extension.major_opcode).0.concat() })
    }
}

fn exchange<Reply: TryParse>(socket: &mut UnixStream, request: &[u8]) -> Attempt<Reply> {
    socket.write_all(request)?;
    let mut packet = [0; 32];
    loop {
        fill(socket, &mut packet)?;
        match packet[0] {
            REPLY_PACKET => return Ok(Reply::try_parse(&packet)?.0),
            ERROR_PACKET => return Err("it refused the request".into()),
            // Every client is told when the keyboard's mapping changes.
            _event => {}
        }
    }
}

fn fill(socket: &mut UnixStream, bytes: &mut [u8]) -> Attempt<()> {
    socket.read_exact(bytes).map_err(|error| match error.kind() {
        ErrorKind::WouldBlock => "it does not respond".into(),
        _ => error.into(),
    })
}
