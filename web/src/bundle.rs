//! The built dashboard, served from the binary.

use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use rust_embed::Embed;

#[derive(Embed)]
#[folder = "$OUT_DIR/ui/dist"]
struct Bundle;

/// An asset, or for any other path the page, which does its own routing.
pub async fn file(uri: Uri) -> Response {
    let (name, caching) = match uri.path().trim_start_matches('/') {
        // An asset's name holds the hash of its content.
        asset if asset.starts_with("assets/") => (asset, "max-age=31536000, immutable"),
        _ => ("index.html", "no-cache"),
    };
    let Some(file) = Bundle::get(name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let headers =
        [(header::CONTENT_TYPE, file.metadata.mimetype()), (header::CACHE_CONTROL, caching)];
    (headers, file.data).into_response()
}
