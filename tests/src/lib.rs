//! Real nodes, real agents and a real browser; the simulation; benchmarks.
