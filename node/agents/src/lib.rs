//! All that is particular to each coding agent, behind one interface.
