//! The D-Bus wire format, with no I/O: calls out, replies in.

/// The bytes at the start of a message that tell its length.
pub const PREFIX: usize = 16;
/// No reply that ccn asks for comes near this.
const LONGEST: usize = 64 * 1024;

const METHOD_CALL: u8 = 1;
const METHOD_RETURN: u8 = 2;
const ERROR: u8 = 3;
const NO_AUTO_START: u8 = 2;

mod field {
    pub const PATH: u8 = 1;
    pub const INTERFACE: u8 = 2;
    pub const MEMBER: u8 = 3;
    pub const ERROR_NAME: u8 = 4;
    pub const REPLY_SERIAL: u8 = 5;
    pub const DESTINATION: u8 = 6;
    pub const SIGNATURE: u8 = 8;
}

#[derive(Clone, Copy)]
pub struct Service {
    pub name: &'static str,
    pub path: &'static str,
    pub interface: &'static str,
}

pub struct Method {
    pub service: Service,
    member: &'static str,
    flags: u8,
}

impl Service {
    /// A method that fails at once when the service is not running.
    pub const fn method(self, member: &'static str) -> Method {
        Method { service: self, member, flags: NO_AUTO_START }
    }

    /// A method for which the bus starts the service if need be.
    pub const fn starting_method(self, member: &'static str) -> Method {
        Method { service: self, member, flags: 0 }
    }
}

pub enum Argument<'a> {
    Text(&'a str),
    Unsigned(u32),
    Signed(i32),
    EmptyList,
    EmptyDictionary,
}

#[derive(Default)]
struct Writer(Vec<u8>);

impl Writer {
    fn align(&mut self, boundary: usize) {
        self.0.resize(self.0.len().next_multiple_of(boundary), 0);
    }

    fn number(&mut self, number: u32) {
        self.align(4);
        self.0.extend(number.to_le_bytes());
    }

    fn text(&mut self, text: &str) {
        self.number(text.len() as u32);
        self.0.extend(text.bytes().chain([0]));
    }

    fn signature(&mut self, signature: &str) {
        self.0.push(signature.len() as u8);
        self.0.extend(signature.bytes().chain([0]));
    }

    fn field(&mut self, code: u8, signature: &str) -> &mut Self {
        self.align(8);
        self.0.push(code);
        self.signature(signature);
        self
    }

    /// Returns the argument's signature.
    fn argument(&mut self, argument: &Argument) -> &'static str {
        let (number, signature) = match *argument {
            Argument::Text(text) => {
                self.text(text);
                return "s";
            }
            Argument::Unsigned(number) => (number, "u"),
            Argument::Signed(number) => (number.cast_unsigned(), "i"),
            Argument::EmptyList => (0, "as"),
            Argument::EmptyDictionary => (0, "a{sv}"),
        };
        self.number(number);
        if matches!(argument, Argument::EmptyDictionary) {
            // Even an empty array is padded to where its first entry would be.
            self.align(8);
        }
        signature
    }
}

pub fn encode_call(serial: u32, method: &Method, arguments: &[Argument]) -> Vec<u8> {
    let mut body = Writer::default();
    let signature: String = arguments.iter().map(|argument| body.argument(argument)).collect();

    let mut fields = Writer::default();
    fields.field(field::PATH, "o").text(method.service.path);
    fields.field(field::INTERFACE, "s").text(method.service.interface);
    fields.field(field::MEMBER, "s").text(method.member);
    fields.field(field::DESTINATION, "s").text(method.service.name);
    fields.field(field::SIGNATURE, "g").signature(&signature);
    frame(METHOD_CALL, method.flags, serial, fields, body)
}

fn frame(kind: u8, flags: u8, serial: u32, fields: Writer, body: Writer) -> Vec<u8> {
    let mut message = Writer(vec![b'l', kind, flags, 1]);
    for number in [body.0.len() as u32, serial, fields.0.len() as u32] {
        message.number(number);
    }
    message.0.extend(fields.0);
    message.align(8);
    message.0.extend(body.0);
    message.0
}

#[derive(Debug, Default, PartialEq)]
pub struct Reply {
    /// The serial number of the call that this answers.
    pub call: u32,
    pub error: Option<String>,
    /// The body's strings and unsigned numbers, each in order, up to the first value of another type.
    pub texts: Vec<String>,
    pub numbers: Vec<u64>,
}

impl Reply {
    pub fn into_result(mut self) -> Result<Self, String> {
        match self.error.take() {
            Some(name) => Err(self.texts.into_iter().next().unwrap_or(name)),
            None => Ok(self),
        }
    }
}

struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
    big_endian: bool,
}

impl<'a> Reader<'a> {
    /// Starts at the body's length, the first number of a message.
    fn new(bytes: &'a [u8]) -> Option<Self> {
        let [order @ (b'l' | b'B'), _, _, 1, ..] = bytes else { return None };
        Some(Self { bytes, at: 4, big_endian: *order == b'B' })
    }

    fn align(&mut self, boundary: usize) {
        self.at = self.at.next_multiple_of(boundary);
    }

    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        let taken = self.bytes.get(self.at..)?.get(..count)?;
        self.at += count;
        Some(taken)
    }

    fn number(&mut self, size: usize) -> Option<u64> {
        self.align(size);
        let bytes = self.take(size)?.iter();
        let append = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        Some(if self.big_endian { bytes.fold(0, append) } else { bytes.rfold(0, append) })
    }

    fn length(&mut self, size: usize) -> Option<usize> {
        usize::try_from(self.number(size)?).ok().filter(|length| *length <= LONGEST)
    }

    /// A string has four bytes of length, and a signature one.
    fn text(&mut self, length_size: usize) -> Option<&'a str> {
        let length = self.length(length_size)?;
        str::from_utf8(self.take(length + 1)?.strip_suffix(&[0])?).ok()
    }

    /// The lengths of the header's fields and of the whole message.
    fn lengths(&mut self) -> Option<(usize, usize)> {
        let (body, _serial, fields) = (self.length(4)?, self.number(4)?, self.length(4)?);
        Some((fields, PREFIX + fields.next_multiple_of(8) + body))
    }

    fn reply(&mut self) -> Option<Reply> {
        let (fields, _) = self.lengths().filter(|(_, whole)| *whole == self.bytes.len())?;
        let (mut reply, mut signature) = (Reply::default(), "");
        while self.at < PREFIX + fields {
            self.align(8);
            match (self.take(1)?[0], self.text(1)?) {
                (field::REPLY_SERIAL, "u") => reply.call = self.number(4)? as u32,
                (field::ERROR_NAME, "s") => reply.error = Some(self.text(4)?.to_owned()),
                (field::SIGNATURE, "g") => signature = self.text(1)?,
                (_, "s" | "o") => _ = self.text(4)?,
                (_, "u") => _ = self.number(4)?,
                _ => return None,
            }
        }
        self.align(8);
        self.body(signature, &mut reply)?;
        Some(reply)
    }

    fn body(&mut self, signature: &str, reply: &mut Reply) -> Option<()> {
        let mut types = signature.bytes();
        loop {
            match types.next() {
                Some(b's') => reply.texts.push(self.text(4)?.to_owned()),
                Some(b'u') => reply.numbers.push(self.number(4)?),
                Some(b't') => reply.numbers.push(self.number(8)?),
                Some(b'a') if types.next() == Some(b's') => {
                    let end = self.length(4)? + self.at;
                    while self.at < end {
                        reply.texts.push(self.text(4)?.to_owned());
                    }
                }
                _ => return Some(()),
            }
        }
    }
}

/// The length of the message that starts with these [`PREFIX`] bytes.
pub fn length(prefix: &[u8]) -> Result<usize, String> {
    Reader::new(prefix).and_then(|mut reader| reader.lengths()).map(|(_, whole)| whole).ok_or_else(malformed)
}

/// Reads one whole message. `None` is a message that is no reply, such as a signal.
pub fn parse_reply(message: &[u8]) -> Result<Option<Reply>, String> {
    let mut reader = Reader::new(message).ok_or_else(malformed)?;
    match message[1] {
        METHOD_RETURN | ERROR => reader.reply().map(Some).ok_or_else(malformed),
        _ => Ok(None),
    }
}

fn malformed() -> String {
    "it sent a malformed message".to_owned()
}

#[cfg(test)]
mod tests;
