//! The decision diagram against brute force and closed forms.

use std::collections::BTreeSet;

use num_bigint::BigUint;
use usecast::internals::base::job::Job;
use usecast::internals::family::Space;
use usecast::internals::model::Product;
use usecast::internals::study::Study;

use crate::family::lines::{Writer, brute_force};

fn study(variability: &str) -> Study {
    Study::parse(&format!("{variability}\nactor User\nsession\nUser: acts\nend\n")).unwrap()
}

fn pairs(products: &[Product]) -> BTreeSet<(usize, bool, usize, bool)> {
    let of =
        |has: &Vec<bool>| (0..has.len()).flat_map(|a| (0..=a).map(move |b| (a, has[a], b, has[b]))).collect::<Vec<_>>();
    products.iter().flat_map(|product| of(&product.has.raw)).collect()
}

#[test]
fn small_lines_agree_with_brute_force() {
    let mut empty = 0;
    for seed in 0..200 {
        let text = Writer::new(seed).variability(1 + seed as usize % 4, seed as usize % 5);
        let study = study(&text);
        let family = &study.model.family;
        let all = brute_force(&study.model.family);
        let Ok(space) = Space::new(family) else {
            assert_eq!(all, [], "{text}");
            empty += 1;
            continue;
        };
        assert_eq!(space.count(), all.len().into(), "{text}");
        let always =
            |value| family.variants.keys().filter(|&id| all.iter().all(|one| one.has[id] == value)).collect::<Vec<_>>();
        assert_eq!(space.dead_and_mandatory(), [always(false), always(true)], "{text}");
        let set = space.pairwise(&[], &Job::default()).unwrap();
        assert!(set.products.iter().all(|product| all.contains(product)), "{text}");
        assert_eq!(pairs(&set.products), pairs(&all), "{text}");
        assert_eq!(set.pairs, pairs(&all).iter().filter(|(a, _, b, _)| a != b).count(), "{text}");
    }
    assert!((5..100).contains(&empty), "{empty} lines have no product");
}

#[test]
fn two_hundred_variants_are_counted() {
    let names = |prefix: &str, size: usize| (0..size).map(|n| format!("{prefix}{n}")).collect::<Vec<_>>().join(", ");
    let each = |size: usize, line: &dyn Fn(usize) -> String| (0..size).map(line).collect::<String>();
    let power = |base: u32, exponent| BigUint::from(base).pow(exponent);
    let choose_half = (1..=100u32).fold(BigUint::from(1u32), |ways, k| ways * (100 + k) / k);
    let two_sets = format!("variation A 0..n: {}\nvariation B 0..n: {}\n", names("a", 100), names("b", 100));
    for (text, count) in [
        (format!("variation A 1..n: {}", names("a", 200)), power(2, 200) - 1u32),
        (format!("variation A 100: {}", names("a", 200)), choose_half),
        (each(50, &|n| format!("variation P{n}: {}\n", names(&format!("v{n}_"), 4))), power(4, 50)),
        // Each pair has three states. In the order of the file this diagram has 2^100 nodes.
        (two_sets + &each(100, &|n| format!("rule a{n} requires b{}\n", n * 37 % 100)), power(3, 100)),
        // A chain of requirements is cut at one of 201 places.
        (
            format!("variation A 0..n: {}\n", names("a", 200))
                + &each(199, &|n| format!("rule a{n} requires a{}\n", n + 1)),
            201u32.into(),
        ),
    ] {
        assert_eq!(Space::new(&study(&text).model.family).unwrap().count(), count);
    }
}
