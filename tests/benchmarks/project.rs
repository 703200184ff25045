//! A repository of any size, for the rows that move code.

use pan_tests::{Checkout, Machine, Remote};

/// The path of one of the project's files. A folder holds a hundred.
pub fn file(number: usize) -> String {
    format!("src/part_{}/file_{number}.rs", number / 100)
}

/// Commits that many files in a clone on `machine`, and pushes them.
pub fn publish(machine: &Machine, remote: &Remote, files: usize) -> Checkout {
    let checkout = machine.clone_of(remote, "code/shop");
    for number in 0..files {
        checkout.write(&file(number), format!("pub const NUMBER: usize = {number};\n").repeat(20));
    }
    checkout.commit("Add the parts");
    checkout.git(&["gc", "--quiet"]);
    checkout.git(&["push", "--quiet"]);
    checkout
}
