//! The keys of a pairing: agreeing on them, deriving from them, and signing.

use miniserde::{Deserialize, Serialize};
use ring::agreement::{self, ECDH_P256, EphemeralPrivateKey};
use ring::hkdf::{self, HKDF_SHA256};
use ring::rand::SystemRandom;
use ring::signature::{self, ECDSA_P256_SHA256_FIXED, ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair};

use crate::encoding::{Bytes, hex};

const SIGNED_PREFIX: &[u8] = b"ccn v1 signed\n";
const SIGNATURE_BYTES: usize = 64;
const NO_ENTROPY: &str = "the system gives random numbers";

pub fn hkdf<const N: usize>(secret: &[u8], salt: &[u8], info: &[&[u8]]) -> [u8; N] {
    struct Length(usize);
    impl hkdf::KeyType for Length {
        fn len(&self) -> usize {
            self.0
        }
    }
    let (key, mut output) = (hkdf::Salt::new(HKDF_SHA256, salt).extract(secret), [0; N]);
    key.expand(info, Length(N)).and_then(|okm| okm.fill(&mut output)).expect("N is within HKDF's limit");
    output
}

pub fn derive<const N: usize>(secret: &[u8], salt: &[u8], label: &str) -> [u8; N] {
    hkdf(secret, salt, &[b"ccn v1 ", label.as_bytes()])
}

pub fn topic(secret: &[u8], salt: &[u8], label: &str) -> String {
    format!("ccn-{}", hex(&derive::<16>(secret, salt, label)))
}

/// What both ends of a pairing, or of a meeting, hold.
#[derive(Serialize, Deserialize, Clone)]
pub struct Channel {
    pub id: String,
    pub down_key: Bytes,
    pub up_key: Bytes,
    pub down_topic: String,
    pub up_topic: String,
    pub control_topic: String,
}

impl Channel {
    pub fn derive(secret: &[u8], salt: &[u8]) -> Self {
        Self {
            id: hex(&derive::<8>(secret, salt, "pair id")),
            down_key: Bytes(derive::<32>(secret, salt, "down key").into()),
            up_key: Bytes(derive::<32>(secret, salt, "up key").into()),
            down_topic: topic(secret, salt, "down topic"),
            up_topic: topic(secret, salt, "up topic"),
            control_topic: topic(secret, salt, "control topic"),
        }
    }

    /// The channel that a pairing's exchange leads to, and its check digits.
    pub fn agreed(shared: &[u8], meeting_secret: &[u8], hello: &[u8], offer: &[u8]) -> (Self, String) {
        let (secret, salt) =
            ([shared, meeting_secret].concat(), [Bytes::sha256(hello).0, Bytes::sha256(offer).0].concat());
        let check = u32::from_be_bytes(derive(&secret, &salt, "check")) % 1_000_000;
        (Self::derive(&secret, &salt), format!("{check:06}"))
    }
}

/// One side of an ECDH exchange.
pub struct Exchange {
    private: EphemeralPrivateKey,
    pub public: Bytes,
}

impl Exchange {
    pub fn begin() -> Self {
        let private = EphemeralPrivateKey::generate(&ECDH_P256, &SystemRandom::new()).expect(NO_ENTROPY);
        Self { public: private.compute_public_key().expect("a new key is valid").as_ref().into(), private }
    }

    /// `None` if `theirs` is not a point on the curve.
    pub fn finish(self, theirs: &[u8]) -> Option<Vec<u8>> {
        agreement::agree_ephemeral(self.private, &agreement::UnparsedPublicKey::new(&ECDH_P256, theirs), <[u8]>::to_vec)
            .ok()
    }
}

pub struct Signer(EcdsaKeyPair);

impl Signer {
    /// A new key, as PKCS#8.
    pub fn generate() -> Bytes {
        let document = EcdsaKeyPair::generate_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, &SystemRandom::new());
        document.expect(NO_ENTROPY).as_ref().into()
    }

    pub fn from_pkcs8(document: &[u8]) -> Option<Self> {
        EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, document, &SystemRandom::new()).ok().map(Self)
    }

    pub fn from_parts(scalar: &[u8], point: &[u8]) -> Option<Self> {
        let algorithm = &ECDSA_P256_SHA256_FIXED_SIGNING;
        EcdsaKeyPair::from_private_key_and_public_key(algorithm, scalar, point, &SystemRandom::new()).ok().map(Self)
    }

    pub fn public(&self) -> Bytes {
        self.0.public_key().as_ref().into()
    }

    pub fn signature(&self, message: &[u8]) -> Vec<u8> {
        self.0.sign(&SystemRandom::new(), message).expect(NO_ENTROPY).as_ref().to_vec()
    }

    /// A payload as a phone sends it.
    pub fn signed(&self, json: &str) -> Vec<u8> {
        [&self.signature(&[SIGNED_PREFIX, json.as_bytes()].concat()), json.as_bytes()].concat()
    }
}

/// The JSON of a payload, if the holder of `public_key` signed it.
pub fn verified<'a>(public_key: &[u8], payload: &'a [u8]) -> Option<&'a str> {
    let (signature, json) = payload.split_at_checked(SIGNATURE_BYTES)?;
    let key = signature::UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, public_key);
    key.verify(&[SIGNED_PREFIX, json].concat(), signature).ok()?;
    str::from_utf8(json).ok()
}
