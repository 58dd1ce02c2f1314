//! The token that tells a push service who is sending (RFC 8292).

use miniserde::{Deserialize, Serialize, json};

use super::Subscription;
use crate::config::url;
use crate::encoding::base64;
use crate::home::{Home, Stored};
use crate::{clock, files};

const LIFE_SECONDS: u64 = 12 * 3600;

/// Apple asks for at most one new token an hour, and each hook is a new process.
#[derive(Serialize, Deserialize, Default)]
struct Cached {
    token: String,
    made_at: u64,
}

#[derive(Serialize)]
struct Claims<'a> {
    aud: &'a str,
    exp: u64,
    /// Apple wants a real address here, and the app's is the one that ccn has.
    sub: &'a str,
}

pub fn authorization(home: &Home, to: &Subscription) -> Option<String> {
    let (signer, key, audience) = (to.signer()?, base64(&*to.vapid_public), url::origin(&to.endpoint));
    let path = home.path(Stored::Scratch).join(format!("vapid-{}.json", files::name_for(&format!("{key}{audience}"))));
    files::revise(&path, |cached: &mut Cached| {
        let now = clock::unix_seconds();
        if now.checked_sub(cached.made_at).is_none_or(|age| age > LIFE_SECONDS / 2) {
            let claims = Claims { aud: audience, exp: now + LIFE_SECONDS, sub: &to.app };
            let signed = format!("{}.{}", base64(r#"{"typ":"JWT","alg":"ES256"}"#), base64(json::to_string(&claims)));
            *cached =
                Cached { token: format!("{signed}.{}", base64(signer.signature(signed.as_bytes()))), made_at: now };
        }
        Some(format!("vapid t={}, k={key}", cached.token))
    })
}
