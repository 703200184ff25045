//! What can go wrong with a store.

use std::io;

/// The result of work on a store.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a store could not be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no store is there: its disk may not be mounted, or its files have not arrived")]
    Absent,
    #[error("it holds other files, such as {0:?}")]
    Occupied(String),
    #[error("it belongs to machines that this one is not paired with")]
    Foreign,
    #[error("{0}")]
    Address(&'static str),
    #[error("the server refused the keys ({0})")]
    Refused(String),
    #[error("there is no such bucket")]
    NoBucket,
    #[error("the server sends requests on to another, so the region or endpoint is wrong")]
    Redirected,
    #[error("the server does not answer")]
    Silent,
    /// The innermost cause, without the layers of request details around it.
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("this machine's record of its files failed")]
    Ledger(#[from] rusqlite::Error),
    #[error(transparent)]
    Vault(#[from] pan_vault::Error),
}

impl From<object_store::Error> for Error {
    fn from(error: object_store::Error) -> Self {
        let causes =
            std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        let code = cause.split_once("<Code>").and_then(|(_, rest)| rest.split_once("</Code>"));
        match code.map(|(code, _)| code) {
            Some("NoSuchBucket") => Self::NoBucket,
            Some(
                code @ ("AccessDenied"
                | "InvalidAccessKeyId"
                | "SignatureDoesNotMatch"
                | "ExpiredToken"
                | "InvalidToken"),
            ) => Self::Refused(code.into()),
            Some("PermanentRedirect" | "AuthorizationHeaderMalformed") => Self::Redirected,
            _ if cause.to_lowercase().contains("redirect") => Self::Redirected,
            _ => Self::Failed(cause.chars().filter(|it| !it.is_control()).take(300).collect()),
        }
    }
}
