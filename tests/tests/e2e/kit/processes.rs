//! Commands see only their machine, and nothing they start outlives the test.

use pan_tests::{Machine, Run, is_alive};

const GRANDCHILD: &str = "sh -c 'sleep 600 & echo pid $! .; wait'; true";

#[test]
fn a_command_inherits_nothing_from_the_test() {
    let laptop = Machine::new("laptop");
    let env = laptop.command(&["env"]).run().success().stdout;
    assert!(env.contains(&format!("HOME={}\n", laptop.home().path().display())));
    assert!(!env.contains("CARGO"), "{env}");
}

#[test]
fn a_terminal_asks_and_is_answered() {
    let laptop = Machine::new("laptop");
    let script =
        r#"test -t 0 && printf 'Name? ' && read -r name && echo "Hi $name$CARGO."; exit 3"#;
    let mut terminal = laptop.terminal(laptop.folder("notes"), &["sh", "-c", script]);
    terminal.wait_for("Name?");
    terminal.submit("pan");
    assert_eq!(terminal.wait_for_exit(), 3);
    assert_eq!(terminal.screen(), "Name? pan\nHi pan.");
}

#[test]
fn dropping_a_process_ends_its_descendants() {
    let laptop = Machine::new("laptop");
    let mut lines = laptop.command(&["sh", "-c", GRANDCHILD]).lines();
    let pid = printed_pid(&lines.wait_for("pid").1);
    assert!(is_alive(pid));
    drop(lines);
    assert!(!is_alive(pid));
}

#[test]
fn dropping_a_terminal_ends_its_descendants() {
    let laptop = Machine::new("laptop");
    let terminal = laptop.terminal(laptop.folder("notes"), &["sh", "-c", GRANDCHILD]);
    terminal.wait_for(" .");
    let pid = printed_pid(&terminal.screen());
    assert!(is_alive(pid));
    drop(terminal);
    assert!(!is_alive(pid));
}

#[test]
fn dropping_a_machine_ends_whatever_listens_in_pans_home_and_removes_its_files() {
    let laptop = Machine::new("laptop");
    let home = laptop.folder(".pan");
    let listen = "require('net').createServer().listen('.pan/x.sock', () => console.log('up'))";
    let mut daemon = laptop
        .command(&["node", "-e", &format!("console.log('pid ' + process.pid); {listen}")])
        .lines();
    let pid = printed_pid(&daemon.wait_for("pid").1);
    daemon.wait_for("up");
    drop(laptop);
    assert!(!is_alive(pid) && !home.exists());
}

fn printed_pid(line: &str) -> u32 {
    line.split(' ').nth(1).unwrap().parse().unwrap()
}
