//! The formatter. What it has laid out, it leaves alone.
#![no_main]

use usecast::internals::syntax::format;

libfuzzer_sys::fuzz_target!(|text: &str| {
    usecast_fuzz::on_large_stack(|| {
        if let Ok(formatted) = format(text) {
            assert_eq!(format(&formatted).as_ref(), Ok(&formatted));
        }
    });
});
