//! Who may come in, and what the browser may do with what it is given.

use std::io;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

use crate::proxy::{Host, ProxyHost, without_port};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; \
    img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'";

const ELSEWHERE: &str = "The dashboard answers only its own pages, at localhost or at the host \
    given to `pan remote proxy`.\n";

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
pub async fn same_origin(State(proxy): State<ProxyHost>, request: Request, next: Next) -> Response {
    let proxy = proxy.get();
    let mut response = if is_same_origin(request.headers(), proxy.as_ref()) {
        next.run(request).await
    } else {
        (StatusCode::FORBIDDEN, ELSEWHERE).into_response()
    };
    let headers = response.headers_mut();
    for (name, value) in HEADERS {
        headers.insert(name, HeaderValue::from_static(value));
    }
    // Some phones' browsers do not count a WebSocket as 'self'.
    let widened =
        proxy.map(|host| POLICY.replace("connect-src", &format!("connect-src wss://{host}")));
    if let Some(policy) = widened.and_then(|policy| HeaderValue::try_from(policy).ok()) {
        headers.insert(header::CONTENT_SECURITY_POLICY, policy);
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

/// A proxy may pass on its own host, or put the loopback address in its place.
fn is_same_origin(headers: &HeaderMap, proxy: Option<&Host>) -> bool {
    let Some(host) = headers.get(header::HOST).and_then(|host| host.to_str().ok()) else {
        return false;
    };
    let direct = is_loopback(host).then(|| format!("http://{host}"));
    let proxied = proxy.filter(|proxy| direct.is_some() || proxy.is_named_by(host));
    let own: Vec<_> = direct.into_iter().chain(proxied.map(|it| format!("https://{it}"))).collect();
    let is_own = |origin| own.iter().any(|own| origin == own);
    !own.is_empty() && headers.get_all(header::ORIGIN).iter().all(is_own)
}

/// Any port will do, since `ssh -L` may forward from another.
fn is_loopback(host: &str) -> bool {
    let name = without_port(host);
    ["127.0.0.1", "localhost", "[::1]"].iter().any(|known| name.eq_ignore_ascii_case(known))
}
