//! `imgtrans serve`: a web page and an HTTP API.
//!
//! A request passes `connection` (TLS, patience), `access` (host, origin, token) and `queue` (room, size) on its way
//! to `translate` or `live`, and leaves as an `answer` or a `refusal`.

mod access;
mod answer;
mod args;
mod connection;
mod languages;
mod live;
mod page;
mod queue;
mod refusal;
mod tls;
mod translate;

use std::io::Write;
use std::net::{IpAddr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use access::Access;
use anyhow::{Context, Result};
pub use args::Serve;
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use imgtrans::{Engine, Language, Settings, Workload};
use queue::Queue;
use refusal::Refusal;

use crate::{Finished, setup, terminal};

/// What every handler shares.
struct Server {
    engine: Arc<Engine>,
    /// The source language of a request that names none.
    from: Option<Language>,
    max_pixels: u64,
    queue: Queue,
    sessions: live::Sessions,
}

pub fn run(args: &Serve) -> Finished {
    let mut settings = setup::for_translating(&args.translating, None, Workload::Stream)?;
    let listener = TcpListener::bind((args.host.as_str(), args.port))
        .with_context(|| format!("cannot listen on {} port {}", args.host, args.port))?;
    let address = listener.local_addr()?;
    let access = Access::new(args, address.ip())?;
    let hosts = hosts(args, address.ip())?;
    let tls = match args.cert.as_deref().zip(args.key.as_deref()) {
        Some((certificate, key)) => Some(tls::from_files(certificate, key)?),
        None if access.is_https => Some(tls::self_signed(&hosts)?),
        None => None,
    };
    if !args.allow_downloads {
        forbid_downloads(&mut settings)?;
    }
    let from = args.translating.reading.from();
    let languages = languages::list(&settings, from);
    let engine = Arc::new(setup::start(settings)?);
    engine.prepare(None)?;

    let patience = Duration::from_secs(args.timeout.into());
    let server = Arc::new(Server {
        engine,
        from,
        max_pixels: u64::from(args.max_megapixels) * 1_000_000,
        queue: Queue::new(args.queue.into(), usize::from(args.max_megabytes) * 1_000_000, patience),
        sessions: live::Sessions::new(args.live_sessions.into(), patience),
    });
    announce(&hosts, address.port(), &access);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    match runtime.block_on(connection::accept(listener, tls, routes(server, access, languages), patience))? {}
}

/// Fetches what every request needs, and then lets nothing else be fetched.
fn forbid_downloads(settings: &mut Settings) -> Result<()> {
    if !settings.store.offline {
        Engine::new(settings.clone())?.prepare(None)?;
        settings.store.offline = true;
    }
    Ok(())
}

fn routes(server: Arc<Server>, access: Access, languages: serde_json::Value) -> Router {
    let access = Arc::new(access);
    Router::new()
        .route("/v1/languages", get(Json(languages)))
        .route("/v1/translate", post(translate::picture))
        .route("/v1/live", post(live::open))
        .route("/v1/live/{id}", post(live::frame).delete(live::close))
        .route_layer(middleware::from_fn_with_state(access.clone(), access::check_token))
        .merge(page::routes())
        .fallback(Refusal::new(StatusCode::NOT_FOUND, "nothing is at this address"))
        .method_not_allowed_fallback(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "this address takes another method"))
        .layer(middleware::from_fn_with_state(access, access::check_site))
        .layer(middleware::map_response(page::confine))
        .with_state(server)
}

/// The names and addresses that lead to a server which listens on `bound`.
fn hosts(args: &Serve, bound: IpAddr) -> Result<Vec<String>> {
    let mut addresses = vec![bound];
    if bound.is_unspecified() {
        let interfaces = if_addrs::get_if_addrs().context("cannot list this machine's addresses")?;
        addresses = interfaces.iter().map(|each| each.ip()).filter(|ip| ip.is_ipv4() == bound.is_ipv4()).collect();
        addresses.sort_by_key(|ip| !ip.is_loopback());
    }
    let named = args.host.parse::<IpAddr>().is_err().then_some(&args.host);
    Ok(addresses.iter().map(IpAddr::to_string).chain(named.into_iter().chain(&args.name).cloned()).collect())
}

/// Prints the addresses to open, one a line.
fn announce(hosts: &[String], port: u16, access: &Access) {
    let scheme = if access.is_https { "https" } else { "http" };
    // A browser sends no fragment, so the token stays out of requests' addresses and of any log of them.
    let token = access.token.as_ref().map(|token| format!("#token={token}")).unwrap_or_default();
    terminal::note("ready; open an address below in a browser, and stop with Ctrl-C");
    for host in hosts {
        let place = host.parse().map_or_else(|_| format!("{host}:{port}"), |ip| SocketAddr::new(ip, port).to_string());
        // A reader that took the first line and left is no reason to stop serving.
        let _ = writeln!(std::io::stdout(), "{scheme}://{place}/{token}");
    }
}

/// 128 bits that cannot be guessed, in hexadecimal.
fn secret() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).context("the system gave no random numbers")?;
    Ok(format!("{:032x}", u128::from_ne_bytes(bytes)))
}
