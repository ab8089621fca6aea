//! A client's messages to the language server, one on each line.
#![no_main]

use usecast::internals::lsp::replay;

libfuzzer_sys::fuzz_target!(|text: &str| {
    // An inclusion would lead the server to files of this machine.
    if text.to_lowercase().contains("include") {
        return;
    }
    let messages = text.lines().filter_map(|line| serde_json::from_str(line).ok());
    usecast_fuzz::on_large_stack(|| replay(messages, usecast_fuzz::job().max_states));
});
