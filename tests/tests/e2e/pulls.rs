//! Pull requests, with the real `gh` and `glab` and a stand-in forge. The rules are tested in `pan-model`.

use pan_tests::{Forge, Harness, Machine, Run, Supervised, eventually, for_each_harness};
use serde_json::{Value, json};

use crate::support::{Written, faketime_library};

for_each_harness!(a_pull_request_that_the_agent_opens_is_linked);

/// Each link as `NUMBER SOURCE STATE`.
fn links(conversation: &Supervised<'_>) -> Vec<String> {
    let describe = |link: &Value| {
        let source = if link["unlinked"] == true { &json!("unlinked") } else { &link["source"] };
        let state = link["status"]["state"].as_str().filter(|_| link["stale"] == false);
        format!("{} {} {}", link["number"], source.as_str().unwrap(), state.unwrap_or("unknown"))
    };
    conversation.row()["pulls"].as_array().into_iter().flatten().map(describe).collect()
}

#[track_caller]
fn wait_for(conversation: &Supervised<'_>, expected: &[&str]) {
    eventually(&format!("the links are {expected:?}"), || links(conversation) == expected);
}

fn listed(machine: &Machine, flag: &str, value: &str) -> Vec<String> {
    let rows: Vec<pan_tests::Row> = machine.pan_json(&["conv", "list", flag, value]);
    rows.into_iter().map(|row| row.id).collect()
}

/// Starts a node, and moves its clock on by most of the wait for its first sweep.
fn up_shortly_before_a_sweep(machine: &Machine) {
    let [clock, next] = ["clock", "next"].map(|name| machine.home().root().join(name));
    pan_tests::write(&clock, "-25");
    let library = faketime_library();
    let faked = [
        ("LD_PRELOAD", &*library),
        ("FAKETIME_TIMESTAMP_FILE", clock.to_str().unwrap()),
        ("FAKETIME_NO_CACHE", "1"),
        ("FAKETIME_DONT_FAKE_MONOTONIC", "0"),
    ];
    machine.pan_command(&["up", "--no-open"]).envs(faked).run().success();
    pan_tests::write(&next, "+0");
    std::fs::rename(next, clock).unwrap();
}

/// Half of the agents use each forge, and half run outside pan.
fn a_pull_request_that_the_agent_opens_is_linked(harness: Harness) {
    let (forge, create) = match harness {
        Harness::ClaudeCode | Harness::Codex => {
            (Forge::github(), "gh pr create -t Cart -b New -H cart")
        }
        _ => (Forge::gitlab(), "glab mr create -t Cart -d New -s cart -b main --yes"),
    };
    let machine = Machine::new("laptop");
    forge.sign_in(&machine);
    let shop = forge.clone_to(&machine, "shop");
    shop.git(&["push", "origin", "main:cart"]);
    machine.up();
    let seen = forge.open("other", "Only mentioned");
    let mention = format!("RUN: echo {}", forge.url(seen));
    let prompt = format!("RUN: {create}");

    let conversation = if matches!(harness, Harness::ClaudeCode | Harness::Pi) {
        let conversation = machine.begin(harness, &shop, &["--mode", "full"]);
        conversation.turn(&mention);
        conversation.turn(&prompt);
        conversation
    } else {
        let turn = machine.agent(harness).prompt(&shop, &prompt);
        machine.supervised(&machine.conversation(&turn.session_id).id)
    };
    conversation.item("result", &forge.url(2));
    wait_for(&conversation, &["2 created open"]);

    if harness == Harness::Pi {
        conversation.turn("RUN: pan conv link-pr self 1");
        wait_for(&conversation, &["1 agent open", "2 created open"]);
    } else if harness == Harness::ClaudeCode {
        conversation.turn("DELEGATE: RUN: gh pr create -t More -b New -H more");
        wait_for(&conversation, &["3 created open", "2 created open"]);
    }
}

#[test]
fn one_machine_finds_and_follows_pull_requests_and_the_other_gets_the_result() {
    let forge = Forge::github();
    let (laptop, desktop) = (Machine::new("laptop"), Machine::new("desktop"));
    // The desktop has no `gh` at all.
    desktop.set_env("PATH", desktop.home().root().join("bin"));
    let shop = forge.clone_to(&laptop, "shop");
    let worktree = laptop.folder("cart");
    shop.git(&["worktree", "add", "-b", "cart", worktree.to_str().unwrap()]);
    let [cart, tax, old] = ["cart", "tax", "cart"].map(|branch| forge.open(branch, "A change"));
    forge.change(old, |pull| pull.state = "CLOSED");
    let written = [(&*worktree, "the cart"), (shop.path(), "the tax"), (&worktree, "a secret")]
        .map(|(folder, title)| Written::new(&laptop, folder, title));
    laptop.up();
    desktop.up();
    let [id, other, secret] = written.each_ref().map(|it| laptop.conversation(&it.id).id);
    laptop.pan(&["vault", "exclude", "--session", &secret]);
    laptop.pair(&desktop);
    [&id, &other].into_iter().for_each(|id| _ = desktop.conversation(id));
    let (here, there) = (laptop.supervised(&id), desktop.supervised(&id));

    for (bad, why) in [("soon", "not a pull request"), ("acme/other#1", "none of this project's")] {
        assert!(there.refuses("link-pr", &[bad]).contains(why));
    }
    assert!(there.refuses("unlink-pr", &["#9"]).contains("not linked"));
    laptop.pan_fails(2, &["conv", "link-pr", "no such title", "1"]);
    assert!(links(&there).is_empty());

    laptop.down();
    assert_eq!(there.pan("link-pr", &["acme/shop#3"])["url"], forge.url(old));
    assert!(there.prints("prs", &[]).contains("unknown  manual"));
    assert!(there.refuses("prs", &["--refresh"]).contains("gh is not installed"));
    there.pan("unlink-pr", &[&forge.url(old)]);
    assert!(there.refuses("link-pr", &["3", "--source", "created"]).contains("stays so"));
    desktop.supervised(&other).pan("link-pr", &[&format!("#{tax}")]);
    assert_eq!(desktop.pan(&["conv", "auto-archive-on-merge"]), "off\n");
    desktop.pan(&["conv", "auto-archive-on-merge", "on"]);
    desktop.down();

    // The laptop finds both while it does not know of the unlink.
    forge.sign_in(&laptop);
    laptop.up();
    here.pan("prs", &["--refresh"]);
    assert_eq!(links(&here), ["1 branch open", "3 branch closed"]);
    desktop.up();
    wait_for(&here, &["1 branch open", "3 unlinked closed"]);
    laptop.sync();

    // Nobody asks for this: it is a sweep's doing, with one listing for both in the worktree.
    laptop.down();
    forge.change(cart, |pull| pull.state = "MERGED");
    up_shortly_before_a_sweep(&laptop);
    // This wakes the thread that sweeps, which then sees the time.
    written[2].add_turn("go on");
    wait_for(&there, &["1 branch merged", "3 unlinked closed"]);
    wait_for(&laptop.supervised(&secret), &["3 branch closed", "1 branch merged"]);
    assert!(forge.requests().iter().all(|request| request.contains("pullRequests(")));
    assert_eq!(there.row()["archived"], true);
    eventually("the log says why", || there.prints("activity", &[]).contains("was merged"));

    // The desktop's link is not the laptop's to ask about, until the user says so there.
    assert_eq!(links(&laptop.supervised(&other)), ["2 manual unknown"]);
    laptop.supervised(&other).pan("prs", &["--refresh"]);
    wait_for(&desktop.supervised(&other), &["2 manual open"]);
    assert_eq!(listed(&laptop, "--pr", "1").len(), 2);
    assert_eq!(listed(&desktop, "--pr", &forge.url(cart)), [&*id]);
    assert!(listed(&desktop, "--pr", "3").is_empty());

    // Another remote is the project's own too, unless that would tell of an excluded one.
    shop.git(&["remote", "add", "upstream", "git@github.localhost:acme/core.git"]);
    laptop.pan(&["vault", "exclude", "--origin", "git@github.localhost:acme/core.git"]);
    assert!(here.refuses("link-pr", &["acme/core#5"]).contains("none of this project's"));
    laptop.supervised(&secret).pan("link-pr", &["acme/core#5"]);

    there.pan("link-pr", &["3"]);
    wait_for(&here, &["3 manual closed", "1 branch merged"]);
}

#[test]
fn each_forge_lists_opens_and_searches_and_is_left_alone_without_a_sign_in() {
    let machine = Machine::new("laptop");
    machine.up();
    for (forge, tool) in [(Forge::github(), "gh"), (Forge::gitlab(), "glab")] {
        let shop = forge.clone_to(&machine, tool);
        shop.git(&["switch", "--create", "cart"]);
        let written = Written::new(&machine, shop.path(), "the cart");
        let conversation = machine.supervised(&machine.conversation(&written.id).id);
        let open_pulls = json!({ "type": "open_pulls", "cwd": shop.path() });
        let issues = |query: &str| {
            let found =
                machine.api(json!({ "type": "issues", "id": conversation.id, "query": query }));
            found["issues"].as_array().unwrap().clone()
        };
        let refusal = machine.try_api(open_pulls.clone()).unwrap_err();
        assert!(refusal["hint"].as_str().unwrap().contains(&format!("{tool} auth login")));
        assert!(issues("").is_empty() && forge.requests().is_empty());

        forge.sign_in(&machine);
        let (title, body) = ("--web $(id) \"{owner}\"", "@/etc/hostname\n:branch");
        let words = ["conv", "open-pr", &conversation.id, "--draft", "--body", body, "--", title];
        machine.pan_command(&words).run().success();
        let opened = forge.pull(1);
        assert!(opened.title.ends_with(title) && opened.draft, "{opened:?}");
        assert_eq!([&*opened.body, &opened.branch, &opened.base], [body, "cart", "main"]);
        wait_for(&conversation, &["1 created draft"]);
        assert!(conversation.refuses("open-pr", &["Again"]).contains("already exists"));

        let closed = forge.open("old", "Given up");
        forge.change(closed, |pull| pull.state = "CLOSED");
        forge.change(1, |pull| {
            (pull.draft, pull.needs_review, pull.checks_fail) = (false, true, true)
        });
        let open = machine.api(open_pulls);
        assert_eq!((open.as_array().unwrap().len(), &open[0]["url"]), (1, &json!(forge.url(1))));
        conversation.pan("link-pr", &["99"]);
        let printed = conversation.prints("prs", &["--refresh"]);
        assert!(printed.contains("open, needs review, checks failing"), "{printed}");
        assert_eq!(links(&conversation), ["1 created open", "99 manual unknown"]);

        let [_, wanted] = ["Slow search", "Cart loses items"].map(|title| forge.open_issue(title));
        let found = issues("cart los");
        assert!(found.len() == 1 && issues(&format!("#{wanted}")) == found, "{found:?}");
        assert!(issues("#999").is_empty());
        let filing = json!({ "what": "issue", "to": found[0]["link"] });
        machine.api(json!({ "type": "file", "id": conversation.id, "filing": filing }));
        assert!(
            listed(&machine, "--issue", &format!("acme/shop#{wanted}")).contains(&conversation.id)
        );
        assert!(listed(&machine, "--issue", "#101").is_empty());

        forge.set_down(true);
        assert!(conversation.refuses("prs", &["--refresh"]).contains("Out of order"));
        assert!(conversation.prints("prs", &[]).contains("unknown, last open"));
    }
}
