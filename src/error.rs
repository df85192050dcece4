use std::io;
use std::path::{Path, PathBuf};

use crate::picture::PictureError;

/// Why a call failed. Each message is one line that can be shown to a user as it is.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages name the fields")]
pub enum Error {
    /// A picture could not be decoded or encoded.
    #[error(transparent)]
    Picture(#[from] PictureError),
    /// A file or folder could not be read or written.
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    /// A name or code that is not in [`Language::all`](crate::Language::all).
    #[error("unknown language {0:?}; `imgtrans languages` lists the known ones")]
    UnknownLanguage(String),
    /// Something is not in the store and could not be fetched.
    #[error("{what} is not installed and could not be fetched ({cause}); {remedy}")]
    NotInstalled { what: String, cause: String, remedy: String },
    /// The ONNX Runtime library is missing, too old or not a library.
    #[error("cannot load ONNX Runtime from {}: {cause}", path.display())]
    Runtime { path: PathBuf, cause: String },
    /// CUDA was asked for and does not work here.
    #[error("cannot use CUDA: {0}")]
    Cuda(String),
    /// ONNX Runtime refused to load or run a network.
    #[error("ONNX Runtime failed: {0}")]
    Inference(String),
    /// A model file is damaged, or of a kind that imgtrans cannot run.
    #[error("unusable model: {0}")]
    Model(String),
    /// The chosen translator does not have this language or pair.
    #[error("{0}")]
    Unsupported(String),
    /// No installed font has the letters of the target language.
    #[error("no installed font can write {language}; install {font}")]
    MissingFont { language: &'static str, font: &'static str },
    /// A glossary that cannot be understood.
    #[error("glossary: {0}")]
    Glossary(String),
}

/// The result of the library's fallible calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// For `map_err`: names the path that an I/O error is about.
pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Error + '_ {
    move |cause| Error::File { path: path.to_owned(), cause }
}
