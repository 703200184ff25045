//! What gets through the door, spoken over real sockets.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use pan_model::api::{MAX_REQUEST, TerminalInput};
use pan_web::{Handler, Host, ProxyHost, View, one_use_link, serve, sign_in_url};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, broadcast, mpsc};

const HOST: &str = "Host: 127.0.0.1:7000";
const BEARER: &str = "Authorization: Bearer secret";
const PROTOCOLS: &str = "Sec-WebSocket-Protocol: pan, token.secret";
const SOCKETS: [&str; 2] = ["/api/events", "/api/terminals/1"];

/// Echoes requests and keys, and counts how often it was reached.
struct Echo {
    reached: AtomicUsize,
    events: broadcast::Sender<Arc<str>>,
    began: Notify,
    release: Notify,
    ended: Notify,
}

impl Handler for Echo {
    async fn call(self: Arc<Self>, request: Vec<u8>) -> Vec<u8> {
        self.reached.fetch_add(1, Ordering::SeqCst);
        if request == b"slow" {
            self.began.notify_one();
            self.release.notified().await;
            self.ended.notify_one();
        }
        request
    }

    fn events(&self) -> broadcast::Receiver<Arc<str>> {
        self.reached.fetch_add(1, Ordering::SeqCst);
        self.events.subscribe()
    }

    fn view(self: Arc<Self>, _: u32) -> Option<View> {
        self.reached.fetch_add(1, Ordering::SeqCst);
        let (input, mut typed) = mpsc::channel(1);
        let (screen, output) = mpsc::channel(1);
        tokio::spawn(async move {
            while let Some(TerminalInput::Keys(keys)) = typed.recv().await {
                screen.send(keys).await.ok();
            }
        });
        Some((input, output))
    }
}

fn echo() -> Arc<Echo> {
    Arc::new(Echo {
        reached: AtomicUsize::new(0),
        events: broadcast::channel(2).0,
        began: Notify::new(),
        release: Notify::new(),
        ended: Notify::new(),
    })
}

struct Door {
    port: u16,
    echo: Arc<Echo>,
}

struct Answer {
    status: u16,
    head: String,
    stream: BufReader<TcpStream>,
}

impl Door {
    async fn open() -> Self {
        Self::behind(ProxyHost::default()).await
    }

    async fn behind(proxy: ProxyHost) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let door = Self { port: listener.local_addr().unwrap().port(), echo: echo() };
        tokio::spawn(serve(listener, "secret".into(), proxy, door.echo.clone()));
        door
    }

    async fn send(&self, line: &str, headers: &[&str], body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).await.unwrap();
        let headers: String = headers.iter().flat_map(|header| [header, "\r\n"]).collect();
        let text =
            format!("{line} HTTP/1.1\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(text.as_bytes()).await.unwrap();
        stream
    }

    async fn ask(&self, line: &str, headers: &[&str], body: &str) -> Answer {
        let mut stream = BufReader::new(self.send(line, headers, body).await);
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            assert_ne!(stream.read_line(&mut head).await.unwrap(), 0, "cut short: {head}");
        }
        Answer { status: head[9..12].parse().unwrap(), head, stream }
    }

    async fn socket(&self, path: &str, headers: &[&str]) -> Answer {
        let upgrade = [
            "Connection: Upgrade",
            "Upgrade: websocket",
            "Sec-WebSocket-Version: 13",
            "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==",
        ];
        self.ask(&format!("GET {path}"), &[&upgrade, headers].concat(), "").await
    }

    /// What the API's routes answer: the one for requests, then each socket.
    async fn statuses(&self, headers: &[&str]) -> [u16; 3] {
        [
            self.ask("POST /api", headers, "{}").await.status,
            self.socket(SOCKETS[0], headers).await.status,
            self.socket(SOCKETS[1], headers).await.status,
        ]
    }

    fn reached(&self) -> usize {
        self.echo.reached.load(Ordering::SeqCst)
    }
}

impl Answer {
    fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    async fn bytes(&mut self, count: usize) -> Vec<u8> {
        let mut bytes = vec![0; count];
        self.stream.read_exact(&mut bytes).await.unwrap();
        bytes
    }

    async fn body(&mut self) -> String {
        let length = self.header("content-length").unwrap().parse().unwrap();
        String::from_utf8(self.bytes(length).await).unwrap()
    }
}

#[tokio::test]
async fn a_signed_in_request_is_answered_under_any_loopback_name_and_port() {
    let door = Door::open().await;
    for host in ["127.0.0.1:7000", "localhost:9", "[::1]:8080", "localhost", "[::1]"] {
        let (host, origin) = (format!("Host: {host}"), format!("Origin: http://{host}"));
        let mut answer = door.ask("POST /api", &[&host, &origin, BEARER], "{}").await;
        assert_eq!((answer.status, answer.body().await.as_str()), (200, "{}"), "{host}");
        assert_eq!(answer.header("content-type"), Some("application/json"));
    }
}

#[tokio::test]
async fn d1_loopback_is_not_a_login() {
    let door = Door::open().await;
    for offer in [
        "Accept: */*",
        "Authorization: Bearer ",
        "Authorization: Bearer secre",
        "Authorization: Bearer secrets",
        "Cookie: token=secret",
        "Sec-WebSocket-Protocol: pan, token.wrong",
    ] {
        assert_eq!(door.statuses(&[HOST, offer]).await, [401; 3], "{offer}");
    }
    for path in SOCKETS {
        assert_eq!(door.socket(&format!("{path}?token=secret"), &[HOST]).await.status, 401);
    }
    assert_eq!(door.reached(), 0);
}

#[tokio::test]
async fn d2_a_foreign_host_or_origin_is_refused_even_with_the_token() {
    let door = Door::open().await;
    for [first, second] in [
        [HOST, "Origin: http://other.example"],
        [HOST, "Origin: http://127.0.0.1:7001"],
        [HOST, "Origin: null"],
        ["Host: other.example:7000", "Origin: http://other.example:7000"],
        ["Host: localhost.other.example", "Accept: */*"],
        ["Host: localhost:1@other.example", "Accept: */*"],
        ["Accept: */*", "Origin: http://127.0.0.1:7000"],
    ] {
        for token in [BEARER, PROTOCOLS] {
            assert_eq!(door.statuses(&[first, second, token]).await, [403; 3], "{first}, {second}");
        }
        for line in ["GET /", "GET /assets/any.js", "OPTIONS /api"] {
            let answer = door.ask(line, &[first, second], "").await;
            assert_eq!((answer.status, answer.header("access-control-allow-origin")), (403, None));
        }
    }
    assert_eq!(door.reached(), 0);
}

#[tokio::test]
async fn the_proxys_host_is_let_in_over_https_with_the_token_and_while_it_is_set() {
    let proxy = ProxyHost::default();
    proxy.set(Some(Host::try_from("pan.example".to_owned()).unwrap()));
    let door = Door::behind(proxy.clone()).await;
    let (host, origin) = ("Host: pan.example", "Origin: https://pan.example");
    for (headers, statuses) in [
        ([host, origin, BEARER], [200, 101, 101]),
        ([HOST, origin, BEARER], [200, 101, 101]),
        ([host, origin, "Accept: */*"], [401; 3]),
        ([host, "Origin: http://pan.example", BEARER], [403; 3]),
        ([host, "Origin: https://pan.example:8443", BEARER], [403; 3]),
        (["Host: other.example", origin, BEARER], [403; 3]),
    ] {
        assert_eq!(door.statuses(&headers).await, statuses, "{headers:?}");
    }
    proxy.set(None);
    assert_eq!(door.statuses(&[host, origin, BEARER]).await, [403; 3]);
}

#[tokio::test]
async fn every_answer_is_hardened_and_sets_no_cookie() {
    let door = Door::open().await;
    for answer in [
        door.ask("GET /", &[HOST], "").await,
        door.ask("GET /", &["Host: other.example"], "").await,
        door.ask("POST /api", &[HOST], "").await,
        door.ask("POST /api", &[HOST, BEARER], "").await,
    ] {
        let policy = answer.header("content-security-policy").unwrap();
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"));
        assert_eq!(answer.header("x-content-type-options"), Some("nosniff"));
        assert_eq!(answer.header("referrer-policy"), Some("no-referrer"));
        assert!(answer.header("cache-control").unwrap().starts_with("no-"));
        assert_eq!(answer.header("set-cookie"), None);
    }
}

#[tokio::test]
async fn an_oversized_request_is_refused() {
    let door = Door::open().await;
    let answer = door.ask("POST /api", &[HOST, BEARER], &"x".repeat(MAX_REQUEST + 1)).await;
    assert_eq!((answer.status, door.reached()), (413, 0));
}

#[tokio::test]
async fn over_a_hundred_headers_are_refused() {
    let door = Door::open().await;
    let mut headers = vec![HOST, BEARER];
    headers.extend(["Accept: */*"; 100]);
    assert_eq!((door.ask("POST /api", &headers, "").await.status, door.reached()), (431, 0));
}

#[tokio::test]
async fn a_socket_ends_as_soon_as_an_oversized_frame_is_announced() {
    let door = Door::open().await;
    for (path, limit) in SOCKETS.into_iter().zip([1_u64 << 10, 1 << 20]) {
        let mut socket = door.socket(path, &[HOST, PROTOCOLS]).await;
        assert_eq!(socket.status, 101);
        // The head of a binary frame, with its length and its mask.
        let mut head = vec![0x82, 0xff];
        head.extend((limit + 1).to_be_bytes());
        head.extend([0; 4]);
        socket.stream.write_all(&head).await.unwrap();
        let mut rest = Vec::new();
        let end = socket.stream.read_to_end(&mut rest);
        assert!(tokio::time::timeout(Duration::from_secs(30), end).await.is_ok(), "{path}");
    }
}

#[tokio::test]
async fn a_terminal_carries_keys_and_takes_no_text_but_a_size() {
    let door = Door::open().await;
    let mut socket = door.socket(SOCKETS[1], &[HOST, PROTOCOLS]).await;
    socket.stream.write_all(b"\x82\x82\0\0\0\0ls").await.unwrap();
    assert_eq!(socket.bytes(4).await, b"\x82\x02ls");

    socket.stream.write_all(b"\x81\x82\0\0\0\0{}").await.unwrap();
    let close = socket.bytes(4).await;
    assert_eq!((close[0], u16::from_be_bytes([close[2], close[3]])), (0x88, 1007));
}

#[tokio::test]
async fn a_request_runs_to_its_end_when_the_client_leaves() {
    let door = Door::open().await;
    let mut stream = door.send("POST /api", &[HOST, BEARER], "slow").await;
    door.echo.began.notified().await;
    stream.shutdown().await.unwrap();
    assert_eq!(stream.read(&mut [0]).await.unwrap(), 0, "the server has dropped the connection");
    door.echo.release.notify_one();
    door.echo.ended.notified().await;
}

#[tokio::test]
async fn the_socket_carries_events_and_closes_when_one_is_missed() {
    let door = Door::open().await;
    let mut socket = door.socket("/api/events", &[HOST, PROTOCOLS]).await;
    assert_eq!((socket.status, socket.header("sec-websocket-protocol")), (101, Some("pan")));

    door.echo.events.send("{}".into()).unwrap();
    assert_eq!(socket.bytes(4).await, b"\x81\x02{}");

    // The test's one thread does not yield here, so the channel overflows.
    for _ in 0..3 {
        door.echo.events.send("{}".into()).unwrap();
    }
    assert_eq!(socket.bytes(2).await, b"\x88\x00");
}

#[tokio::test]
async fn every_route_gets_the_page_and_its_script() {
    let door = Door::open().await;
    let page = door.ask("GET /conversations/abc", &[HOST], "").await.body().await;
    let script = page.split('"').find(|part| part.ends_with(".js")).unwrap();
    let answer = door.ask(&format!("GET {script}"), &[HOST], "").await;
    assert_eq!((answer.status, answer.header("content-type")), (200, Some("text/javascript")));
    assert_eq!(door.ask("GET /assets/../../package.json", &[HOST], "").await.status, 404);
}

#[tokio::test]
async fn a_token_that_cannot_travel_is_an_error() {
    for token in ["", "a b", "a,b"] {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let error = serve(listener, token.into(), Default::default(), echo()).await.unwrap_err();
        assert!(error.to_string().contains("token"), "{error}");
    }
}

#[test]
fn the_sign_in_url_keeps_the_token_in_the_fragment() {
    assert_eq!(sign_in_url(7000, "secret"), "http://127.0.0.1:7000/#token=secret");
}

#[tokio::test]
async fn a_one_use_link_hides_the_token_and_gives_it_once() {
    let url = sign_in_url(7000, "secret");
    let link = one_use_link(url.clone()).await.unwrap();
    assert!(!link.contains("secret"));
    let (port, path) = link.strip_prefix("http://127.0.0.1:").unwrap().split_once('/').unwrap();
    let door = Door { port: port.parse().unwrap(), echo: echo() };
    let follow = format!("GET /{path}");

    assert_eq!(door.ask("GET /", &[HOST], "").await.status, 404);
    assert_eq!(door.ask(&follow, &[HOST], "").await.header("location"), Some(url.as_str()));
    let again = door.ask(&follow, &[HOST], "").await;
    assert_eq!((again.status, again.header("location")), (410, None));
}
