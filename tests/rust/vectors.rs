//! The vectors that the app runs too.

use ccn::claude::json::Json;
use ccn::encoding::{Bytes, from_base64};
use ccn::phone::envelope::{Direction, Seal};
use ccn::phone::keys::{self, Channel};

fn vectors(group: &str) -> Vec<Json<'static>> {
    let found: Vec<_> = Json::new(include_str!("../vectors/protocol.json")).get(group).items().collect();
    assert!(!found.is_empty());
    found
}

fn bytes(vector: Json, field: &str) -> Vec<u8> {
    from_base64(&vector.get(field).text()).unwrap()
}

#[test]
fn keys_and_topics() {
    for vector in vectors("keys") {
        let (secret, salt) = (bytes(vector, "secret"), bytes(vector, "salt"));
        let channel = Channel::derive(&secret, &salt);
        assert_eq!([channel.down_key.0, channel.up_key.0], ["down_key", "up_key"].map(|field| bytes(vector, field)));
        assert_eq!(
            [
                channel.id,
                channel.down_topic,
                channel.up_topic,
                channel.control_topic,
                keys::topic(&secret, &salt, "meeting topic")
            ],
            ["pair_id", "down_topic", "up_topic", "control_topic", "meeting_topic"]
                .map(|field| vector.get(field).text())
        );
    }
}

#[test]
fn envelopes_open_or_are_rejected() {
    for vector in vectors("envelopes") {
        let direction = if vector.get("direction").text() == "down" { Direction::Down } else { Direction::Up };
        let mut opener = Seal { key: Bytes(bytes(vector, "key")), direction }.opener();
        let opened = vector.get("parts").items().find_map(|part| opener.open(&part.text()));
        let expected = vector.get("payload").is_string().then(|| bytes(vector, "payload"));
        assert_eq!(opened, expected, "{}", vector.get("name").text());
    }
}

#[test]
fn signatures_verify_or_are_rejected() {
    for vector in vectors("signed") {
        let expected = vector.get("json").is_string().then(|| vector.get("json").text());
        let payload = bytes(vector, "signed");
        assert_eq!(
            keys::verified(&bytes(vector, "public_key"), &payload),
            expected.as_deref(),
            "{}",
            vector.get("name").text()
        );
    }
}

#[test]
fn a_pairing_follows_from_its_transcript() {
    for vector in vectors("pairing") {
        let [hello, offer, id, check] = ["hello", "offer", "pair_id", "check"].map(|field| vector.get(field).text());
        let (shared, secret) = (bytes(vector, "ecdh"), bytes(vector, "meeting_secret"));
        let (channel, digits) = Channel::agreed(&shared, &secret, hello.as_bytes(), offer.as_bytes());
        assert_eq!([channel.id, digits], [id, check]);
    }
}
