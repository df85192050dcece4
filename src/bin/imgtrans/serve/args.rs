//! The flags of `imgtrans serve`.

use std::path::PathBuf;

use clap::{Args, value_parser};
use rustls::pki_types::DnsName;

use crate::args::Translating;

#[derive(Args)]
#[command(after_help = "Environment:\n  IMGTRANS_TOKEN  A token to require, instead of a new one at each start")]
pub struct Serve {
    /// The address to listen on; any but loopback brings HTTPS and a token
    #[arg(long, default_value = "127.0.0.1")]
    pub host: String,
    /// The port to listen on; 0 takes a free one
    #[arg(long, default_value_t = 8765)]
    pub port: u16,
    #[command(flatten)]
    pub translating: Translating,
    /// Let requests fetch the language packs and recognisers that they need
    #[arg(long)]
    pub allow_downloads: bool,
    /// A host name that clients use for this server, which brings a token; may be repeated
    #[arg(long, value_parser = host_name)]
    pub name: Vec<String>,
    /// Speak HTTPS with this certificate chain (PEM) instead of a self-signed one
    #[arg(long, value_name = "FILE", requires = "key")]
    pub cert: Option<PathBuf>,
    /// The certificate's private key (PEM)
    #[arg(long, value_name = "FILE", requires = "cert")]
    pub key: Option<PathBuf>,
    /// The largest upload
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = value_parser!(u16).range(1..=2000))]
    #[arg(help_heading = "Limits")]
    pub max_megabytes: u16,
    /// The largest picture, once decoded
    #[arg(long, value_name = "N", default_value_t = 70, value_parser = value_parser!(u16).range(1..=250))]
    #[arg(help_heading = "Limits")]
    pub max_megapixels: u16,
    /// Pictures held at once, from upload to download; one more gets a 503
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = value_parser!(u8).range(1..=128))]
    #[arg(help_heading = "Limits")]
    pub queue: u8,
    /// Camera views at once; one more gets a 503
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u8).range(1..=32))]
    #[arg(help_heading = "Limits")]
    pub live_sessions: u8,
    /// How long a client may be silent before it is dropped
    #[arg(long, value_name = "SECONDS", default_value_t = 15, value_parser = value_parser!(u16).range(1..))]
    #[arg(help_heading = "Limits")]
    pub timeout: u16,
}

fn host_name(typed: &str) -> Result<String, &'static str> {
    DnsName::try_from(typed).map(|_| typed.to_ascii_lowercase()).map_err(|_| "give a bare name, such as laptop.local")
}
