//! Every parser's invariants under libFuzzer. The last byte chooses the parser, so sample files seed it as they are.
#![no_main]

#[path = "../tests/rust/invariants.rs"]
mod invariants;

use invariants::{config, edit, envelope, hook_input, http_request, link, settings_json, stream};

/// A final newline selects `hook_input`.
const PARSERS: [fn(&[u8]); 8] = [envelope, stream, hook_input, http_request, config, settings_json, link, edit];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Some((last, input)) = data.split_last() {
        PARSERS[usize::from(*last) % PARSERS.len()](input);
    }
});
