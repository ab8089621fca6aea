//! The results of a load test: our records, k6's and JMeter's.
#![no_main]

use std::sync::LazyLock;
use usecast::internals::base::input::Input;
use usecast::internals::load::{Plan, Terms, arbitrate};
use usecast::internals::machine::Binding;
use usecast::internals::study::Study;

static PLAN: LazyLock<Plan> = LazyLock::new(|| {
    let study = Study::parse(include_str!("../../tests/faults/inputs/load/order.usage")).unwrap();
    Plan::new(Default::default(), &study, &Binding::default(), &usecast_fuzz::job()).unwrap()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let terms = Terms { scale: None, confidence: "95%".parse().unwrap(), setup_time: None, stamps_at_end: false };
    let _ = arbitrate(&PLAN, &[Input::in_memory("results", bytes)], &terms, &usecast_fuzz::job());
});
