//! Signing in, and what a browser sees without it.

use pan_tests::Machine;
use pan_tests::browser::{Browser, role, with};

use super::conversation;

#[test]
fn d1_only_the_link_signs_a_browser_in_and_it_leaves_the_address_bar() {
    let laptop = Machine::new("laptop");
    let secret = conversation(&laptop, 1, "secrets", []);
    let url = laptop.up().url;
    laptop.conversation(&secret.session_id);
    let (bare, _) = url.split_once('#').unwrap();
    let wrong = format!("{bare}machines#token=wrong");
    let signed_out = role("heading", "This browser is not signed in");
    let signed_in = with("nav button", "secrets");

    let browser = Browser::start();
    let tab = browser.open(bare);
    tab.sees(&signed_out);
    tab.audit();
    tab.visit(&wrong);
    tab.sees(&signed_out);
    assert!(!tab.text("body").contains("secrets"));

    tab.visit(&url);
    tab.sees(&signed_in);
    assert_eq!(tab.address(), bare);
    tab.reload();
    tab.sees(&signed_in);

    // A link with a wrong token signs nobody out.
    tab.visit(&wrong);
    tab.sees(&signed_in);

    tab.visit(&format!("{bare}conversations/0123456789abcdef"));
    tab.sees(&role("heading", "Conversation not found"));
}
