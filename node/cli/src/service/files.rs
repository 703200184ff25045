//! The files that describe the service. Any path stays one word in them.

/// A systemd user unit.
pub fn unit(program: &str, home: &str) -> String {
    let quoted = |text: &str| {
        let text = text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
        format!("\"{}\"", text.replace('%', "%%"))
    };
    // systemd refuses quotes and backslashes in the name of a program, and takes them in its arguments.
    let (program, home) = (quoted(program).replace('$', "$$"), quoted(&format!("PAN_HOME={home}")));
    format!(
        "[Unit]
Description=pan, which saves and syncs coding agents' conversations
StartLimitIntervalSec=0

[Service]
ExecStart=/usr/bin/env {program} up --service
Environment={home}
Restart=on-failure
RestartSec=5
KillMode=mixed
TimeoutStopSec=30

[Install]
WantedBy=default.target
"
    )
}

/// A launchd agent.
pub fn agent(label: &str, program: &str, home: &str) -> String {
    let [program, home] = [program, home]
        .map(|it| it.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"));
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>{label}</string>
  <key>ProgramArguments</key>
  <array><string>{program}</string><string>up</string><string>--service</string></array>
  <key>EnvironmentVariables</key><dict><key>PAN_HOME</key><string>{home}</string></dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ExitTimeOut</key><integer>30</integer>
</dict>
</plist>
"#
    )
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    const ODD: &str = r#"/a b/100%n/$HOME/"q"\<&>"#;

    #[test]
    #[cfg(target_os = "linux")]
    fn systemd_reads_the_unit_with_odd_paths_whole() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("pan.service");
        std::fs::write(&file, unit(&format!("{ODD}/pan"), ODD)).unwrap();
        let mut verify = Command::new("systemd-analyze");
        verify.env_clear().env("SYSTEMD_LOG_LEVEL", "debug").env("HOME", folder.path());
        let output = verify
            .env("XDG_RUNTIME_DIR", folder.path())
            .args(["--user", "verify"])
            .arg(&file)
            .output();
        let output = output.expect("systemd-analyze is installed");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let read = String::from_utf8_lossy(&output.stdout);
        assert!(read.contains(&format!("Environment: PAN_HOME={ODD}\n")), "{read}");
        assert!(read.contains("Restart: on-failure"), "{read}");
    }

    #[test]
    fn the_agent_escapes_markup() {
        assert!(
            agent("pan", ODD, ODD)
                .contains(r#"<string>/a b/100%n/$HOME/"q"\&lt;&amp;&gt;</string>"#)
        );
    }
}
