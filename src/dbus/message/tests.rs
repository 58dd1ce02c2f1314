use nanorand::{Rng, WyRand};

use super::*;

fn encode_reply(reply: &Reply) -> Vec<u8> {
    let mut body = Writer::default();
    reply.texts.iter().for_each(|text| body.text(text));
    for number in &reply.numbers {
        body.align(8);
        body.0.extend(number.to_le_bytes());
    }
    let mut fields = Writer::default();
    fields.field(field::DESTINATION, "s").text(":1.7");
    fields.field(field::REPLY_SERIAL, "u").number(reply.call);
    fields.field(field::SIGNATURE, "g").signature(&("s".repeat(reply.texts.len()) + &"t".repeat(reply.numbers.len())));
    if let Some(name) = &reply.error {
        fields.field(field::ERROR_NAME, "s").text(name);
    }
    frame(if reply.error.is_some() { ERROR } else { METHOD_RETURN }, 0, 1, fields, body)
}

fn any_text(random: &mut WyRand) -> String {
    let length = random.generate_range(0..12_usize);
    (0..length).filter_map(|_| char::from_u32(random.generate_range(1..0x1_f700_u32))).collect()
}

fn any_reply(random: &mut WyRand) -> Reply {
    Reply {
        call: random.generate(),
        error: (random.generate_range(0..4_u8) == 0).then(|| any_text(random)),
        texts: (0..random.generate_range(0..4_u8)).map(|_| any_text(random)).collect(),
        numbers: (0..random.generate_range(0..3_u8)).map(|_| random.generate()).collect(),
    }
}

#[test]
fn any_reply_is_read_back_and_no_part_of_one_is() {
    let mut random = WyRand::new_seed(1);
    for _ in 0..2_000 {
        let reply = any_reply(&mut random);
        let bytes = encode_reply(&reply);
        assert_eq!(length(&bytes[..PREFIX]), Ok(bytes.len()));
        assert_eq!(parse_reply(&bytes), Ok(Some(reply)));
        assert!(parse_reply(&bytes[..random.generate_range(0..bytes.len())]).is_err());
    }
}

#[test]
fn damage_never_panics_or_yields_more_than_was_sent() {
    let mut random = WyRand::new_seed(2);
    for _ in 0..50_000 {
        let mut bytes = encode_reply(&any_reply(&mut random));
        for _ in 0..random.generate_range(1..4_u8) {
            let at = random.generate_range(0..bytes.len());
            bytes[at] = [random.generate(), 0, 0xff, b'a', b's', b'B'][random.generate_range(0..6_usize)];
        }
        if let Ok(length) = length(&bytes[..PREFIX]) {
            assert!((PREFIX..=PREFIX + 2 * LONGEST).contains(&length));
        }
        if let Ok(Some(reply)) = parse_reply(&bytes) {
            assert!(reply.texts.concat().len() < bytes.len());
        }
    }
}

#[test]
fn a_big_endian_list_of_strings_is_read() {
    let header = b"B\x02\0\x01\0\0\0\x13\0\0\0\x09\0\0\0\x10\x05\x01u\0\0\0\x01\x02\x08\x01g\0\x02as\0";
    let body = b"\0\0\0\x0f\0\0\0\x01a\0\0\0\0\0\0\x02bc\0";
    let expected = Reply { call: 258, texts: vec!["a".into(), "bc".into()], ..Reply::default() };
    assert_eq!(parse_reply(&[&header[..], body].concat()), Ok(Some(expected)));
}

#[test]
fn a_call_is_no_reply() {
    let method = Service { name: "a.b", path: "/", interface: "a.b" }.method("C");
    let call = encode_call(1, &method, &[Argument::Text("x"), Argument::EmptyDictionary, Argument::Signed(-1)]);
    assert_eq!(length(&call), Ok(call.len()));
    assert_eq!(parse_reply(&call), Ok(None));
}

#[test]
fn an_error_is_worded_by_its_text_or_else_its_name() {
    let error = |texts| Reply { error: Some("a.Failed".into()), texts, ..Reply::default() }.into_result();
    assert_eq!(error(vec!["no such name".into()]), Err("no such name".into()));
    assert_eq!(error(vec![]), Err("a.Failed".into()));
}
