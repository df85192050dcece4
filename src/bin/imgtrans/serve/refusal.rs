//! Errors as the API gives them: `{"error": "..."}` with a fitting status.

use std::fmt::Display;

use axum::Json;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::http::StatusCode;
use axum::http::header::{CONNECTION, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::response::{IntoResponse, Response};
use imgtrans::Error;
use imgtrans::picture::PictureError;
use serde_json::json;

use crate::terminal;

#[derive(Clone)]
pub struct Refusal {
    status: StatusCode,
    message: String,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Display) -> Self {
        Self { status, message: message.to_string() }
    }

    pub fn bad_request(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// The cause is for the operator, who can do something about it.
    pub fn fault(cause: impl Display) -> Self {
        terminal::error(format_args!("{cause:#}"));
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "the server failed, and has printed why")
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let advice = match self.status {
            StatusCode::UNAUTHORIZED => Some([(WWW_AUTHENTICATE, "Bearer")]),
            StatusCode::SERVICE_UNAVAILABLE => Some([(RETRY_AFTER, "1")]),
            _ => None,
        };
        // The request's body may be unread, so no other request can follow it.
        (self.status, advice, [(CONNECTION, "close")], Json(json!({"error": self.message}))).into_response()
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match error {
            Error::Picture(error) => error.into(),
            Error::UnknownLanguage(_) => Self::bad_request(error),
            Error::NotInstalled { .. } | Error::Unsupported(_) | Error::MissingFont { .. } => {
                Self::new(StatusCode::UNPROCESSABLE_ENTITY, error)
            }
            _ => Self::fault(error),
        }
    }
}

impl From<PictureError> for Refusal {
    fn from(error: PictureError) -> Self {
        let status = match error {
            PictureError::Empty => StatusCode::BAD_REQUEST,
            PictureError::NotAPicture | PictureError::Unsupported(_) => StatusCode::UNSUPPORTED_MEDIA_TYPE,
            PictureError::TooLarge { .. } | PictureError::FileTooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            _ => StatusCode::UNPROCESSABLE_ENTITY,
        };
        Self::new(status, error)
    }
}

impl From<QueryRejection> for Refusal {
    fn from(rejection: QueryRejection) -> Self {
        let cause = std::error::Error::source(&rejection).map_or(rejection.body_text(), ToString::to_string);
        Self::bad_request(format_args!("in the query: {cause}"))
    }
}

impl From<PathRejection> for Refusal {
    fn from(rejection: PathRejection) -> Self {
        Self::bad_request(rejection.body_text())
    }
}
