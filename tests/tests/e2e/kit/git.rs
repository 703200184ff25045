//! The state of a checkout tells apart every kind of work.

use pan_tests::{Checkout, Machine, Remote};

#[test]
fn two_clones_are_equal_until_each_kind_of_work_is_done_in_one() {
    let remote = Remote::new("shop");
    let here = Machine::new("laptop").clone_of(&remote, "code/shop");
    let there = Machine::new("desktop").clone_of(&remote, "src/store");
    let steps: [fn(&Checkout); 5] = [
        |shop| _ = shop.git(&["switch", "--create", "cart"]),
        |shop| shop.write("README.md", "changed\n"),
        |shop| _ = shop.git(&["add", "README.md"]),
        |shop| shop.write("notes/new.txt", "one\n"),
        |shop| shop.write("notes/new.txt", "two\n"),
    ];
    for step in steps {
        step(&here);
        assert_ne!(here.state(), there.state());
        step(&there);
        assert_eq!(here.state(), there.state());
    }

    here.commit("Add a cart");
    assert!(here.state().log.lines().next().unwrap().ends_with(" Add a cart"));
    assert_eq!(here.state().status, "");
}
