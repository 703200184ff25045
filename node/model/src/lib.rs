//! The vocabulary of pan and its rules, with no I/O.
