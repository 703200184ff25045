//! `guard`, which the node runs its programs under.

use std::path::Path;

use pan_model::api::Failure;

use crate::Result;
use crate::args::Guard;

pub fn guard(Guard { lifeline, lock, terminal, program, arguments }: Guard) -> Result {
    let error = pan_core::guard::run(lifeline, lock.as_deref(), terminal, &program, &arguments);
    Err(Failure::new(format!("Cannot run {}: {error}.", Path::new(&program).display())))
}
