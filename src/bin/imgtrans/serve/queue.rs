//! Bounds the pictures that the server holds, their size, and how many of them it works on at once.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use http_body_util::BodyExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

use super::Refusal;
use super::answer::Answer;

/// The engine spreads a picture over all cores; a second one fills the gaps that decoding and encoding leave.
const WORKERS: usize = 2;
/// An upload may fall behind this pace by the server's patience, and no more.
const LEAST_BYTES_A_SECOND: f64 = 16_000.0;

pub struct Queue {
    places: Arc<Semaphore>,
    workers: Arc<Semaphore>,
    most_bytes: usize,
    patience: Duration,
}

impl Queue {
    pub fn new(places: usize, most_bytes: usize, patience: Duration) -> Self {
        let [places, workers] = [places, WORKERS].map(|count| Arc::new(Semaphore::new(count)));
        Self { places, workers, most_bytes, patience }
    }

    /// Runs `work` on a thread of its own once a worker is free.
    pub async fn in_turn<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let worker = self.workers.clone().acquire_owned().await.map_err(Refusal::fault)?;
        // The thread owns the permit, since it goes on when its client leaves.
        tokio::task::spawn_blocking(move || (work(), worker).0).await.map_err(Refusal::fault)?
    }

    /// Takes a place, and reads a body that is small enough and keeps coming.
    pub async fn receive(&self, mut body: Body) -> Result<(Vec<u8>, Place), Refusal> {
        let busy = |_| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the server is busy; try again in a moment");
        let place = Place(self.places.clone().try_acquire_owned().map_err(busy)?);
        let (started, mut upload) = (Instant::now(), Vec::new());
        loop {
            if body.size_hint().lower().saturating_add(upload.len() as u64) > self.most_bytes as u64 {
                let message = format!("the upload is too large: the limit is {} MB", self.most_bytes / 1_000_000);
                return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message));
            }
            let earned = started + Duration::from_secs_f64(upload.len() as f64 / LEAST_BYTES_A_SECOND);
            match timeout_at(earned.min(Instant::now()) + self.patience, body.frame()).await {
                Ok(Some(Ok(frame))) => upload.extend_from_slice(&frame.into_data().unwrap_or_default()),
                Ok(Some(Err(_))) => return Err(Refusal::bad_request("the upload broke off")),
                Ok(None) => return Ok((upload, place)),
                Err(_) => return Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, "the upload is too slow")),
            }
        }
    }
}

/// One picture's share of the server's memory.
pub struct Place(OwnedSemaphorePermit);

impl Place {
    /// The response keeps the place until its last byte is sent, so that slow readers cannot pile up results.
    pub fn send(self, Answer { media_type, bytes }: Answer) -> Response {
        struct Held {
            bytes: Vec<u8>,
            _place: OwnedSemaphorePermit,
        }
        impl AsRef<[u8]> for Held {
            fn as_ref(&self) -> &[u8] {
                &self.bytes
            }
        }
        ([(CONTENT_TYPE, media_type)], Bytes::from_owner(Held { bytes, _place: self.0 })).into_response()
    }
}
