//! Running agents: processes, queues, cards and terminals.
