//! Message encryption for Web Push (RFC 8291).

use ring::aead::{AES_128_GCM, Aad, LessSafeKey, Nonce, UnboundKey};

use super::Subscription;
use crate::phone::keys::{Exchange, hkdf};
use crate::random;

const RECORD_SIZE: u32 = 4096;
const LAST_RECORD: u8 = 2;

/// `None` if the subscription's key is not a point on the curve.
pub fn for_subscription(to: &Subscription, plaintext: &[u8]) -> Option<Vec<u8>> {
    let exchange = Exchange::begin();
    let ours = exchange.public.clone();
    let keys = Keys { shared: &exchange.finish(&to.p256dh)?, auth: &to.auth, theirs: &to.p256dh, ours: &ours };
    encrypt(&keys, &random::bytes::<16>(), plaintext)
}

struct Keys<'a> {
    shared: &'a [u8],
    auth: &'a [u8],
    theirs: &'a [u8],
    ours: &'a [u8],
}

fn encrypt(keys: &Keys, salt: &[u8], plaintext: &[u8]) -> Option<Vec<u8>> {
    let material = hkdf::<32>(keys.shared, keys.auth, &[b"WebPush: info\0", keys.theirs, keys.ours]);
    let key = UnboundKey::new(&AES_128_GCM, &hkdf::<16>(&material, salt, &[b"Content-Encoding: aes128gcm\0"])).ok()?;
    let nonce = Nonce::assume_unique_for_key(hkdf(&material, salt, &[b"Content-Encoding: nonce\0"]));
    let mut record = [plaintext, &[LAST_RECORD]].concat();
    LessSafeKey::new(key).seal_in_place_append_tag(nonce, Aad::empty(), &mut record).ok()?;
    Some([salt, &RECORD_SIZE.to_be_bytes(), &[keys.ours.len() as u8], keys.ours, &record].concat())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::encoding::{base64, from_base64};

    #[test]
    fn matches_the_example_in_rfc_8291() {
        let [shared, auth, theirs, ours, salt] = [
            "kyrL1jIIOHEzg3sM2ZWRHDRB62YACZhhSlknJ672kSs",
            "BTBZMqHH6r4Tts7J_aSIgg",
            "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4",
            "BP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3vCYLocInmYWAmS6TlzAC8wEqKK6PBru3jl7A8",
            "DGv6ra1nlYgDCS1FRnbzlw",
        ]
        .map(|text| from_base64(text).unwrap());
        let keys = Keys { shared: &shared, auth: &auth, theirs: &theirs, ours: &ours };
        assert_eq!(
            base64(encrypt(&keys, &salt, b"When I grow up, I want to be a watermelon").unwrap()),
            "DGv6ra1nlYgDCS1FRnbzlwAAEABBBP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3vCYLocInmYWAmS6TlzAC8wEqKK6PBru\
             3jl7A_yl95bQpu6cVPTpK4Mqgkf1CXztLVBSt2Ks3oZwbuwXPXLWyouBWLVWGNWQexSgSxsj_Qulcy4a-fN"
        );
    }
}
