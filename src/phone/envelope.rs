//! Sealed envelopes: all that a relay ever sees.

use std::collections::VecDeque;

use ring::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};

use super::keys::{Channel, derive};
use crate::encoding::{Bytes, base64, from_base64};
use crate::random;
use crate::relay::Letter;

const VERSION: u8 = 1;
pub const PART_BYTES: usize = 3_000;
pub const MAX_PARTS: usize = 48;
const HEADER_BYTES: usize = 39;
/// Messages whose parts are still arriving.
const MAX_UNFINISHED: usize = 64;

#[derive(Clone, Copy)]
pub enum Direction {
    Down = b'd' as isize,
    Up = b'u' as isize,
}

/// The key of one direction.
#[derive(Clone)]
pub struct Seal {
    pub key: Bytes,
    pub direction: Direction,
}

impl Channel {
    pub fn seal(&self, direction: Direction) -> Seal {
        let key = match direction {
            Direction::Down => &self.down_key,
            Direction::Up => &self.up_key,
        };
        Seal { key: key.clone(), direction }
    }
}

impl Seal {
    /// Each salt gives a key that is used once, so processes that share [`Seal::key`] need no counter.
    fn cipher(&self, header: &[u8]) -> (LessSafeKey, Nonce, Aad<Vec<u8>>) {
        let material = derive::<44>(&self.key, &header[15..], "envelope");
        let key = UnboundKey::new(&AES_256_GCM, &material[..32]).expect("the key has the right length");
        let nonce = Nonce::try_assume_unique_for_key(&material[32..]).expect("the nonce has the right length");
        (LessSafeKey::new(key), nonce, Aad::from([header, &[self.direction as u8]].concat()))
    }

    /// The payload must fit in [`MAX_PARTS`], as every card is built to.
    pub fn envelopes(&self, payload: &[u8]) -> Vec<String> {
        let (id, count) = (random::bytes::<12>(), payload.len().div_ceil(PART_BYTES));
        assert!(count <= MAX_PARTS, "a payload of {} bytes is too large to seal", payload.len());
        let envelope = |(number, part): (usize, &[u8])| {
            let header = [&[VERSION][..], &id, &[number as u8, count as u8], &random::bytes::<24>()].concat();
            let ((key, nonce, associated), mut sealed) = (self.cipher(&header), part.to_vec());
            key.seal_in_place_append_tag(nonce, associated, &mut sealed).expect("a part is within GCM's limit");
            base64([header, sealed].concat())
        };
        payload.chunks(PART_BYTES).enumerate().map(envelope).collect()
    }

    pub fn letters(&self, topic: &str, payload: &[u8]) -> Vec<Letter> {
        self.envelopes(payload).into_iter().map(|envelope| Letter::to(topic, envelope)).collect()
    }

    pub fn opener(self) -> Opener {
        Opener { seal: self, unfinished: VecDeque::new() }
    }
}

/// Opens envelopes, and joins their parts in whatever order they come.
pub struct Opener {
    seal: Seal,
    unfinished: VecDeque<Unfinished>,
}

struct Unfinished {
    id: Vec<u8>,
    parts: Vec<Option<Vec<u8>>>,
}

impl Opener {
    /// The payload, when this envelope is genuine and completes one.
    pub fn open(&mut self, envelope: &str) -> Option<Vec<u8>> {
        let mut bytes = from_base64(envelope)?;
        let (header, sealed) = bytes.split_at_mut_checked(HEADER_BYTES)?;
        let (id, number, count) = (&header[1..13], usize::from(header[13]), usize::from(header[14]));
        if header[0] != VERSION || number >= count || count > MAX_PARTS {
            return None;
        }
        let (key, nonce, associated) = self.seal.cipher(header);
        let part = key.open_in_place(nonce, associated, sealed).ok()?.to_vec();

        let earlier = self.unfinished.iter().position(|each| each.id == id && each.parts.len() == count);
        let earlier = earlier.and_then(|place| self.unfinished.remove(place));
        let mut message = earlier.unwrap_or_else(|| Unfinished { id: id.into(), parts: vec![None; count] });
        message.parts[number] = Some(part);
        if message.parts.iter().all(Option::is_some) {
            return Some(message.parts.into_iter().flatten().flatten().collect());
        }
        self.unfinished.truncate(MAX_UNFINISHED - 1);
        self.unfinished.push_front(message);
        None
    }
}
