//! A real `sshd` in a machine's namespace, and the real `ssh` with keys and settings of its own.
//!
//! The server runs without privileges, and knows one account, whose home is the machine's.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::{Machine, Process, Run, eventually, tools, write};

/// A server on port 22, until dropped.
pub struct Sshd {
    name: String,
    address: String,
    folder: PathBuf,
    _process: Process,
}

impl Sshd {
    /// Starts it on a machine whose namespace has an address.
    pub fn on(machine: &Machine) -> Self {
        let (home, name) = (machine.home(), machine.name());
        let namespace = home.namespace().expect("sshd runs only in a namespace");
        let address = namespace.address().expect("the namespace has a cable").to_string();
        let folder = home.root().join("sshd");
        let (at, own) = (folder.display(), home.path());
        write(folder.join("passwd"), format!("{name}:*:1000:1000::{}:/bin/sh\n", own.display()));
        write(folder.join("authorized_keys"), "");
        make_key(&folder.join("host_key"));
        let path = home.env("PATH").expect("an account has a PATH");
        let settings = format!(
            "HostKey {at}/host_key\nAuthorizedKeysFile {at}/authorized_keys\nPidFile none\n\
             StrictModes no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n\
             SetEnv PATH={} TMPDIR={}\n",
            path.display(),
            home.temp().display()
        );
        write(folder.join("config"), settings);

        namespace.set("ipv4/ip_unprivileged_port_start", "0");
        let start = r#"mount --bind passwd /etc/passwd &&
            exec "$0" --user --map-user=1000 --map-group=1000 "$1" -D -f "$PWD/config" -E "$PWD/log""#;
        let sshd = tools::pinned("sshd").canonicalize().expect("resolve sshd");
        let unshare = tools::system("unshare");
        let mut command = home.command(&unshare);
        command.args(["--mount", "sh", "-c", start]).args([unshare, sshd]).current_dir(&folder);
        let process = command.stdout(Stdio::null()).start();
        let server = Self { name: name.into(), address, folder, _process: process };
        eventually("sshd listens", || server.log().contains("Server listening"));
        server
    }

    /// Gives a machine's `ssh` this host, under the host's name, and a key that it accepts.
    pub fn admit(&self, client: &Machine) {
        let Self { name, address, .. } = self;
        let folder = client.home().path().join(".ssh");
        let at = folder.display();
        // ssh finds its files by the system's account, and not by HOME.
        let settings = format!(
            "Host {name}\nHostName {address}\nUser {name}\nHost *\nIdentityFile {at}/key\n\
             IdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile {at}/known_hosts\n\
             GlobalKnownHostsFile /dev/null\n"
        );
        write(folder.join("config"), settings);
        make_key(&folder.join("key"));
        let key = fs::read(folder.join("key.pub")).expect("read a public key");
        crate::append(self.folder.join("authorized_keys"), key);
        let ssh = tools::pinned("ssh");
        let script =
            format!("echo \"$*\" >>'{at}/runs'\nexec '{}' -F '{at}/config' \"$@\"", ssh.display());
        client.home().install_script("ssh", &script);
    }

    /// Has a machine's `ssh` know this host's key, so that it does not ask.
    pub fn be_known_to(&self, client: &Machine) {
        let key = fs::read_to_string(self.folder.join("host_key.pub")).expect("read a public key");
        write(client.home().path().join(".ssh/known_hosts"), format!("{} {key}", self.address));
    }

    /// Accepts no key from now on.
    pub fn lock(&self) {
        write(self.folder.join("authorized_keys"), "");
    }

    /// The arguments of each `ssh` that an admitted machine has run.
    pub fn runs_of(client: &Machine) -> Vec<String> {
        let runs = fs::read_to_string(client.home().path().join(".ssh/runs")).unwrap_or_default();
        runs.lines().map(Into::into).collect()
    }

    fn log(&self) -> String {
        fs::read_to_string(self.folder.join("log")).unwrap_or_default()
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- sshd on {}\n{}", self.name, self.log());
        }
    }
}

fn make_key(path: &std::path::Path) {
    let mut keygen = Command::new(tools::pinned("ssh-keygen"));
    keygen.env_clear().args(["-q", "-t", "ed25519", "-N", "", "-C", "test", "-f"]).arg(path);
    keygen.run().success();
}
