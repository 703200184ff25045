//! `guard`, which the node runs its programs under.

use std::path::Path;

use pan_model::api::Failure;

use crate::Result;
use crate::args::Guard;

pub fn guard(Guard { lifeline, terminal, program, arguments }: Guard) -> Result {
    let error = pan_core::guard::run(lifeline, terminal, &program, &arguments);
    Err(Failure::new(format!("Cannot run {}: {error}.", Path::new(&program).display())))
}
