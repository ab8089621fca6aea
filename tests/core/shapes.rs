//! Models of the shapes that real systems have, at any size. Each names its closed form.

fn each(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

/// Fields that are stored and shown again, and decide nothing. The mean length is 18.
pub(super) fn echoes(n: usize) -> String {
    let data = each(n, |i| format!("data field{i}: 0..4 = 0\n"));
    let all = each(n, |i| format!(" {{field{i}}}"));
    let edits = each(n, |i| format!("or\nUser: enters {{field{i} from 0..4}}\nSystem: shows{all}\n"));
    format!("actor User\n{data}use case Edit\nrepeat\neither 10%\nbreak\n{edits}end\nend\nend\n")
}

/// Use cases that include the next one from two places. A use has n + 1 steps.
pub(super) fn layers(n: usize) -> String {
    let level = |i: usize| {
        let way = |side: &str| format!("User: goes {side} at {i}\ndo Level {}", i + 1);
        format!("use case Level {i}\neither\n{}\nor\n{}\nend\nend\n", way("left"), way("right"))
    };
    format!("actor User\n{}use case Level {n}\nSystem: arrives\nend\nsession\ndo Level 0\nend\n", each(n, level))
}

/// Settings that are toggled one at a time. Each is toggled at all with chance 9/(n + 9).
pub(super) fn flags(n: usize) -> String {
    let data = each(n, |i| format!("data on{i}: bool = false\n"));
    let toggle = |i| {
        format!(
            "or\nUser: toggles {i}\nset on{i} = not on{i}\nif on{i}\nSystem: enables {i}\nelse\nSystem: disables {i}\nend\n"
        )
    };
    format!("actor User\n{data}use case Configure\nrepeat\neither 10%\nbreak\n{}end\nend\nend\n", each(n, toggle))
}

/// Counters that all bear on one decision, with 10^n combinations. The mean length is 20.
pub(super) fn counters(n: usize) -> String {
    let data = each(n, |i| format!("data level{i}: 0..9 = {}\n", i % 10));
    let turn = |i| format!("User: turns knob {i}\nset level{i} = (level{i} + 1) mod 10\n");
    let turns = (0..n).map(turn).collect::<Vec<_>>().join("or\n");
    let total = (0..n).map(|i| format!("level{i} * level{}", (i + 1) % n)).collect::<Vec<_>>().join(" + ");
    let answer = format!("if {total} > {}\nSystem: warns\nelse\nSystem: accepts\nend", 20 * n);
    format!("actor User\n{data}use case Mix\nrepeat\neither\n{turns}end\n{answer}\nmaybe 10%\nbreak\nend\nend\nend\n")
}
