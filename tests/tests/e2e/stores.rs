//! Machines that are never on together, a store between them, and recovery with the phrase.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use pan_tests::{
    Generator, Harness, Machine, Output, Remote, Run, S3, eventually, files_under, write,
};
use serde_json::{Value, json};

use crate::support::{Written, do_some_work, keeper, restored, texts};

fn set_up(machine: &Machine, arguments: &[&str]) -> String {
    let made: Value = machine.pan_json(&[&["vault", "setup"], arguments].concat());
    made["phrase"].as_str().expect("a phrase is made").into()
}

fn recover(machine: &Machine, from: &str, phrase: &str) -> Output {
    let mut command = machine.pan_command(&["vault", "recover", from]);
    command.run_with(phrase, Duration::from_secs(120))
}

fn status(machine: &Machine) -> Value {
    machine.pan_json(&["status"])
}

/// Fails if any file under a folder has one of the texts in its name or its bytes.
fn assert_hidden(folder: &Path, texts: &[&str]) {
    let files = files_under(folder);
    assert!(!files.is_empty());
    for file in files {
        let name = file.strip_prefix(folder).unwrap().to_string_lossy();
        let all =
            format!("{name}{}", String::from_utf8_lossy(&fs::read(&file).unwrap_or_default()));
        texts.iter().for_each(|text| assert!(!all.contains(text), "{file:?} shows {text:?}"));
    }
}

#[test]
fn the_laptop_shuts_and_a_desktop_that_has_only_the_phrase_goes_on() {
    let (laptop, desktop, remote) =
        (Machine::new("laptop"), Machine::new("desktop"), Remote::new("shop"));
    let (here, there) = (laptop.clone_of(&remote, "code/shop"), desktop.clone_of(&remote, "work"));
    let folder = laptop.folder("Dropbox").join("pan");
    let store = folder.to_str().unwrap();
    Written::new(&laptop, laptop.folder("private"), "stays here");
    laptop.up();
    laptop.pan(&["vault", "exclude", laptop.folder("private").to_str().unwrap()]);
    let crowded = laptop.pan_fails(1, &["vault", "setup", here.path().to_str().unwrap()]);
    assert!(crowded.contains("holds other files"), "{crowded}");
    let unmounted = laptop.pan_fails(1, &["vault", "setup", "~/unmounted/pan"]);
    assert!(unmounted.contains("There is no folder"), "{unmounted}");
    let phrase = set_up(&laptop, &[store]);
    assert_eq!(laptop.pan_json::<Value>(&["vault", "setup", store])["phrase"], Value::Null);
    assert_eq!(status(&laptop)["peers"], json!([]), "the phrase is no machine");

    desktop.up();
    assert!(desktop.pan_fails(1, &["vault", "setup", store]).contains("pan vault recover"));
    let mut words: Vec<_> = phrase.split(' ').map(String::from).collect();
    words[6] += "qq";
    let slip = recover(&desktop, store, &words.join(" ")).exits(1).stderr;
    assert!(slip.contains(&format!("word 7, {:?}", words[6])), "{slip}");
    let mut typing = desktop.terminal(desktop.home().path(), &["pan", "vault", "recover", store]);
    typing.wait_for("24 words");
    for (word, at) in phrase.split(' ').zip(1..) {
        typing.type_text(&format!("{at}. {}\n", word.to_uppercase()));
    }
    typing.wait_for("The other members are laptop");
    assert_eq!(typing.wait_for_exit(), 0);
    desktop.down();

    do_some_work(&here);
    let session = laptop.agent(Harness::ClaudeCode).prompt(here.path(), "first words").session_id;
    let id = laptop.conversation(&session).id;
    laptop.pan(&["conv", "rename", &id, "A telling title"]);
    laptop.down();

    desktop.up();
    let resumed = desktop.resume(&id, &[]);
    assert_eq!((&*resumed.code, there.state()), ("in-place", here.state()));
    desktop.agent(Harness::ClaudeCode).prompt_resumed(&resumed, "second words");
    assert!(desktop.model().request_for("second words").contains("echo: first words"));
    assert_eq!(desktop.list().len(), 1, "what is excluded stayed");
    assert_eq!(desktop.conversation(&id).title, "A telling title");

    // Neither has an address of the other, so this goes unasked through the folder and its file events.
    laptop.up();
    eventually("the laptop has the answer", || texts(&laptop, &id, "assistant").len() == 2);
    Written::resumed(&desktop, &resumed).add_turn("third words");
    eventually("the laptop has what came later", || {
        laptop.pan(&["search", "third"]).contains("telling")
    });
    assert!(laptop.status().peers.iter().all(|peer| !peer.online));
    let secrets =
        ["telling title", "first words", "code/shop", "fn committed", "src/lib.rs", &session];
    assert_hidden(&folder, &secrets);
    assert_hidden(&laptop.pan_home(), &[&phrase]);

    desktop.down();
    laptop.sync();
    let away = folder.with_file_name("away");
    fs::rename(&folder, &away).unwrap();
    fs::create_dir(&folder).unwrap();
    let noise: String = (0..15_000).map(|_| uuid::Uuid::new_v4().to_string()).collect();
    Written::new(&laptop, laptop.folder("notes"), "while unmounted").add_turn(&noise);
    laptop.sync();
    assert!(status(&laptop)["stores"][0]["error"].as_str().unwrap().contains("not be mounted"));
    assert_eq!((files_under(&folder).len(), &status(&laptop)["unsent"]), (0, &json!(1)));
    fs::rename(&away, &folder).unwrap();
    laptop.sync();
    assert_eq!(
        (&status(&laptop)["stores"][0]["error"], &status(&laptop)["unsent"]),
        (&Value::Null, &json!(0))
    );

    laptop.pan(&["vault", "forget", "while unmounted"]);
    let before = status(&laptop)["stores"][0]["bytes"].as_u64().unwrap();
    let report = laptop.pan(&["vault", "gc", "--now"]);
    assert!(report.contains("Dropbox"), "{report}");
    assert!(status(&laptop)["stores"][0]["bytes"].as_u64().unwrap() < before - 200_000);

    laptop.pan(&["vault", "stores", "--remove", "Dropbox"]);
    assert_eq!(status(&laptop)["stores"], json!([]));
    assert!(!files_under(&folder).is_empty());
}

#[test]
fn a_bucket_takes_few_requests_and_gives_everything_back() {
    let (laptop, new, s3) = (Machine::new("laptop"), Machine::new("new"), S3::start());
    let history = Generator::new(1).history(&laptop, 30, 1_000_000);
    laptop.up();
    laptop.sync();
    let (url, endpoint) = (format!("s3://{}/pan", S3::BUCKET), s3.endpoint());
    laptop.set_env("AWS_ENDPOINT_URL", &endpoint);
    assert!(laptop.pan_fails(1, &["vault", "setup", &url]).contains("needs an access key"));
    assert_eq!(s3.take_requests(), [""; 0]);
    laptop.set_env("AWS_ACCESS_KEY_ID", S3::KEY_ID);
    laptop.set_env("AWS_SECRET_ACCESS_KEY", "wrong");
    let refused = laptop.pan_fails(1, &["vault", "setup", &url]);
    assert!(refused.contains("refused the keys"), "{refused}");
    laptop.set_env("AWS_SECRET_ACCESS_KEY", S3::SECRET);

    // A minute's poll may add a listing, so those are counted loosely.
    let count = || {
        let requests = s3.take_requests();
        let lists = requests.iter().filter(|it| it.contains("list-type")).count();
        assert!(lists <= 12, "{requests:#?}");
        ["GET", "PUT"].map(|verb| {
            requests.iter().filter(|it| it.starts_with(verb) && it.ends_with(".pack")).count()
        })
    };
    let phrase = set_up(&laptop, &[&url]);
    let [gets, puts] = count();
    assert!(gets == 0 && (1..=4).contains(&puts), "30 conversations took {gets} and {puts}");
    let keys = laptop.pan_home().join("stores.json");
    assert_eq!(fs::metadata(keys).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(!laptop.pan(&["status", "--json"]).contains(S3::SECRET));

    laptop.down();
    laptop.up();
    laptop.sync();
    assert_eq!(count(), [0, 0], "a restart moves nothing");
    let written = Written::new(&laptop, laptop.folder("secret-folder"), "secret prompt");
    laptop.sync();
    assert!(matches!(count(), [0, 1 | 2]));
    laptop.kill();

    let profile = format!(
        "[default]\naws_access_key_id={}\naws_secret_access_key={}\n",
        S3::KEY_ID,
        S3::SECRET
    );
    write(new.home().path().join(".aws/credentials"), profile);
    new.up();
    recover(&new, &format!("{endpoint}/{}/pan", S3::BUCKET), &phrase).success();
    let [gets, puts] = count();
    assert!(gets <= 16 && puts <= 3, "recovering took {gets} and {puts}");
    assert_eq!(new.list().len(), 31);
    assert_eq!(restored(&new, &written.id)[0], written.bytes());
    assert_eq!(restored(&new, &history[0].session_id)[0], fs::read(&history[0].path).unwrap());
    assert_hidden(&s3.data(), &["secret prompt", "secret-folder", &written.id]);

    let object = files_under(new.pan_home().join("vault/objects")).remove(0);
    fs::write(object, "rot").unwrap();
    let checked: Value = new.pan_json(&["vault", "check"]);
    assert_eq!((&checked["repaired"], &checked["damaged"]), (&json!(1), &json!([])));

    for _ in 0..16 {
        Written::new(&new, new.folder("notes"), "one more");
        new.sync();
    }
    assert!(s3.take_requests().iter().any(|it| it.contains("?delete")), "small packs are joined");
    assert_eq!(status(&new)["stores"][0]["error"], Value::Null);
}

#[test]
fn a_redirect_is_not_followed() {
    let [named, other] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let (url, elsewhere) =
        (format!("http://{}/b", named.local_addr().unwrap()), other.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in named.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let head = format!(
                "HTTP/1.1 307 X\r\nLocation: http://{elsewhere}/\r\nConnection: close\r\n\r\n"
            );
            stream.write_all(head.as_bytes()).unwrap();
        }
    });
    let laptop = Machine::new("laptop");
    laptop.set_env("AWS_ACCESS_KEY_ID", "id");
    laptop.set_env("AWS_SECRET_ACCESS_KEY", "secret");
    laptop.up();
    let refused = laptop.pan_fails(1, &["vault", "setup", &url]);
    assert!(refused.contains("sends requests on"), "{refused}");
    other.set_nonblocking(true).unwrap();
    assert!(other.accept().is_err());
    assert_eq!(status(&laptop)["phrases"], json!([]), "a setup that fails makes no phrase");
}

#[test]
fn the_phrase_recovers_from_a_keeper_until_it_is_replaced() {
    let [laptop, new] = ["laptop", "new"].map(Machine::new);
    laptop.up();
    let nas = keeper("nas", &laptop);
    let address = nas.status().listen.to_string();
    let before = Written::new(&laptop, laptop.folder("notes"), "before");
    let old = set_up(&laptop, &[]);
    let phrase = set_up(&laptop, &["--new-phrase", "--yes"]);
    laptop.pan(&["vault", "rotate-key"]);
    let after = Written::new(&laptop, laptop.folder("notes"), "after");
    laptop.sync();
    laptop.kill();

    new.up();
    assert!(recover(&new, &address, &old).exits(1).stderr.contains("removed or replaced"));
    let other = "abandon ".repeat(23) + "art";
    assert!(recover(&new, &address, &other).exits(1).stderr.contains("not one of this vault's"));
    assert!(new.status().peers.is_empty());
    recover(&new, &address, &phrase).success();
    for written in [before, after] {
        assert_eq!(restored(&new, &written.id)[0], written.bytes());
    }
}

#[test]
fn stock_age_and_zstd_open_an_object_by_the_format_page() {
    let laptop = Machine::new("laptop");
    let transcript = Generator::new(1).history(&laptop, 1, 400_000).remove(0);
    laptop.up();
    laptop.sync();
    let page = include_str!("../../../docs/format.md");
    let script = page.split_once("```sh\n").unwrap().1.split_once("```").unwrap().0;
    laptop.home().install("age", &pan_tests::pinned("age"));
    laptop.home().install("zstd", &pan_tests::system("zstd"));
    let transcript = fs::read_to_string(transcript.path).unwrap();
    let objects = files_under(laptop.pan_home().join("vault/objects"));
    let mut opened = objects.iter().map(|object| {
        let mut shell = laptop.command(&["sh", "-ec", script]);
        shell.current_dir(laptop.folder("scratch")).env("OBJECT", object);
        shell.run().success().stdout
    });
    assert!(opened.any(|text| text.len() > 10_000 && transcript.contains(&text)));
}
