//! `POST /v1/translate`.

use std::path::Path;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use imgtrans::Job;
use imgtrans::picture::{Format, Picture, PictureError};
use serde::Deserialize;

use super::answer::{Answer, Wanted};
use super::{Refusal, Server, languages};
use crate::rows::Row;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Options {
    to: String,
    from: Option<String>,
    format: Option<String>,
    #[serde(default)]
    erase_only: bool,
    /// For browsers, which cannot show every format that they can upload.
    #[serde(default)]
    original: bool,
}

pub async fn picture(
    State(server): State<Arc<Server>>,
    options: Result<Query<Options>, QueryRejection>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Refusal> {
    let (Query(options), wanted) = (options?, Wanted::by(&headers));
    let job = languages::job(&options.to, options.from.as_deref(), server.from)?;
    let job = Job { erase_only: options.erase_only, ..job };
    let format = options.format.as_deref().map(format).transpose()?;
    if options.original && wanted != Wanted::Both {
        return Err(Refusal::bad_request("original=true needs `Accept: multipart/form-data`"));
    }
    let (engine, max_pixels) = (server.engine.clone(), server.max_pixels);
    let work = move |upload: Vec<u8>| {
        let mut picture = decode(upload, max_pixels)?;
        engine.prepare(Some(&job))?;
        let original = options.original.then(|| picture.clone());
        let report = engine.translate_picture(&mut picture, &job)?;
        // The bodies have no names; `-` is what a command line calls a stream.
        let row = Row::new(Path::new("-"), Some(Path::new("-")), Some(&report));
        Answer::new(wanted, &row, &picture, original.as_ref(), format.unwrap_or(picture.format()))
    };
    let (upload, place) = server.queue.receive(body).await?;
    server.queue.in_turn(move || Ok(place.send(work(upload)?))).await
}

fn format(extension: &str) -> Result<Format, Refusal> {
    Format::from_path(Path::new(&format!("picture.{extension}"))).ok_or_else(|| {
        Refusal::bad_request(format_args!("format is one of {}", Format::ALL.map(Format::extension).join(", ")))
    })
}

/// An answer has room for one page, and the others must not go missing unnoticed.
pub fn decode(upload: Vec<u8>, max_pixels: u64) -> Result<Picture, Refusal> {
    let mut pages = Picture::pages_within(&upload, max_pixels)?;
    let first = pages.next().unwrap_or(Err(PictureError::NotAPicture))?;
    if pages.next().is_some() {
        let message = "this TIFF has several pages; send one at a time, or use the command line";
        return Err(Refusal::new(StatusCode::UNPROCESSABLE_ENTITY, message));
    }
    Ok(first)
}
