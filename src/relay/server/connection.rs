//! One connection's requests, from the first byte until it closes or becomes a stream.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, TcpStream};
use std::sync::Arc;
use std::time::Instant;

use super::address::Address;
use super::event::Event;
use super::limits::{IDLE_TIME, TRANSFER_TIME};
use super::request::{self, Parsed, Request};
use super::response::{Framing, JSON, PREFLIGHT, Refusal, Response};
use super::route::{Route, route};
use super::seats::Seat;
use super::store::Cursor;
use super::wire::Wire;
use super::{Relay, lock};
use crate::clock;

pub struct Connection {
    relay: Arc<Relay>,
    peer: Address,
    wire: Wire,
    /// Read, and not parsed yet.
    input: Vec<u8>,
    seat: Option<Seat>,
}

enum Reply {
    Whole(Response),
    Poll(Cursor),
    Stream { open: Event, cursor: Cursor },
}

impl Connection {
    pub fn new(relay: Arc<Relay>, socket: TcpStream, peer: IpAddr) -> Self {
        let (peer, wire) = (Address::of(peer), Wire::new(socket, TRANSFER_TIME));
        let seat = Some(relay.connections.take(peer, wire.socket()));
        Self { relay, peer, wire, input: Vec::new(), seat }
    }

    pub fn serve(self) {
        // A failure here means that the client has gone, and there is nobody to tell.
        let _ = self.answer_requests();
    }

    fn answer_requests(mut self) -> io::Result<()> {
        if let Some(tls) = &self.relay.tls {
            self.wire.offer_tls(tls)?;
        }
        loop {
            let request = self.read_request()?;
            self.wire.allow(TRANSFER_TIME);
            let request = match request {
                Ok(request) => request,
                Err(refusal) => {
                    self.wire.send(&refusal.response().to_bytes(&Request::default()))?;
                    break;
                }
            };

            let client = self.reseat(&request);
            match self.reply(client, &request).unwrap_or_else(|refusal| Reply::Whole(refusal.response())) {
                Reply::Whole(response) => self.wire.send(&response.to_bytes(&request))?,
                Reply::Poll(cursor) => self.send_stored(&request, cursor)?,
                Reply::Stream { open, cursor } => {
                    let framing = Framing::of(&request);
                    let mut bytes = framing.head(true);
                    framing.append(&mut bytes, &open.line);
                    self.wire.send(&bytes)?;
                    self.seat = None;
                    return self.relay.streams.add(client, self.wire, framing, cursor);
                }
            }
            if !request.keep_alive {
                break;
            }
            if self.input.is_empty() {
                self.wire.allow(IDLE_TIME);
                self.read_more()?;
            }
            self.wire.allow(TRANSFER_TIME);
        }
        self.wire.close();
        Ok(())
    }

    fn read_request(&mut self) -> io::Result<Result<Request, Refusal>> {
        loop {
            match request::parse(&self.input) {
                Ok(Parsed::Complete { request, length }) => {
                    self.input = self.input.split_off(length);
                    return Ok(Ok(request));
                }
                Ok(Parsed::Partial { awaits_continue: true }) => self.wire.send(b"HTTP/1.1 100 Continue\r\n\r\n")?,
                Ok(Parsed::Partial { awaits_continue: false }) => {}
                Err(refusal) => return Ok(Err(refusal)),
            }
            if let Err(error) = self.read_more() {
                let timed_out = matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::WouldBlock);
                return if timed_out && !self.input.is_empty() { Ok(Err(Refusal::TooSlow)) } else { Err(error) };
            }
        }
    }

    fn read_more(&mut self) -> io::Result<()> {
        let mut buffer = [0; 5 * 1024];
        let count = self.wire.read(&mut buffer)?;
        self.input.extend_from_slice(&buffer[..count]);
        if count == 0 { Err(ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
    }

    /// Counts the connection against this request's client, as the newest of theirs and so the last to be evicted.
    fn reseat(&mut self, request: &Request) -> Address {
        // What reaches a TLS port may have passed through a loopback tunnel that cannot see or set headers.
        let forwarded_for = request.forwarded_for.as_deref().filter(|_| self.relay.tls.is_none());
        let client = self.peer.forwarding_for(forwarded_for);
        self.seat = None;
        self.seat = Some(self.relay.connections.take(client, self.wire.socket()));
        client
    }

    fn reply(&self, client: Address, request: &Request) -> Result<Reply, Refusal> {
        let Relay { tls, assets, rates, store, streams, .. } = &*self.relay;
        if !lock(rates).allow(client, Instant::now()) {
            return Err(Refusal::TooManyRequests);
        }
        if tls.is_some() && !self.wire.is_encrypted() {
            return Ok(Reply::Whole(Response::use_https(request)));
        }
        let now = clock::unix_seconds();
        Ok(match route(&request.method, &request.target, now)? {
            Route::Preflight => Reply::Whole(Response::api(200, PREFLIGHT, "")),
            Route::Health => Reply::Whole(Response::api(200, JSON, "{\"healthy\":true}\n")),
            Route::File { name } => Reply::Whole(assets.response(&name, request.if_none_match.as_deref())?),
            Route::Publish { topic } => {
                let message = Event::message(&topic, &request.body, now)?;
                let response = Response::api(200, JSON, &*message.line);
                lock(store).add(client, &topic, message);
                streams.deliver(&topic);
                Reply::Whole(response)
            }
            Route::Poll(query) => Reply::Poll(lock(store).cursor(query)),
            Route::Stream(_) if !streams.seats().has_room_for(client) => return Err(Refusal::TooManyStreams),
            Route::Stream(query) => {
                Reply::Stream { open: Event::signal("open", &query.topics), cursor: lock(store).cursor(query) }
            }
        })
    }

    fn send_stored(&mut self, request: &Request, mut cursor: Cursor) -> io::Result<()> {
        let framing = Framing::of(request);
        let mut bytes = framing.head(request.keep_alive);
        let mut lines = lock(&self.relay.store).read(&mut cursor);
        // Reading one batch ahead lets a short response go out in a single write.
        while !lines.is_empty() {
            framing.append(&mut bytes, &lines);
            lines = lock(&self.relay.store).read(&mut cursor);
            if !lines.is_empty() {
                self.wire.send(&bytes)?;
                bytes.clear();
            }
        }
        framing.append(&mut bytes, "");
        self.wire.send(&bytes)
    }
}
