//! HTTP downloads and hashes.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};

use super::{Failure, Need, Progress, Store};

const CONNECT_WITHIN: Duration = Duration::from_secs(4);
/// The longest silence of a server that is still taken to be alive.
const PATIENCE: Duration = Duration::from_secs(10);
/// How long optional downloads pass over a hub that did not answer.
const HUB_REST: Duration = Duration::from_secs(3600);
/// No file that imgtrans downloads or unpacks is larger.
const MOST_BYTES: u64 = 1 << 30;

/// A server of files, and its folder on a mirror.
pub struct Hub<'a> {
    pub name: &'a str,
    pub base: &'a str,
}

impl Store {
    /// Downloads `path` of the hub, or of its mirror, to the file `to`.
    pub(super) fn download(&self, hub: &Hub<'_>, path: &str, to: &Path, need: Need) -> Result<(), Failure> {
        self.may_download()?;
        let base = match &self.mirror {
            Some(mirror) => format!("{}/{}", mirror.trim_end_matches('/'), hub.name),
            None => hub.base.trim_end_matches('/').to_owned(),
        };
        let note = self.home.join(format!(".imgtrans-unreachable-{}", hub.name));
        let noted_lately = || fs::metadata(&note).ok()?.modified().ok()?.elapsed().ok().filter(|age| *age < HUB_REST);
        if need == Need::Optional && noted_lately().is_some() && fs::read_to_string(&note).is_ok_and(|url| url == base)
        {
            return Err(format!("{base} did not answer within the last hour"));
        }
        let url = format!("{base}/{path}");
        let result = self.receive(&url, to);
        let _ = match result {
            Ok(()) | Err(ureq::Error::StatusCode(404)) => fs::remove_file(&note),
            Err(_) => fs::write(&note, &base),
        };
        result.map_err(|error| format!("{url}: {error}"))
    }

    #[expect(deprecated, reason = "ring builds with a C compiler alone, and public files need no post-quantum secrecy")]
    fn receive(&self, url: &str, to: &Path) -> Result<(), ureq::Error> {
        let name = url.rsplit('/').next().unwrap_or(url);
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let agent = ureq::Agent::config_builder()
            .user_agent(concat!("imgtrans/", env!("CARGO_PKG_VERSION")))
            .timeout_resolve(Some(CONNECT_WITHIN))
            .timeout_connect(Some(CONNECT_WITHIN))
            .tls_config(tls.build())
            .build()
            .new_agent();
        // ureq can limit the time of a whole body but not a pause in it, so a thread reads and this one keeps time.
        let (sender, chunks) = mpsc::sync_channel(16);
        let request = agent.get(url);
        std::thread::spawn(move || {
            let stream = || {
                let body = request.call()?.into_body();
                let total = body.content_length();
                let (mut reader, mut buffer) = (body.into_with_config().limit(MOST_BYTES).reader(), [0; 1 << 16]);
                loop {
                    let count = reader.read(&mut buffer)?;
                    if sender.send(Ok((buffer[..count].to_vec(), total))).is_err() || count == 0 {
                        return Ok(());
                    }
                }
            };
            stream().or_else(|error: ureq::Error| sender.send(Err(error)))
        });
        let (mut file, mut done) = (File::create(to)?, 0);
        loop {
            let stalled = |_| io::Error::new(io::ErrorKind::TimedOut, "the server stopped answering");
            let (chunk, total): (Vec<u8>, _) = chunks.recv_timeout(PATIENCE).map_err(stalled)??;
            if chunk.is_empty() {
                return Ok(file.sync_all()?);
            }
            file.write_all(&chunk)?;
            done += chunk.len() as u64;
            (self.progress)(Progress::Fetching { name, done, total });
        }
    }
}

/// Writes what `reader` yields to a new file, through to the disk.
pub fn save(reader: impl Read, to: &Path) -> io::Result<()> {
    let mut file = File::create(to)?;
    if io::copy(&mut reader.take(MOST_BYTES), &mut file)? == MOST_BYTES {
        return Err(io::Error::other("larger than 1 GiB"));
    }
    file.sync_all()
}

pub fn check_hash(path: &Path, expected: &str) -> Result<(), Failure> {
    let mut hasher = Sha256::new();
    File::open(path).and_then(|mut file| io::copy(&mut file, &mut hasher)).map_err(|error| error.to_string())?;
    let found = format!("{:x}", hasher.finalize());
    if found.eq_ignore_ascii_case(expected) {
        return Ok(());
    }
    Err(format!("the download is corrupt: its SHA-256 is {found}, not {expected}"))
}
