use nanorand::{Rng, WyRand};

use super::super::route::route;
use super::*;

const ROUNDS: u64 = 2000;

fn pick<'a>(random: &mut WyRand, choices: &[&'a str]) -> &'a str {
    choices[random.generate_range(0..choices.len())]
}

/// A well-formed request, as bytes and as it should parse.
fn generate(random: &mut WyRand) -> (Vec<u8>, Request) {
    let length = [0, 1, 50, MESSAGE_BYTES][random.generate_range(0..4)];
    let request = Request {
        method: pick(random, &["GET", "POST", "PUT", "OPTIONS"]).into(),
        target: pick(random, &["/", "/a?firebase=no", "/a,b/json?poll=1&since=1h5m", "/a%2Cb/json?id=x"]).into(),
        keep_alive: random.generate(),
        host: Some("relay.test".into()),
        body: (0..length).map(|_| random.generate()).collect(),
        ..Request::default()
    };
    let close = if request.keep_alive { "" } else { "connection: TE, Close\r\n" };
    let mut bytes =
        format!("{} {} HTTP/1.1\r\nHOST: relay.test\r\n{close}", request.method, request.target).into_bytes();
    if random.generate() {
        bytes.extend(format!("Content-Length: {length}\r\n\r\n").bytes().chain(request.body.iter().copied()));
    } else {
        bytes.extend(b"Transfer-Encoding: chunked\r\n\r\n");
        for chunk in request.body.chunks(random.generate_range(1..600)).chain([&[][..]]) {
            bytes.extend([format!("{:X}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
        }
    }
    (bytes, request)
}

#[test]
fn a_request_parses_once_it_is_whole_and_whatever_follows() {
    for seed in 0..ROUNDS {
        let random = &mut WyRand::new_seed(seed);
        let (mut bytes, request) = generate(random);
        let length = bytes.len();
        for cut in [random.generate_range(0..length), length - 1] {
            assert_eq!(parse(&bytes[..cut]), Ok(Parsed::Partial { awaits_continue: false }), "seed {seed}");
        }
        bytes.extend(generate(random).0);
        assert_eq!(parse(&bytes), Ok(Parsed::Complete { request, length }), "seed {seed}");
    }
}

#[test]
fn a_damaged_request_stays_within_the_limits_and_means_the_same_however_it_arrives() {
    let scraps = ["\r\n", "\n", "%", "%f", "é", ",", ";", "\0", "ffffffffffffffff", "-1", " ", "Content-Length: 3\r\n"];
    for seed in 0..ROUNDS * 5 {
        let random = &mut WyRand::new_seed(seed);
        let mut bytes = generate(random).0;
        for _ in 0..random.generate_range(1..4) {
            let start = random.generate_range(0..bytes.len().min(150));
            let end = bytes.len().min(start + random.generate_range(0..3));
            bytes.splice(start..end, pick(random, &scraps).bytes());
        }
        let whole = parse(&bytes);
        if let Ok(Parsed::Complete { request, length }) = &whole {
            assert!(*length <= bytes.len() && request.body.len() <= MESSAGE_BYTES, "seed {seed}");
            assert!(!request.target.contains(['\r', '\n', ' ']), "seed {seed}");
            let _ = route(&request.method, &request.target, seed);
        }
        let early = parse(&bytes[..random.generate_range(0..bytes.len())]);
        assert!(matches!(early, Ok(Parsed::Partial { .. })) || early == whole, "seed {seed}");
    }
}

#[test]
fn a_body_whose_end_is_in_doubt_is_refused() {
    for rest in [
        "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab",
        "Content-Length: +1\r\n\r\na",
        "Content-Length:\r\n\r\n",
        "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
        "Transfer-Encoding: chunked\r\n\r\n\r\n\r\n",
        "Transfer-Encoding: chunked\r\n\r\n1;\nx\r\na\r\n0\r\n\r\n",
        "Transfer-Encoding: chunked\r\n\r\n1\r\nabc0\r\n\r\n",
    ] {
        assert_eq!(parse(format!("POST /a HTTP/1.1\r\n{rest}").as_bytes()), Err(Refusal::Malformed), "{rest:?}");
    }
}

#[test]
fn endless_input_is_refused() {
    let endless = |start: &str, filler: &str| parse((start.to_owned() + &filler.repeat(45_000)).as_bytes());
    assert_eq!(endless("", "\n"), Err(Refusal::HeadTooLarge));
    assert_eq!(endless("GET /", "a"), Err(Refusal::HeadTooLarge));
    assert_eq!(endless("GET / HTTP/1.1\r\n", "a: b\r\n"), Err(Refusal::HeadTooLarge));
    let chunked = "POST /a HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
    assert_eq!(endless(&format!("{chunked}1;"), "a"), Err(Refusal::NotAMessage));
    assert_eq!(endless(chunked, "1\r\na\r\n"), Err(Refusal::NotAMessage));
}
