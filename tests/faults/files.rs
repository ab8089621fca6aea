//! No command replaces work that it cannot make again.
