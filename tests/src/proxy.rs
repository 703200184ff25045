//! A real nginx that ends HTTPS on loopback, as a user would put in front of the dashboard.

use std::net::{Ipv4Addr, TcpListener, TcpStream};

use crate::{Machine, Process, Run, eventually, tools, write};

/// A running proxy, with a certificate that signs itself.
pub struct Proxy {
    port: u16,
    _nginx: Process,
}

impl Proxy {
    /// Passes everything to a URL such as `http://127.0.0.1:7727`.
    pub fn to(machine: &Machine, upstream: &str) -> Self {
        let folder = machine.home().temp().join("nginx");
        let free = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|it| it.local_addr());
        let port = free.expect("find a free port").port();
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path {kind};"))
            .join(" ");
        // `user` counts only for root, whose default names a group that not every system has.
        let config = format!(
            "daemon off; master_process off; user root root; pid nginx.pid; events {{}}
             http {{
               access_log off; {temporary}
               server {{
                 listen 127.0.0.1:{port} ssl;
                 ssl_certificate cert.pem; ssl_certificate_key key.pem;
                 client_max_body_size 64m;
                 location / {{
                   proxy_pass {upstream};
                   proxy_http_version 1.1;
                   proxy_set_header Host $host;
                   proxy_set_header Upgrade $http_upgrade;
                   proxy_set_header Connection upgrade;
                 }}
               }}
             }}"
        );
        write(folder.join("nginx.conf"), config);
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes \
                       -subj /CN=pan.localhost -keyout key.pem -out cert.pem";
        let mut openssl = machine.home().command(tools::system("openssl"));
        openssl.args(request.split_whitespace()).current_dir(&folder).run().success();
        // The program may be a script that finds the real one by its own path.
        let program = tools::pinned("nginx").canonicalize().expect("follow a link");
        let mut nginx = machine.home().command(program);
        let nginx = nginx.arg("-p").arg(&folder).args(["-c", "nginx.conf", "-e", "stderr"]).start();
        eventually("nginx listens", || TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok());
        Self { port, _nginx: nginx }
    }

    /// Its name and port. The browser of the tests takes that name to be loopback.
    pub fn host(&self) -> String {
        format!("pan.localhost:{}", self.port)
    }
}
