//! The requests that the dashboard sends and no command stands for, each timed over the node's socket.

use crate::table::Line;
use crate::{Bench, script};

const TYPES: &str = include_str!("../../../web/ui/src/api/types.ts");

pub fn run(bench: &Bench) -> Vec<Line> {
    let (_, union) = TYPES.split_once("export type Request =").expect("requests have a type");
    let union = union.split("export type").next().unwrap_or(union);
    let all = union.split(r#""type": ""#).skip(1).filter_map(|rest| rest.split('"').next());
    script::run(bench, include_str!("requests.txt"), &all.map(String::from).collect())
}
