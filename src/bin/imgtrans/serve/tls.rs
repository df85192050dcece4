//! The certificate for HTTPS: the user's, or one made for this run whose key never leaves memory.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use rcgen::{CertificateParams, DnType, ExtendedKeyUsagePurpose, KeyPair};
use rustls::ServerConfig;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};
use sha2::{Digest, Sha256};
use tokio_rustls::TlsAcceptor;

use crate::{Usage, terminal};

const DAY: Duration = Duration::from_secs(24 * 3600);

pub fn from_files(certificate: &Path, key: &Path) -> Result<TlsAcceptor, Usage> {
    let unusable = |path: &Path, what, error| match error {
        pem::Error::Io(error) => Usage(format!("{}: {error}", path.display())),
        _ => Usage(format!("{}: it holds no {what} in PEM form", path.display())),
    };
    let chain = CertificateDer::pem_file_iter(certificate)
        .and_then(Iterator::collect::<Result<Vec<_>, _>>)
        .and_then(|chain| if chain.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(chain) })
        .map_err(|error| unusable(certificate, "certificate", error))?;
    let key = PrivateKeyDer::from_pem_file(key).map_err(|error| unusable(key, "unencrypted private key", error))?;
    acceptor(chain, key).map_err(|error| Usage(format!("cannot use this certificate with this key: {error}")))
}

/// Prints the fingerprint, by which a user can tell this certificate from an impostor's.
pub fn self_signed(hosts: &[String]) -> Result<TlsAcceptor> {
    let mut params = CertificateParams::new([hosts, &["localhost".into()]].concat())?;
    params.distinguished_name.push(DnType::CommonName, "imgtrans");
    // Apple's systems want this purpose named, and a life of 825 days at most.
    params.extended_key_usages.push(ExtendedKeyUsagePurpose::ServerAuth);
    params.not_before = (SystemTime::now() - DAY).into();
    params.not_after = params.not_before + 365 * DAY;
    let key = KeyPair::generate()?;
    let certificate = params.self_signed(&key)?;
    let fingerprint: Vec<_> = Sha256::digest(certificate.der()).iter().map(|byte| format!("{byte:02X}")).collect();
    terminal::note(format_args!(
        "browsers will warn of the self-signed certificate, SHA-256 {}",
        fingerprint.join(":")
    ));
    Ok(acceptor(vec![certificate.into()], PrivatePkcs8KeyDer::from(key.serialize_der()).into())?)
}

#[expect(deprecated, reason = "ring builds with a C compiler alone")]
fn acceptor(chain: Vec<CertificateDer<'static>>, key: PrivateKeyDer<'static>) -> Result<TlsAcceptor, rustls::Error> {
    let config = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key)?;
    Ok(Arc::new(config).into())
}
