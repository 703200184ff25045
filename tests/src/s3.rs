//! A real S3 server, SeaweedFS, on loopback and behind a tap that lists the requests it gets.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::{fs, thread};

use parking_lot::Mutex;
use serde_json::json;

use crate::{Home, Process, Run, eventually_some, is_alive, tools, write};

/// A running server with one empty bucket, [`S3::BUCKET`].
pub struct S3 {
    tap: u16,
    requests: Arc<Mutex<Vec<String>>>,
    _server: Process,
    home: Home,
}

impl S3 {
    pub const BUCKET: &str = "attic";
    pub const KEY_ID: &str = "PANTESTKEY";
    pub const SECRET: &str = "a-secret-for-tests";

    /// Starts it, and waits until it can store a file.
    pub fn start() -> Self {
        let home = Home::new("s3", None);
        let keys = json!({"accessKey": Self::KEY_ID, "secretKey": Self::SECRET});
        let user = json!({"name": "pan", "credentials": [keys], "actions": ["Admin", "Read", "List", "Write"]});
        write(home.path().join("s3.json"), json!({"identities": [user]}).to_string());
        // Another process may take a port between its being found free and being used.
        let (server, port) = eventually_some("SeaweedFS starts", || serve(&home));

        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("listen on loopback");
        let tap = listener.local_addr().expect("a listener has an address").port();
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let seen = requests.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let seen = seen.clone();
                thread::spawn(move || pass_on(client, port, &seen));
            }
        });
        Self { tap, requests, _server: server, home }
    }

    /// Its URL, without a bucket.
    pub fn endpoint(&self) -> String {
        format!("http://127.0.0.1:{}", self.tap)
    }

    /// The method and target of each request since the last call.
    pub fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock())
    }

    /// Where it keeps everything.
    pub fn data(&self) -> PathBuf {
        self.home.path().join("data")
    }
}

/// Gives the server and its S3 port, unless it ends before it is ready.
fn serve(home: &Home) -> Option<(Process, u16)> {
    let data = home.path().join("data");
    let _ = fs::remove_dir_all(&data);
    fs::create_dir(&data).expect("make the server's folder");
    let free =
        [(); 8].map(|()| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("find a free port"));
    let ports =
        free.map(|listener| listener.local_addr().expect("a listener has an address").port());
    let flags = ["s3", "filer", "master", "volume"]
        .map(|it| [format!("-{it}.port"), format!("-{it}.port.grpc")]);
    let mut weed = home.command(tools::pinned("weed"));
    weed.current_dir(home.path()).stdout(Stdio::null()).stderr(Stdio::null());
    weed.args(
        "-logtostderr server -dir=data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false \
         -master.peers=none -master.volumeSizeLimitMB=64 -volume.max=20 -volume.minFreeSpace=0 \
         -filer.localSocket=filer.sock -s3 -s3.config=s3.json -s3.port.iceberg=0 -s3.localSocket=s3.sock"
            .split_whitespace(),
    );
    weed.args(flags.as_flattened().iter().zip(ports).map(|(flag, port)| format!("{flag}={port}")));
    let (server, [s3, _, filer, ..]) = (weed.start(), ports);
    let answers = |port, request: &str, status: &str| {
        let ask = || {
            let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
            write!(stream, "{request} HTTP/1.0\r\nHost: localhost\r\nContent-Length: 1\r\n\r\nx")?;
            io::read_to_string(stream)
        };
        ask().is_ok_and(|answer| answer.split(' ').nth(1) == Some(status))
    };
    // The filer makes the bucket along with a file in it, which needs a volume to be ready.
    let first_file = format!("PUT /buckets/{}/ready", S3::BUCKET);
    let is_ready =
        eventually_some("SeaweedFS is ready or has ended", || match is_alive(server.pid()) {
            true => (answers(s3, "GET /status", "200") && answers(filer, &first_file, "201"))
                .then_some(true),
            false => Some(false),
        });
    is_ready.then_some((server, s3))
}

fn pass_on(client: TcpStream, port: u16, seen: &Mutex<Vec<String>>) -> io::Result<()> {
    let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    let (mut from, mut to) = (server.try_clone()?, client.try_clone()?);
    [&server, &to].into_iter().try_for_each(|stream| stream.set_nodelay(true))?;
    thread::spawn(move || io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Both)));
    let mut client = BufReader::new(client);
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if client.read_line(&mut head)? == 0 {
                return server.shutdown(Shutdown::Both);
            }
        }
        seen.lock().push(head.split(" HTTP/").next().unwrap_or_default().into());
        let length =
            head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        server.write_all(head.as_bytes())?;
        io::copy(&mut (&mut client).take(length.unwrap_or(0)), &mut server)?;
    }
}
