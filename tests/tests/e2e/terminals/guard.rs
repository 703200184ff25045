//! Nothing that a program starts outlives it, or the node.

use std::fs;

use pan_tests::{Machine, Run, eventually, eventually_some, is_alive, pan_binary, write};
use serde_json::json;

use super::viewer::Viewer;
use super::{close, shell};

/// Starts a child, a grandchild, a daemon, one that is deaf to signals and one that saves its work.
const FAMILY: &str = r#"
mkdir "$1" && cd "$1"
sh -c 'echo $$ > child; sh -c "echo \$\$ > grandchild; exec sleep 600"; :' &
(perl -MPOSIX -e 'fork and exit; setsid; exec @ARGV' sh -c 'echo $$ > daemon; exec sleep 600' &)
sh -c 'trap "" TERM HUP; echo $$ > deaf; exec sleep 600' &
sh -c 'trap "" HUP; trap "echo done > saved; exit" TERM; echo $$ > saver; sleep 600 & wait' &
"#;

#[test]
fn a1_nothing_outlives_a_terminal_or_the_node() {
    let machine = Machine::new("laptop");
    let home = machine.home().path();
    write(home.join("family"), FAMILY);
    machine.up();
    let unrelated = machine.command(&["sleep", "600"]).start();

    for ending in ["close", "exit", "kill", "down"] {
        let terminal = shell(&machine, json!({ "command": format!("sh family {ending}") }));
        let family = ["child", "grandchild", "daemon", "deaf", "saver"].map(|name| {
            let file = home.join(ending).join(name);
            eventually_some(name, || fs::read_to_string(&file).ok()?.trim().parse::<u32>().ok())
        });
        assert!(family.into_iter().all(is_alive));
        match ending {
            "close" => {
                close(&machine, terminal);
                assert!(!family.into_iter().any(is_alive), "closing waits for them");
            }
            "exit" => {
                let mut viewer = Viewer::new(&machine, terminal);
                viewer.type_text("exit\r");
                assert_eq!(viewer.wait_for_close(), 1000);
            }
            "kill" => {
                machine.kill();
                machine.up();
            }
            _ => machine.down(),
        }
        eventually(&format!("none is left after {ending}"), || !family.into_iter().any(is_alive));
        assert!(home.join(ending).join("saved").exists(), "{ending} gave no time to save");
    }
    assert!(is_alive(unrelated.pid()));
}

#[test]
fn a_guarded_program_has_its_own_pipes_and_status() {
    let machine = Machine::new("laptop");
    // The kit's stdin ends at once, so the lifeline is a pipe that `cat` keeps open until the guard ends.
    let guarded = |program: &str| {
        let script = format!(
            "rm -f line; mkfifo line; exec 4<&0; cat line | {{ \
             pan guard --lifeline=3 -- {program} 3<&0 <&4; echo \"status $?\"; : > line; }}"
        );
        machine
            .command(&["sh", "-c", &script])
            .run_with("input\n", std::time::Duration::from_secs(120))
    };
    assert_eq!(guarded("sh -c 'cat; sleep 600 & exit 7'").stdout, "input\nstatus 7\n");
    assert_eq!(guarded("sh -c 'kill -HUP $$'").stdout, "status 129\n");
    assert!(guarded("absent").stderr.contains("Cannot run absent: No such file"));
}

#[test]
fn terminals_open_after_the_binary_is_replaced() {
    let machine = Machine::new("laptop");
    let copy = machine.home().temp().join("pan");
    // Not by this process, whose other threads' children could inherit the file while it is written.
    machine.command(&["cp".as_ref(), pan_binary(), &copy]).run().success();
    let flags = ["up", "--port", "0", "--listen", "127.0.0.1:0", "--no-mdns", "--no-open"];
    machine.home().command(&copy).args(flags).run().success();
    fs::remove_file(&copy).unwrap();
    std::os::unix::fs::symlink(pan_binary(), &copy).unwrap();

    let terminal = shell(&machine, json!({ "command": "echo sum $((1 + 2))" }));
    Viewer::new(&machine, terminal).wait_for("sum 3");
}
