//! What goes wrong under supervision: agents that fail, nodes that stop, rival writers and bad input.

mod agents;
mod input;
mod restarts;
mod rivals;
