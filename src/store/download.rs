//! HTTP downloads and hashes.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};

use super::{Failure, Need, Progress, Store};

const CONNECT_WITHIN: Duration = Duration::from_secs(4);
/// The longest silence of a server that is still taken to be alive.
const PATIENCE: Duration = Duration::from_secs(10);
/// How long optional downloads pass over what has failed.
const REST: Duration = Duration::from_secs(3600);
/// No file that imgtrans downloads or unpacks is larger.
const MOST_BYTES: u64 = 1 << 30;

/// A server of files, and its folder on a mirror.
pub struct Hub<'a> {
    pub name: &'a str,
    pub base: &'a str,
}

/// A note on disk that a download failed, so that the next runs need not wait for it to fail again.
pub struct Setback {
    note: PathBuf,
    source: String,
}

impl Setback {
    pub fn is_recent(&self) -> bool {
        let age = || fs::metadata(&self.note).ok()?.modified().ok()?.elapsed().ok();
        age().is_some_and(|age| age < REST) && fs::read_to_string(&self.note).is_ok_and(|source| source == self.source)
    }

    /// Without the note, the only loss is time.
    pub fn record(&self, has_failed: bool) {
        let _ = if has_failed { fs::write(&self.note, &self.source) } else { fs::remove_file(&self.note) };
    }
}

impl Store {
    /// Downloads `path` of the hub, or of its mirror, to the file `to`.
    pub(super) fn download(&self, hub: &Hub<'_>, path: &str, to: &Path, need: Need) -> Result<(), Failure> {
        self.may_download()?;
        let base = match &self.mirror {
            Some(mirror) => format!("{}/{}", mirror.trim_end_matches('/'), hub.name),
            None => hub.base.trim_end_matches('/').to_owned(),
        };
        let setback = self.setback(hub.name, &base);
        if need == Need::Optional && setback.is_recent() {
            return Err(format!("{base} did not answer within the last hour"));
        }
        let url = format!("{base}/{path}");
        let result = self.receive(&url, to);
        setback.record(!matches!(result, Ok(()) | Err(ureq::Error::StatusCode(404))));
        result.map_err(|error| format!("{url}: {error}"))
    }

    pub(super) fn setback(&self, name: &str, source: &str) -> Setback {
        Setback { note: self.home.join(format!(".imgtrans-failed-{name}")), source: source.to_owned() }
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
