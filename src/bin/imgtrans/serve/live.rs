//! `/v1/live`: a camera's frames, one a request, through the tracker. Each session has a thread.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use axum::Json;
use axum::body::Body;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use imgtrans::Job;
use imgtrans::live::Session;
use imgtrans::picture::{Format, Picture};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::{Semaphore, oneshot};
use tokio::task::JoinHandle;

use super::answer::{Answer, Wanted};
use super::queue::Place;
use super::{Refusal, Server, languages, secret, translate};

/// Room for 4K. The tracker keeps several copies of a frame.
const MOST_FRAME_PIXELS: u64 = 9_000_000;

pub struct Sessions {
    places: Arc<Semaphore>,
    open: Mutex<HashMap<String, Handle>>,
    patience: Duration,
}

struct Handle {
    frames: mpsc::Sender<Frame>,
    thread: JoinHandle<()>,
}

struct Frame {
    upload: Vec<u8>,
    place: Place,
    wanted: Wanted,
    reply: oneshot::Sender<Result<Response, Refusal>>,
}

impl Sessions {
    pub fn new(places: usize, patience: Duration) -> Self {
        Self { places: Arc::new(Semaphore::new(places)), open: Mutex::default(), patience }
    }

    /// Those that have not ended by themselves.
    fn open(&self) -> MutexGuard<'_, HashMap<String, Handle>> {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|_, handle| !handle.thread.is_finished());
        open
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Options {
    to: String,
    from: Option<String>,
}

pub async fn open(
    State(server): State<Arc<Server>>,
    options: Result<Query<Options>, QueryRejection>,
) -> Result<impl IntoResponse, Refusal> {
    let Query(options) = options?;
    let job = languages::job(&options.to, options.from.as_deref(), server.from)?;
    let full =
        |_| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the server has all the live views that it can follow");
    let place = server.sessions.places.clone().try_acquire_owned().map_err(full)?;
    let engine = server.engine.clone();
    server.queue.in_turn(move || Ok(engine.prepare(Some(&job))?)).await?;

    let id = secret().map_err(Refusal::fault)?;
    let (frames, arriving) = mpsc::channel();
    let shared = server.clone();
    let thread = tokio::task::spawn_blocking(move || {
        follow(&shared, job, arriving);
        drop(place);
    });
    server.sessions.open().insert(id.clone(), Handle { frames, thread });
    Ok((StatusCode::CREATED, Json(json!({"id": id}))))
}

pub async fn frame(
    State(server): State<Arc<Server>>,
    id: Result<Path<String>, PathRejection>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Refusal> {
    let frames = server.sessions.open().get(&id?.0).ok_or_else(ended)?.frames.clone();
    let (upload, place) = server.queue.receive(body).await?;
    let (reply, answer) = oneshot::channel();
    frames.send(Frame { upload, place, wanted: Wanted::by(&headers), reply }).map_err(|_| ended())?;
    answer.await.map_err(|_| ended())?
}

/// Answers once the session's place is free, so that the client can open another at once.
pub async fn close(
    State(server): State<Arc<Server>>,
    id: Result<Path<String>, PathRejection>,
) -> Result<StatusCode, Refusal> {
    let Handle { frames, thread } = server.sessions.open().remove(&id?.0).ok_or_else(ended)?;
    drop(frames);
    thread.await.map_err(Refusal::fault)?;
    Ok(StatusCode::NO_CONTENT)
}

fn ended() -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, "there is no such live session; it may have ended for being idle")
}

/// Answers frames until the session is closed or idle.
fn follow(server: &Server, job: Job, frames: mpsc::Receiver<Frame>) {
    let mut session = Session::new(server.engine.clone(), job);
    let max_pixels = server.max_pixels.min(MOST_FRAME_PIXELS);
    for (index, frame) in std::iter::from_fn(|| frames.recv_timeout(server.sessions.patience).ok()).enumerate() {
        let Frame { upload, place, wanted, reply } = frame;
        let paint = || {
            let started = Instant::now();
            let mut pixels = translate::decode(upload, max_pixels)?.rgb().clone();
            let blocks = session.process(&mut pixels)?;
            let row = json!({
                "input": "-",
                "output": "-",
                "frame": index,
                "width": pixels.width(),
                "height": pixels.height(),
                "device": server.engine.device(),
                "blocks": blocks,
                "reading": session.is_reading(),
                "ms": {"total": (started.elapsed().as_secs_f64() * 1e4).round() / 10.0},
            });
            Answer::new(wanted, &row, &Picture::from(pixels), None, Format::Jpeg)
        };
        // The client may have left.
        let _ = reply.send(paint().map(|answer| place.send(answer)));
    }
}
