//! The node's threads for work that blocks.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;

use crate::error::{Error, Result};
use crate::node::Node;
use crate::{capture, code, indexer, pulls, summarising, upkeep};

/// More would only wait for the index and the disk.
const MAX_IMPORTERS: usize = 4;

type Worker = (&'static str, fn(&Arc<Node>));

pub fn start(node: &Arc<Node>) -> Result<()> {
    let mut workers: Vec<Worker> = vec![("index", indexer::work), ("upkeep", upkeep::work)];
    if !node.is_keeper() {
        workers.extend::<[Worker; 5]>([
            ("read-ahead", indexer::read_ahead),
            ("capture", capture::follow),
            ("code", code::work),
            ("pulls", pulls::work),
            ("summaries", summarising::work),
        ]);
        let importers = thread::available_parallelism().map_or(1, usize::from).min(MAX_IMPORTERS);
        workers.extend(std::iter::repeat_n::<Worker>(("import", capture::import), importers));
    }
    for (name, work) in workers {
        let own = node.clone();
        // A node that has lost a worker would look well and save nothing. The next command starts a new one.
        let guarded = move || {
            if catch_unwind(AssertUnwindSafe(|| work(&own))).is_err() {
                std::process::abort();
            }
        };
        let spawned = thread::Builder::new().name(name.into()).spawn(guarded);
        spawned.map_err(Error::at(node.home.path()))?;
    }
    Ok(())
}

/// Lowers this thread's priority. Only on Linux has a thread one of its own.
pub fn give_way(niceness: i32) {
    if cfg!(target_os = "linux") {
        let _ = rustix::process::setpriority_process(None, niceness);
    }
}
