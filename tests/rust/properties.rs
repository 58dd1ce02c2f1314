//! Seeded damage to good input, through each parser's invariants.

use std::fs;
use std::panic::catch_unwind;

use nanorand::{Rng, WyRand};

use crate::invariants;

const AWKWARD: &[&str] = &[
    "\"",
    "\\",
    "\\\"",
    "\\ud83d",
    "\\u202e",
    "\\u001b",
    "\u{200b}",
    "日本語",
    "😀",
    "{",
    "}",
    "[]",
    ",",
    ":",
    "null",
    "1e3",
    "\r\n",
    "\n",
    "\r",
    "#",
    " # ",
    "=",
    "'",
    "“",
    "%",
    "%2",
    "&",
    "\u{feff}",
    " ",
    "\0",
    "|",
];

fn damaged(sample: &[u8], random: &mut WyRand) -> Vec<u8> {
    let mut bytes = sample.to_vec();
    for _ in 0..random.generate_range(0..4) {
        let at = random.generate_range(0..=bytes.len());
        let end = bytes.len().min(at + random.generate_range(0..12));
        let piece = AWKWARD[random.generate_range(0..AWKWARD.len())].as_bytes();
        match random.generate_range(0..40) {
            0 => drop(bytes.splice(at..at, piece.repeat(random.generate_range(0..60_000)))),
            1..=3 => drop(bytes.splice(at..at, piece.repeat(random.generate_range(0..3_000)))),
            4..=8 => drop(bytes.splice(at..end, [random.generate::<u8>()])),
            9..=14 => drop(bytes.drain(at..end)),
            _ => drop(bytes.splice(at..at, piece.to_vec())),
        }
    }
    bytes
}

fn check(invariant: fn(&[u8]), rounds: u64, samples: &[impl AsRef<[u8]>]) {
    for seed in 0..rounds {
        let input = damaged(samples[seed as usize % samples.len()].as_ref(), &mut WyRand::new_seed(seed));
        let shown = || String::from_utf8_lossy(&input[..input.len().min(2000)]);
        assert!(catch_unwind(|| invariant(&input)).is_ok(), "seed {seed}: {:?}", shown());
    }
}

#[test]
fn hook_input() {
    let mut paths: Vec<_> = fs::read_dir("tests/payloads").unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    check(invariants::hook_input, 10_000, &paths.iter().map(|path| fs::read(path).unwrap()).collect::<Vec<_>>());
}

#[test]
fn envelopes() {
    check(invariants::envelope, 1_000, &[r#"{"type":"removed"}"#.repeat(20)]);
}

#[test]
fn the_stream() {
    let sample = "{\"id\":\"a\",\"time\":1,\"event\":\"open\"}\n{\"id\":\"b\",\"time\":2,\"event\":\"message\",\"message\":\"x\"}\n";
    check(invariants::stream, 5_000, &[sample]);
}

#[test]
fn http_requests() {
    check(
        invariants::http_request,
        5_000,
        &["POST /topic?firebase=no HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\nhi"],
    );
}

#[test]
fn the_config_file() {
    let sample = "# mine\nquiet_hours = 22:00 - 8:00 # sleep\ncomputer_name = \"C# box\"\ndo_not_disturb=2h\nrelay_url = https://a.test/b/\n";
    check(invariants::config, 5_000, &[sample, "Computer_Name = it's mine\r\nhold_ceiling_seconds = 10m"]);
}

#[test]
fn a_name_that_opens_with_a_quote_is_not_closed_by_its_comment() {
    invariants::config(b"computer_name = old # 5\"\ncomputer_name = \"big\" box\n");
}

#[test]
fn settings_json() {
    let sample = "{\n\t\"env\": {\"A\": \"b\"},\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"say\"}]}]}\n}\n";
    check(invariants::settings_json, 1_500, &[sample, "{}"]);
}

#[test]
fn pairing_links() {
    check(
        invariants::link,
        5_000,
        &["https://a.test/app/#v=1&s=AAAAAAAAAAAAAAAAAAAAAA&n=my%20box&r=https://b.test&f=AAAA"],
    );
}

#[test]
fn diffs() {
    check(invariants::edit, 1_000, &["a\nb\nc\nd\ne\nf\ng\nh\ni\nj|a\nB\nc\nd\ne\nf\ng\nh\nj\nk"]);
}
