//! Transcripts as agents, crashes and other tools really leave them. Each test is named for its kind of failure.

use std::fs;
use std::os::unix::fs::symlink;
use std::time::{Duration, SystemTime};

use pan_tests::{Generator, Harness, Machine, Run, append, eventually, for_each_harness, write};
use serde_json::Value;

use crate::support::{Written, mesh, restored, resume_noting, texts};

fn running(name: &str) -> Machine {
    let machine = Machine::new(name);
    machine.up();
    machine
}

#[test]
fn t1_t2_t3_t5_t9_t11_damage_is_kept_byte_for_byte_and_later_records_show() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let written = Written::empty(&laptop, laptop.folder("notes"));
    let torn = written.prompt("torn");
    let signed = written
        .prompt("signed")
        .replace("\"type\"", "\"signature\":\"sk-ant-api03-AAAA\",\"type\"");
    written.add(
        "\u{feff}".to_owned()
            + &written.prompt("after a mark")
            + &"\0".repeat(500)
            + &written.prompt("after zeros"),
    );
    written.add(
        written.prompt("half X").replace('X', "\\ud83d")
            + &torn[..40]
            + &written.prompt("glued on"),
    );
    written.add(torn[..40].to_owned() + "\n" + &written.prompt("one\u{2028}line") + &signed);
    laptop.sync();
    desktop.sync();

    let prompts =
        ["after a mark", "after zeros", "half \u{fffd}", "glued on", "one\u{2028}line", "signed"];
    assert_eq!(texts(&desktop, &written.id, "user"), prompts);
    assert_eq!(texts(&desktop, &written.id, "notice").len(), 3);
    let (resumed, notes) = resume_noting(&desktop, &written.id, &[]);
    assert!(notes.contains("NUL") || notes.contains("zero"), "{notes}");
    assert_eq!(Written::resumed(&desktop, &resumed).bytes(), written.bytes());
}

#[test]
fn t4_half_a_line_waits_for_its_end() {
    let machine = running("laptop");
    let written = Written::new(&machine, machine.folder("notes"), "whole");
    let (saved, line) = (written.bytes(), written.prompt("in two halves"));
    written.add(&line[..line.len() - 9]);
    machine.sync();
    assert_eq!(restored(&machine, &written.id), [saved]);
    written.add(&line[line.len() - 9..]);
    eventually("the line has landed", || {
        texts(&machine, &written.id, "user") == ["whole", "in two halves"]
    });
    assert_eq!(machine.show(&written.id).len(), 3);
}

#[test]
fn other_systems_line_ends_blank_lines_and_a_missing_last_line_feed_change_nothing() {
    let machine = running("laptop");
    let savings: [fn(&str) -> String; 3] = [
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', "\n\n \n"),
        |text| text.trim_end().into(),
    ];
    for save in savings {
        let written = Written::empty(&machine, machine.folder("notes"));
        written.add(save(&(written.turn("one") + &written.turn("two"))));
        eventually("it has all landed", || {
            machine.list().iter().any(|row| {
                row.session_id == written.id && row.bytes == written.bytes().len() as u64
            })
        });
        assert_eq!(
            machine.show(&written.id).into_iter().map(|item| item.text).collect::<Vec<_>>(),
            ["one", "re one", "two", "re two"]
        );
        let first = machine.show(&written.id).remove(0);
        written.add("\n".to_owned() + &written.turn("three"));
        machine.sync();
        assert_eq!(machine.show(&written.id)[0], first);
        assert!(machine.list().iter().all(|row| row.parent.is_none()));
        assert_eq!(texts(&machine, &written.id, "user"), ["one", "two", "three"]);
        assert_eq!(restored(&machine, &written.id), [written.bytes()]);
    }
}

#[test]
fn following_prints_each_item_once_and_in_order_however_the_lines_land() {
    let machine = running("laptop");
    let written = Written::new(&machine, machine.folder("notes"), "0");
    machine.conversation(&written.id);
    let mut following =
        machine.pan_command(&["vault", "show", &written.id, "--follow", "--json"]).lines();
    let mut next = || {
        serde_json::from_str::<Value>(&following.wait_for("\"kind\"").1).unwrap()["text"].clone()
    };
    for burst in [0..1, 1..2, 2..30, 30..31] {
        burst.clone().filter(|&turn| turn > 0).for_each(|turn| written.add_turn(&turn.to_string()));
        for turn in burst {
            assert_eq!([next(), next()], [turn.to_string(), format!("re {turn}")]);
        }
    }
}

#[test]
fn t6_folders_whose_names_collide_are_separate_projects() {
    let machine = Machine::new("laptop");
    let folders = ["a-b", "a/b", "a_b", "äö", "日本"].map(|name| machine.folder(name));
    let ids = folders.each_ref().map(|folder| Written::new(&machine, folder, "hello").id);
    machine.up();
    machine.sync();
    for (folder, id) in folders.iter().zip(ids) {
        let rows: Vec<pan_tests::Row> =
            machine.pan_json(&["vault", "list", "--project", folder.to_str().unwrap()]);
        assert_eq!(
            rows.iter().map(|row| (&row.session_id, &row.cwd)).collect::<Vec<_>>(),
            [(&id, folder)]
        );
    }
}

#[test]
fn t12_equal_copies_are_one_conversation_and_diverged_ones_are_both_kept() {
    let machine = Machine::new("laptop");
    let original = Written::new(&machine, machine.folder("original"), "start");
    let copy = Written::with_id(&machine, machine.folder("copy"), &original.id);
    copy.add(original.bytes());
    machine.up();
    machine.sync();
    assert_eq!(machine.list().len(), 1);
    original.add_turn("in the original");
    copy.add_turn("in the copy");
    machine.sync();
    let mut kept: Vec<_> =
        machine.list().iter().map(|row| restored(&machine, &row.id).remove(0)).collect();
    kept.sort_by_key(Vec::len);
    assert_eq!(kept, [copy.bytes(), original.bytes()]);
}

#[test]
fn t13_side_files_stay_under_their_parent_and_open_under_another_home() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let written = Written::new(&laptop, laptop.folder("notes"), "start");
    let side = |written: &Written, name: &str| written.path.with_extension("").join(name);
    let mut files: Vec<_> = (0..9)
        .map(|n| (format!("subagents/agent-a{n}.jsonl"), written.turn(&format!("task{n}"))))
        .collect();
    files.extend([
        ("tool-results/out.txt".into(), "no line feed".into()),
        ("tool-results/empty.txt".into(), String::new()),
    ]);
    files.iter().for_each(|(name, text)| write(side(&written, name), text));
    laptop.sync();
    append(side(&written, "tool-results/out.txt"), ", then more");
    files[9].1 += ", then more";
    laptop.sync();
    desktop.sync();

    assert_eq!(desktop.list().len(), 1);
    let hits: Vec<Value> = desktop.pan_json(&["search", "re", "task7"]);
    assert_eq!((hits.len(), &hits[0]["subagent"]), (1, &"a7".into()));
    assert!(desktop.pan(&["vault", "show", &written.id, "--subagent", "a7"]).contains("re task7"));
    let resumed = desktop.resume(&written.id, &[]);
    let there = Written::resumed(&desktop, &resumed);
    desktop.agent(Harness::ClaudeCode).prompt_resumed(&resumed, "go on");
    assert!(
        desktop
            .model()
            .request_for("go on")
            .contains(&format!("are now in {}", there.path.with_extension("").display()))
    );
    files.iter().for_each(|(name, text)| {
        assert_eq!(&fs::read_to_string(side(&there, name)).unwrap(), text)
    });
    append(side(&there, &files[0].0), there.turn("more"));
    desktop.sync();
    laptop.sync();
    assert!(laptop.pan(&["vault", "show", &written.id, "--subagent", "a0"]).contains("re more"));
    write(side(&there, "tool-results/out.txt"), "rewritten");
    let back = Written::resumed(&laptop, &laptop.resume(&written.id, &[]));
    assert_eq!(fs::read_to_string(side(&back, "tool-results/out.txt")).unwrap(), "rewritten");
}

#[test]
fn s1_copies_that_another_tool_synced_are_one_conversation_and_the_longer_wins() {
    let (laptop, desktop) = (Machine::new("laptop"), Machine::new("desktop"));
    let copies = [(20, 120), (120, 20), (20, 20)].map(|(here, there)| {
        let written = Written::empty(&laptop, "/shared/project");
        let turns: Vec<_> = (0..120).map(|turn| written.turn(&turn.to_string())).collect();
        let copy = Written::with_id(&desktop, "/shared/project", &written.id);
        written.add(turns[..here].concat());
        copy.add(turns[..there].concat());
        (written, turns[..here.max(there)].concat())
    });
    [&laptop, &desktop].iter().for_each(|machine| _ = machine.up());
    laptop.pair(&desktop);
    for pass in 0..2 {
        [&laptop, &desktop, &laptop].iter().for_each(|machine| machine.sync());
        for machine in [&laptop, &desktop] {
            assert_eq!(machine.list().len(), 3, "pass {pass}");
            copies.iter().for_each(|(written, longer)| {
                assert_eq!(restored(machine, &written.id), [longer.as_bytes()])
            });
        }
        // The other tool goes on to replace each file with the longer.
        for (written, longer) in &copies {
            write(written.path.with_extension("tmp"), longer);
            fs::rename(written.path.with_extension("tmp"), &written.path).unwrap();
        }
    }
}

for_each_harness!(generated: s2_a_swept_transcript_stays_readable_and_resumable);

fn s2_a_swept_transcript_stays_readable_and_resumable(harness: Harness) {
    let machine = running("laptop");
    let transcript =
        Generator::new(3).conversation(&machine, harness, machine.folder("notes"), 50_000);
    let bytes = fs::read(&transcript.path).unwrap();
    let month = Duration::from_secs(31 * 86_400);
    fs::File::open(&transcript.path).unwrap().set_modified(SystemTime::now() - month).unwrap();
    machine.sync();
    fs::remove_file(&transcript.path).unwrap();
    machine.down();
    machine.up();
    machine.sync();
    assert!(restored(&machine, &transcript.session_id)[0] == bytes);
    let resumed = machine.resume(&transcript.session_id, &[]);
    let file = machine.agent(harness).transcript(&resumed.session_id);
    assert!(file.metadata().unwrap().modified().unwrap() > SystemTime::now() - month / 2);
    machine.agent(harness).prompt_resumed(&resumed, "still there");
    assert!(machine.model().request_for("still there").contains(&transcript.keyword));
}

#[test]
fn a_rewritten_cut_or_moved_transcript_keeps_its_id_and_its_earlier_versions() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let written = Written::new(&laptop, laptop.folder("notes"), "dropped later");
    let (first, kept) = (written.bytes(), written.turn("kept"));
    written.add(&kept);
    laptop.sync();
    let id = laptop.conversation(&written.id).id;
    write(&written.path, kept.replace("kept", "KEPT"));
    eventually("the rewrite has landed", || texts(&laptop, &id, "user") == ["KEPT"]);
    // Even an edit that keeps the size and the time is seen.
    let time = written.path.metadata().unwrap().modified().unwrap();
    write(&written.path, &kept);
    fs::File::open(&written.path).unwrap().set_modified(time).unwrap();
    laptop.sync();
    let moved = Written::with_id(&laptop, laptop.folder("moved"), &written.id);
    fs::rename(&written.path, &moved.path).unwrap();
    // The node sees the move before the line that names the new folder.
    laptop.status();
    moved.add_turn("after the move");
    laptop.sync();
    desktop.sync();

    assert_eq!(texts(&desktop, &id, "user"), ["kept", "after the move"]);
    assert_eq!((desktop.list().len(), desktop.conversation(&id).cwd), (1, laptop.folder("moved")));
    assert_eq!(
        [restored(&desktop, &format!("{id}@1")), restored(&desktop, &id)],
        [[first], [moved.bytes()]]
    );
    Written::resumed(&desktop, &desktop.resume(&id, &[])).add_turn("on the desktop");
    desktop.sync();
    assert_eq!(texts(&desktop, &id, "user"), ["kept", "after the move", "on the desktop"]);
}

#[test]
fn s7_s8_each_machine_uses_its_own_agent_folder_and_resolved_paths() {
    let (laptop, desktop) = (Machine::new("laptop"), Machine::new("desktop"));
    desktop.set_env("CLAUDE_CONFIG_DIR", desktop.folder("elsewhere/claude"));
    [&laptop, &desktop].iter().for_each(|machine| _ = machine.up());
    laptop.pair(&desktop);
    symlink(desktop.folder("real"), desktop.home().path().join("notes")).unwrap();
    let id =
        laptop.agent(Harness::ClaudeCode).prompt(laptop.folder("notes"), "first words").session_id;
    desktop.conversation(&id);

    let resumed = desktop.resume(&id, &[]);
    assert_eq!(
        (&resumed.cwd, resumed.env["CLAUDE_CONFIG_DIR"].as_ref()),
        (&desktop.folder("real"), &*desktop.folder("elsewhere/claude"))
    );
    desktop.agent(Harness::ClaudeCode).prompt_resumed(&resumed, "second words");
    let back = laptop.resume(&id, &[]);
    assert_eq!((back.env.get("CLAUDE_CONFIG_DIR"), &back.cwd), (None, &laptop.folder("notes")));
    laptop.agent(Harness::ClaudeCode).prompt_resumed(&back, "third words");
    let prompts = ["first words", "second words", "third words"];
    assert_eq!(laptop.model().request_for(prompts[2]).prompts_among(&prompts), prompts);
}

#[test]
fn z4_a_huge_line_streams_into_the_vault_and_later_records_load() {
    let machine = running("laptop");
    let written = Written::new(&machine, machine.folder("notes"), "before");
    let huge = written.prompt("x").replace("\"x\"", &format!("\"{}\"", "x".repeat(26_000_000)));
    written.add(&huge[..9_000_000]);
    machine.sync();
    assert_eq!(machine.show(&written.id).len(), 2);
    written.add(huge[9_000_000..].to_owned() + &written.turn("after"));
    machine.sync();
    assert_eq!(
        (texts(&machine, &written.id, "user"), texts(&machine, &written.id, "notice").len()),
        (vec!["before".into(), "after".into()], 1)
    );
    assert!(restored(&machine, &written.id) == [written.bytes()]);
}

#[test]
fn z1_a_restart_reads_no_transcript_again() {
    let machine = Machine::new("laptop");
    Generator::new(4).history(&machine, 10, 8_000_000);
    machine.up();
    machine.sync();
    machine.down();
    let pid = machine.up().pid;
    machine.sync();
    let io = fs::read_to_string(format!("/proc/{pid}/io")).unwrap();
    let read: u64 =
        io.lines().find_map(|line| line.strip_prefix("rchar: ")).unwrap().parse().unwrap();
    assert!(read < 2_000_000 && machine.list().len() == 10, "{read} bytes were read");
}
