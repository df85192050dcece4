//! The three forms of a result: the picture, its row of JSON, or both.

use axum::http::HeaderMap;
use axum::http::header::ACCEPT;
use imgtrans::picture::{EncodeOptions, Format, Picture};
use serde::Serialize;

use super::{Refusal, secret};

/// What the `Accept` header asks for.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Picture,
    Row,
    Both,
}

impl Wanted {
    /// The known type of the highest weight, and the first of those; the picture if there is none.
    pub fn by(headers: &HeaderMap) -> Self {
        let ranges = headers.get_all(ACCEPT).iter().filter_map(|value| value.to_str().ok()).flat_map(|v| v.split(','));
        let offers = ranges.filter_map(|range| {
            let range = range.to_ascii_lowercase();
            let mut fields = range.split(';').map(str::trim);
            let (wanted, is_named) = match fields.next()? {
                "application/json" => (Self::Row, true),
                "multipart/form-data" => (Self::Both, true),
                "*/*" => (Self::Picture, false),
                other => (other.starts_with("image/").then_some(Self::Picture)?, true),
            };
            let weight = fields.find_map(|field| field.strip_prefix("q=")?.parse().ok()).unwrap_or(1f32);
            (weight > 0.0).then_some((wanted, (weight, is_named)))
        });
        offers.reduce(|best, next| if next.1 > best.1 { next } else { best }).map_or(Self::Picture, |best| best.0)
    }
}

pub struct Answer {
    pub media_type: String,
    pub bytes: Vec<u8>,
}

impl Answer {
    /// `original` is only sent with both.
    pub fn new(
        wanted: Wanted,
        row: &impl Serialize,
        picture: &Picture,
        original: Option<&Picture>,
        format: Format,
    ) -> Result<Self, Refusal> {
        match wanted {
            Wanted::Picture => Self::picture(picture, format),
            Wanted::Row => Self::row(row),
            Wanted::Both => {
                let mut parts = vec![("row", Self::row(row)?), ("picture", Self::picture(picture, format)?)];
                if let Some(original) = original {
                    parts.push(("original", Self::picture(original, format)?));
                }
                Self::form(&parts)
            }
        }
    }

    fn picture(picture: &Picture, format: Format) -> Result<Self, Refusal> {
        Ok(Self { media_type: format.media_type().into(), bytes: picture.encode(format, &EncodeOptions::default())? })
    }

    fn row(row: &impl Serialize) -> Result<Self, Refusal> {
        Ok(Self { media_type: "application/json".into(), bytes: serde_json::to_vec(row).map_err(Refusal::fault)? })
    }

    /// RFC 7578, which browsers parse with `Response.formData()`. A file name makes them keep a part's bytes.
    fn form(parts: &[(&str, Self)]) -> Result<Self, Refusal> {
        let (boundary, mut form) = (secret().map_err(Refusal::fault)?, Vec::new());
        for (name, Self { media_type, bytes }) in parts {
            let head = format!(
                "--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"; filename=\"{name}\"\r\n\
                 Content-Type: {media_type}\r\n\r\n"
            );
            [head.as_bytes(), bytes, b"\r\n"].iter().for_each(|piece| form.extend_from_slice(piece));
        }
        form.extend_from_slice(format!("--{boundary}--\r\n").as_bytes());
        Ok(Self { media_type: format!("multipart/form-data; boundary={boundary}"), bytes: form })
    }
}
