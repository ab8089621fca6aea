//! A JUnit report is believed only where it is consistent.
