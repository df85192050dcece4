//! Starts `imgtrans serve` and talks to it, always through loopback.

pub mod webdriver;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use imgtrans::image::{RgbImage, imageops};
use imgtrans::picture::{EncodeOptions, Format, Picture};
use serde_json::Value;
use ureq::Agent;
use ureq::http::{HeaderMap, Request};
use ureq::tls::{TlsConfig, TlsConfigBuilder};

use crate::common::{imgtrans, sample};

pub const JSON: (&str, &str) = ("Accept", "application/json");

/// Only there to turn a hang into a failure.
const LONGEST_WAIT: Duration = Duration::from_secs(180);

/// Ends its process when dropped.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Server {
    /// The first line of standard output.
    pub address: String,
    /// The scheme, host and port.
    pub origin: String,
    pub token: Option<String>,
    pub agent: Agent,
    _process: Process,
}

impl Server {
    pub fn start(flags: &[&str]) -> Self {
        Self::of(imgtrans().env_remove("IMGTRANS_TOKEN"), flags)
    }

    pub fn of(imgtrans: &mut Command, flags: &[&str]) -> Self {
        let command = imgtrans.args(["serve", "--port", "0"]).args(flags).stdout(Stdio::piped());
        let mut process = Process(command.spawn().unwrap());
        let mut lines = BufReader::new(process.0.stdout.take().unwrap()).lines();
        let address = lines.next().expect("the server did not start").unwrap();
        let (origin, fragment) = address.rsplit_once('/').unwrap();
        assert!(origin.contains("://127.0.0.1:"), "{address}");
        let (origin, token) = (origin.to_owned(), fragment.strip_prefix("#token=").map(str::to_owned));
        let agent = agent(TlsConfig::builder().disable_verification(true));
        Self { address, origin, token, agent, _process: process }
    }

    pub fn port(&self) -> u16 {
        self.origin.rsplit(':').next().unwrap().parse().unwrap()
    }

    /// `line` is a method and a path.
    pub fn ask(&self, line: &str, headers: &[(&str, &str)], body: &[u8]) -> Reply {
        let (method, path) = line.split_once(' ').unwrap();
        let request = Request::builder().method(method).uri(format!("{}{path}", self.origin));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let response = match method {
            "POST" => self.agent.run(request.body(body).unwrap()),
            _ => self.agent.run(request.body(()).unwrap()),
        };
        let (head, mut body) = response.unwrap().into_parts();
        Reply { status: head.status.as_u16(), headers: head.headers, body: body.read_to_vec().unwrap() }
    }

    /// Opens a connection, for requests that a client library would not make.
    pub fn begin(&self, text: &str) -> TcpStream {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port())).unwrap();
        stream.set_read_timeout(Some(LONGEST_WAIT)).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        stream
    }

    /// Starts an upload, and returns once the server has given it a place in its queue.
    pub fn begin_upload(&self, length: usize) -> TcpStream {
        let head = "POST /v1/translate?to=es HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue";
        let mut stream = self.begin(&format!("{head}\r\nContent-Length: {length}\r\n\r\n"));
        let mut interim = *b"HTTP/1.1 100 Continue\r\n\r\n";
        stream.read_exact(&mut interim).unwrap();
        assert!(interim.starts_with(b"HTTP/1.1 100"), "{}", interim.escape_ascii());
        stream
    }
}

#[expect(deprecated, reason = "ring is the provider that the package builds")]
pub fn agent(tls: TlsConfigBuilder) -> Agent {
    let tls = tls.unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = Agent::config_builder().proxy(None).http_status_as_error(false).timeout_global(Some(LONGEST_WAIT));
    config.max_idle_connections(0).tls_config(tls.build()).build().into()
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    #[track_caller]
    pub fn is(self, status: u16, media_type: &str) -> Self {
        assert_eq!(self.status, status, "{}", String::from_utf8_lossy(&self.body[..self.body.len().min(300)]));
        assert_eq!(self.headers["content-type"], media_type);
        self
    }

    #[track_caller]
    pub fn json(self, status: u16) -> Value {
        serde_json::from_slice(&self.is(status, "application/json").body).unwrap()
    }

    #[track_caller]
    pub fn refused(self, status: u16, saying: &str) {
        let json = self.json(status);
        assert!(json["error"].as_str().unwrap().contains(saying), "wanted {saying:?}: {json}");
    }
}

/// Asks until there is an answer.
#[track_caller]
pub fn eventually<T>(what: &str, mut ask: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(answer) = ask() {
            return answer;
        }
        assert!(started.elapsed() < LONGEST_WAIT, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

pub fn encode(pixels: RgbImage, format: Format) -> Vec<u8> {
    Picture::from(pixels).encode(format, &EncodeOptions::default()).unwrap()
}

/// The car park's sign as a JPEG frame of 960 x 720, from a camera that has moved `shift` (0..=64) pixels right.
pub fn frame(shift: u32) -> Vec<u8> {
    let scene = Picture::open(sample("car-park.jpg")).unwrap();
    encode(imageops::crop_imm(scene.rgb(), shift, 24, 960, 720).to_image(), Format::Jpeg)
}
