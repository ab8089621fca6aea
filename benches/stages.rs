//! Each stage on its own: `cargo bench`.
#![allow(clippy::unwrap_used)]

use std::hint::black_box;
use std::path::Path;

use criterion::{Criterion, criterion_group, criterion_main};
use usecast::internals::analysis::{Analysis, Usage};
use usecast::internals::base::diagnostic::Diagnostic;
use usecast::internals::base::job::Job;
use usecast::internals::chain::Chain;
use usecast::internals::machine::{Binding, Machine};
use usecast::internals::sample::{Generator, Ranking, Request, SamplingPlan, Wanted};
use usecast::internals::study::Study;
use usecast::internals::suite::Plan;

fn twin(name: &str, size: u32) -> Machine {
    let study = Study::open(Path::new(&format!("benches/twins/{name}.usage")), &[format!("N={size}")]).unwrap();
    study.machine(&Binding::default()).unwrap()
}

fn reading(criterion: &mut Criterion) {
    let text = include_str!("../models/bookstore.usage");
    criterion.bench_function("parse and check bookstore", |bench| bench.iter(|| Study::parse(black_box(text))));
    let study = Study::parse(text).unwrap();
    criterion.bench_function("bind bookstore", |bench| bench.iter(|| study.machine(&Binding::default())));
}

fn solving(criterion: &mut Criterion) {
    let job = Job::default();
    // Row by row, by fronts, and by iteration.
    for (name, size) in [("shop", 90), ("stiff", 150), ("grid", 45)] {
        let machine = twin(name, size);
        let (chain, _) = Chain::build(&machine, &job).unwrap();
        let mut group = criterion.benchmark_group(format!("{name} {size}"));
        group.sample_size(10);
        group.bench_function("explore", |bench| bench.iter(|| Chain::build(&machine, &job)));
        group.bench_function("solve", |bench| bench.iter(|| Usage::solve(&chain, |_| false, &job)));
        group.bench_function("with occurrence", |bench| bench.iter(|| Usage::solve(&chain, Analysis::has_row, &job)));
    }
}

fn sampling(criterion: &mut Criterion) {
    let (machine, job) = (twin("shop", 7), Job::default());
    let (chain, _) = Chain::build(&machine, &job).unwrap();
    criterion.bench_function("rank 10,000 of shop", |bench| {
        bench.iter(|| Ranking::new(&chain, Wanted::Count(10_000), false, &job))
    });
    let plan = Plan {
        tests: 10_000,
        failures: 0,
        reliability: None,
        mtbf: None,
        confidence: "0.95".into(),
        sequential: false,
    };
    let request = Request { sampling: SamplingPlan::Random(plan), seed: 1, through: None, shard: None };
    let generator = Generator::new(&machine, None, &request, &job).unwrap();
    criterion
        .bench_function("draw 10,000 of shop", |bench| bench.iter(|| generator.stream(|_| Ok::<_, Diagnostic>(()))));
}

criterion_group!(stages, reading, solving, sampling);
criterion_main!(stages);
