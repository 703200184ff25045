//! Chromium, driven through `tests/browser/driver.js` with Playwright's selectors.
//!
//! Every step also fails the test if the page has thrown, broken its content security policy or
//! fetched from another host.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Home;

/// A running browser, with a scratch home of its own.
pub struct Browser {
    driver: RefCell<(Child, BufReader<ChildStdout>)>,
    tabs: Cell<u32>,
    _home: Home,
}

/// A page with its own storage.
pub struct Tab<'a> {
    browser: &'a Browser,
    number: u32,
}

/// Selects the element with this accessible role and whole name.
pub fn role(role: &str, name: &str) -> String {
    format!("role={role}[name={}]", json!(name))
}

/// Selects the matches of a CSS selector that contain `text`.
pub fn with(selector: &str, text: &str) -> String {
    format!("{selector}:has-text({})", json!(text))
}

impl Browser {
    /// Starts the Chromium that is on `PATH`.
    pub fn start() -> Self {
        let chromium = ["chromium", "chromium-browser", "google-chrome"]
            .into_iter()
            .find_map(|name| which::which(name).ok())
            .expect("Chromium is not on PATH: run tests/install");
        let tests = Path::new(env!("CARGO_MANIFEST_DIR"));
        assert!(tests.join("browser/node_modules").exists(), "no Playwright: run tests/install");
        let home = Home::new("browser", None);
        let mut command = home.command(tests.with_file_name(".tools").join("bin/node"));
        command.arg(tests.join("browser/driver.js")).arg(chromium);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        Self { driver: RefCell::new((child, answers)), tabs: Cell::new(0), _home: home }
    }

    /// A blank tab that is signed in nowhere.
    pub fn tab(&self) -> Tab<'_> {
        Tab { browser: self, number: self.tabs.replace(self.tabs.get() + 1) }
    }

    /// A new tab at `url`.
    #[track_caller]
    pub fn open(&self, url: &str) -> Tab<'_> {
        let tab = self.tab();
        tab.visit(url);
        tab
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Waiting closes the driver's stdin, on which it closes the browser.
        let _ = self.driver.get_mut().0.wait();
    }
}

/// Declares the methods of `Tab` in `tests/browser/tab.js`, which documents them.
macro_rules! verbs {
    ($($verb:ident($($argument:ident: $type:ty),*) $(-> $answer:ty)?;)*) => {$(
        #[track_caller]
        pub fn $verb(&self, $($argument: $type),*) $(-> $answer)? {
            self.ask(json!([self.number, stringify!($verb), $($argument),*]))
        }
    )*};
}

impl Tab<'_> {
    verbs! {
        visit(url: &str);
        tunnel(url: &str);
        connect(connected: bool);
        reload();
        address() -> String;
        click(selector: &str);
        hover(selector: &str);
        enter(selector: &str, text: &str);
        choose(selector: &str, label: &str);
        press(key: &str);
        hold(key: &str, selector: &str);
        ambush(selector: &str, key: &str);
        fill(selector: &str, text: &str);
        holds(selector: &str, text: &str);
        compose(text: &str);
        upload(selector: &str, paths: &[&Path]);
        hand(selector: &str, how: &str, name: &str, bytes: &[u8]);
        sees(selector: &str);
        gone(selector: &str);
        count(selector: &str) -> usize;
        text(selector: &str) -> String;
        top(selector: &str) -> i32;
        clipboard() -> String;
        wheel(selector: &str, pixels: i32);
        resize(width: u32, height: u32);
        menu(selector: &str);
        title() -> String;
        download(selector: &str) -> String;
        attend(attending: bool);
        listen();
        notices() -> Vec<String>;
        load(url: &str, selectors: &[&str]) -> f64;
        write(text: &str);
        select(selector: &str);
        tally(selector: &str, text: &str);
        tallied() -> Vec<usize>;
        race(verb: &str, target: &str, selector: &str, text: &str) -> f64;
        tour() -> BTreeMap<String, f64>;
        keystrokes(text: &str) -> Vec<f64>;
        audit();
    }

    /// Clicks the button with this name.
    #[track_caller]
    pub fn push(&self, name: &str) {
        self.click(&role("button", name));
    }

    #[track_caller]
    fn ask<T: DeserializeOwned>(&self, request: Value) -> T {
        let (child, answers) = &mut *self.browser.driver.borrow_mut();
        writeln!(child.stdin.as_mut().unwrap(), "{request}").expect("the driver is running");
        let mut line = String::new();
        answers.read_line(&mut line).unwrap();
        let mut answer: Value = serde_json::from_str(&line).expect("the driver answers");
        if let Some(error) = answer["error"].as_str() {
            panic!("{request} failed: {error}");
        }
        serde_json::from_value(answer["ok"].take()).unwrap()
    }
}
