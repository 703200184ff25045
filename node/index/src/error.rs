//! What can go wrong in the index.

use rusqlite::ErrorCode;

/// The result of an index operation.
pub type Result<T> = std::result::Result<T, Error>;

/// Why an index operation failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the index's database failed")]
    Database(#[from] rusqlite::Error),
    #[error(transparent)]
    Vault(#[from] pan_vault::Error),
    #[error(transparent)]
    Read(#[from] std::io::Error),
    #[error(transparent)]
    Record(#[from] pan_model::RecordError),
    #[error(transparent)]
    Catalog(#[from] pan_model::CatalogError),
}

impl Error {
    /// Whether the index's own file is at fault, so that rebuilding it will help.
    pub fn is_damage(&self) -> bool {
        let Self::Database(error) = self else { return false };
        matches!(
            error.sqlite_error_code(),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
        )
    }
}
