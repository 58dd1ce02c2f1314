//! The relay's certificate: made here, or read from PEM files.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rcgen::{CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair, KeyUsagePurpose};
use ring::digest::{SHA256, digest};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};
use rustls::{ServerConfig, ServerConnection};

use crate::clock;
use crate::error::{Context, Error, Result};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// Apple's systems reject a server certificate that is valid for more than 825 days.
const VALID_DAYS: u32 = 820;

/// A self-signed certificate in DER, and its key in PKCS#8.
pub struct Identity {
    pub certificate: Vec<u8>,
    pub key: Vec<u8>,
}

#[derive(Clone)]
pub struct Tls {
    config: Arc<ServerConfig>,
    fingerprint: [u8; 32],
}

impl Identity {
    /// `hosts` are the names and IP addresses by which the relay will be reached.
    pub fn generate(hosts: &[String]) -> Result<Identity> {
        let action = format!("make a certificate for {}", hosts.join(", "));
        let names: Vec<String> = hosts.iter().map(|host| host.trim_matches(['[', ']']).to_owned()).collect();
        let mut params = CertificateParams::new(names).cannot(&action)?;
        params.distinguished_name = DistinguishedName::new();
        params.distinguished_name.push(DnType::CommonName, "ccn relay");
        params.is_ca = IsCa::ExplicitNoCa;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        // A day early, for a phone whose clock is behind.
        params.not_before = rcgen::date_time_ymd(1970, 1, 1) + Duration::from_secs(clock::unix_seconds()) - DAY;
        params.not_after = params.not_before + DAY * VALID_DAYS;

        let key = KeyPair::generate().cannot(&action)?;
        let certificate = params.self_signed(&key).cannot(&action)?;
        Ok(Identity { certificate: certificate.der().to_vec(), key: key.serialize_der() })
    }

    pub fn tls(&self) -> Result<Tls> {
        Tls::new(vec![self.certificate.clone().into()], PrivatePkcs8KeyDer::from(self.key.clone()).into())
            .cannot("use the relay's certificate")
    }
}

impl Tls {
    /// `cert` holds the server's certificate first, then any that lead to the authority's.
    pub fn from_pem_files(cert: &Path, key: &Path) -> Result<Tls> {
        let (cert_name, key_name) = (cert.display(), key.display());
        let chain: Vec<_> = CertificateDer::pem_file_iter(cert)
            .and_then(Iterator::collect)
            .cannot(format_args!("read the certificate in {cert_name}"))?;
        if chain.is_empty() {
            return Err(Error::new(format!("cannot read the certificate in {cert_name}: there is none"))
                .hint("the file must be PEM, with a BEGIN CERTIFICATE line"));
        }
        let key = PrivateKeyDer::from_pem_file(key)
            .cannot(format_args!("read the key in {key_name}"))
            .map_err(|error| error.hint("the file must be PEM, and the key must have no passphrase"))?;
        Tls::new(chain, key).cannot(format_args!("use the certificate in {cert_name} with the key in {key_name}"))
    }

    /// The SHA-256 of the server's own certificate, as browsers show it.
    pub fn fingerprint(&self) -> [u8; 32] {
        self.fingerprint
    }

    pub(super) fn session(&self) -> std::io::Result<ServerConnection> {
        ServerConnection::new(Arc::clone(&self.config)).map_err(std::io::Error::other)
    }

    fn new(chain: Vec<CertificateDer<'static>>, key: PrivateKeyDer<'static>) -> Result<Tls, rustls::Error> {
        let mut fingerprint = [0; 32];
        let leaf = chain.first().ok_or(rustls::Error::NoCertificatesPresented)?;
        fingerprint.copy_from_slice(digest(&SHA256, leaf).as_ref());
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but the alternative is far larger")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, key)?;
        Ok(Tls { config: Arc::new(config), fingerprint })
    }
}
