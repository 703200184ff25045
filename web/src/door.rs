//! Who may come in, and what the browser may do with what it is given.

use std::io;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; \
    img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'";

const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

/// The secret that opens the API.
#[derive(Clone)]
pub struct Token(Arc<str>);

impl Token {
    /// Accepts only what travels unchanged in a fragment, a header and a subprotocol.
    pub fn new(text: String) -> io::Result<Self> {
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        if text.is_empty() || !text.bytes().all(plain) {
            return Err(io::Error::other(
                "the dashboard's token must be made of letters, digits, - and _",
            ));
        }
        Ok(Self(text.into()))
    }
}

/// Refuses a request that lacks the token.
pub async fn signed_in(State(token): State<Token>, request: Request, next: Next) -> Response {
    let offered = offered_token(request.headers()).unwrap_or_default();
    if bool::from(offered.as_bytes().ct_eq(token.0.as_bytes())) {
        return next.run(request).await;
    }
    let challenge = [(header::WWW_AUTHENTICATE, "Bearer")];
    (StatusCode::UNAUTHORIZED, challenge, "Not signed in. Run `pan` to open the dashboard.\n")
        .into_response()
}

/// Refuses a request meant for another host or made by another site, and hardens every response.
pub async fn same_origin(request: Request, next: Next) -> Response {
    let mut response = if is_same_origin(request.headers()) {
        next.run(request).await
    } else {
        (StatusCode::FORBIDDEN, "The dashboard answers only its own pages, at localhost.\n")
            .into_response()
    };
    let headers = response.headers_mut();
    for (name, value) in HEADERS {
        headers.insert(name, HeaderValue::from_static(value));
    }
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}

fn offered_token(headers: &HeaderMap) -> Option<&str> {
    let text = |name| headers.get(name)?.to_str().ok();
    // A browser can set no header on a WebSocket but its list of subprotocols.
    text(header::AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer ")).or_else(|| {
        text(header::SEC_WEBSOCKET_PROTOCOL)?
            .split(',')
            .find_map(|protocol| protocol.trim().strip_prefix("token."))
    })
}

fn is_same_origin(headers: &HeaderMap) -> bool {
    let Some(host) = headers.get(header::HOST).and_then(|host| host.to_str().ok()) else {
        return false;
    };
    let own = format!("http://{host}");
    is_loopback(host) && headers.get_all(header::ORIGIN).iter().all(|origin| origin == &own)
}

/// Any port will do, since `ssh -L` may forward from another.
fn is_loopback(host: &str) -> bool {
    let name = match host.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() => name,
        _ => host,
    };
    ["127.0.0.1", "localhost", "[::1]"].iter().any(|known| name.eq_ignore_ascii_case(known))
}
