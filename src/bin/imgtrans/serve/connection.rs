//! Accepts connections, and bounds their number and how long a slow one can stay.

use std::convert::Infallible;
use std::io;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutWriter;
use tokio_rustls::TlsAcceptor;

/// Below the 256 open files that macOS allows by default. Further clients wait in the system's backlog.
const MOST_CONNECTIONS: usize = 200;
const MOST_HEADER_BYTES: usize = 64 << 10;
/// A connection takes new requests for this long, and then has as long again to finish its last.
const LIFE: Duration = Duration::from_secs(600);

pub async fn accept(
    listener: std::net::TcpListener,
    tls: Option<TlsAcceptor>,
    routes: Router,
    patience: Duration,
) -> anyhow::Result<Infallible> {
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;
    let room = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    loop {
        let place = room.clone().acquire_owned().await?;
        let Ok((socket, _)) = listener.accept().await else {
            // The client left, or the process is out of files until another connection ends.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let (tls, routes) = (tls.clone(), routes.clone());
        tokio::spawn(async move {
            // A broken connection is its client's affair.
            let _ = timeout(2 * LIFE, open(socket, tls, routes, patience)).await;
            drop(place);
        });
    }
}

async fn open(socket: TcpStream, tls: Option<TlsAcceptor>, routes: Router, patience: Duration) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let mut socket = TimeoutWriter::new(socket);
    socket.set_timeout(Some(patience));
    let socket = pin!(socket);
    match tls {
        Some(tls) => converse(timeout(patience, tls.accept(socket)).await??, routes, patience).await,
        None => converse(socket, routes, patience).await,
    }
}

async fn converse(
    mut stream: impl AsyncRead + AsyncWrite + Unpin,
    routes: Router,
    patience: Duration,
) -> io::Result<()> {
    let mut connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(patience)
        .max_buf_size(MOST_HEADER_BYTES)
        .serve_connection(TokioIo::new(&mut stream), TowerToHyperService::new(routes));
    let ending = match timeout(LIFE, &mut connection).await {
        Ok(ending) => ending,
        Err(_) => {
            Pin::new(&mut connection).graceful_shutdown();
            (&mut connection).await
        }
    };
    drop(connection);
    ending.map_err(io::Error::other)?;
    // Closing on an upload that is still arriving would reset the connection, and the client would never read why
    // it was refused (RFC 9112, section 9.6).
    timeout(patience, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await??;
    Ok(())
}
