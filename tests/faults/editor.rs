//! The editor and the language server, beside other programs that touch the same files.
