//! Sequence diagrams.

use serde_json::Value;

use super::*;

fn plantuml(body: &str) -> Desk {
    Desk::with(&[("d.puml", &format!("@startuml\n{body}\n@enduml\n"))])
}

#[test]
fn a_checkout_has_the_figures_of_its_guards() {
    let desk = Desk::with(&[]);
    desk.import(&[&project("examples/import/checkout.puml")]).has(&[
        "Customer: pay({card from Card})",
        "System to Bank: charge({card})",
        "System: thanks for order {number = ?}",
        "calls Storefront.checkOut, Orders.reserve",
        "either 90%: approved",
    ]);
    // A try is repeated if it is declined and the customer goes on, twice at most.
    close(desk.imported_figures().visits("pay({card})"), 1.0 + 0.05 + 0.05 * 0.05);
}

#[test]
fn fragments_become_flow() {
    for (body, visits) in [
        ("opt\nA -> B : x\nend", 0.5),
        ("opt 20% forgets\nA -> B : x\nend", 0.2),
        ("opt discount > 20%\nA -> B : x\nend", 0.5),
        ("alt a\nA -> B : x\nelse b\nelse c\nend", 1.0 / 3.0),
        ("alt#Gold #fff [30%]\nA -> B : x\nelse 10%\nend", 0.75),
        ("loop\nA -> B : x\nend", 1.0),
        ("loop 75% wants more\nA -> B : x\nend", 3.0),
        ("loop 4 times\nloop 2\nA -> B : x\nend\nend", 8.0),
        ("loop 1..2\nA -> B : x\nend", 1.5),
        ("loop until done\nA -> B : x\nend", 2.0),
        ("loop\nopt\nA -> B : x\nend\nend", 0.5 * (0.5 + 0.25 + 0.125)),
        ("break fails\nB --> A : error\nend\nA -> B : x", 0.5),
        ("loop 2 times\nA -> B : x\nbreak\nend\nend", 1.5),
        ("par\nA -> B : x\nelse\nA -> B : x\nend", 2.0),
        ("group Setup [once]\ncritical\nA -> B : x\nend\nend", 1.0),
    ] {
        let desk = plantuml(&format!("A -> B : hello\n{body}"));
        desk.import(&["d.puml"]);
        let found = desk.imported_figures().visits("x");
        assert!((found - visits).abs() < 1e-9, "{body}: {found}");
    }
}

#[test]
fn every_kind_of_arrow_has_its_direction() {
    let to = [
        "A->B",
        "A ->> B",
        "A -\\ B",
        "A -// B",
        "A ->x B",
        "A -[#red]x B",
        "A o->o B",
        "B <- A",
        "B x<<-- A",
        "A -[#red,bold]> B",
        "A ->(10) B",
        "& A -> B ++ #gold",
        "{t} A -> \"B\" **",
    ];
    let back = ["B --> A", "A <-- B", "A \\\\- B", "A /-- B --", "B -[#0f0]-> A", "B ->]", "[<- B", "B ->?", "[o<-B"];
    let lines =
        |arrows: &[&str], text: &str| arrows.iter().map(|arrow| format!("{arrow} : {text}\n")).collect::<String>();
    let desk = plantuml(&format!(
        "actor A\n{}{}",
        lines(&to, "asks"),
        lines(&back[..5], "answers") + &lines(&back[5..], "leaves")
    ));
    let imported = desk.import(&["d.puml"]);
    assert!(!imported.said.contains("warning"), "{}", imported.said);
    let count = |line: &str| imported.source.lines().filter(|written| written.trim() == line).count();
    assert_eq!([count("A: asks"), count("System: answers"), count("System to User: leaves")], [13, 5, 4]);
}

#[test]
fn styling_notes_and_the_preprocessor_leave_only_the_messages() {
    let main = r#"@startuml
!include parts.iuml
!include https://example.org/theme.puml
!$who = "Clerk"
!procedure $ask($what)
  $who -> Till ++ : $what
  return done
!endprocedure
<style>
  note { BackGroundColor red }
</style>
skinparam sequence {
  ArrowColor blue
}
legend right
  Clerk -> Till : in a legend
endlegend
/' Clerk -> Till : in a comment
'/
participant Till [
  =Till
]
note over Till #fff
  Clerk -> Till : in a note
end note
hnote left: one line
$ask("scan <b>one</b>\nitem")
!ifdef MISSING
  Clerk -> Till : not defined
!else
  PAY(Clerk)
!endif
Till --> Clerk : GET /a/{id} // {"b":{"c":1}}
what is this
@enduml"#;
    let desk = Desk::with(&[("d.puml", main), ("parts.iuml", "!define PAY(who) who -> Till : pays")]);
    let imported = desk.import(&["d.puml"]);
    imported.has(&["Clerk: scan one item", "System: done", "Clerk: pays"]);
    imported.says(&[
        "d.puml:3:1: `https://example.org/theme.puml` is not included",
        "d.puml:34:1: this line is not understood",
    ]);
    assert_eq!(desk.imported_figures().mean(), 4.0);
}

#[test]
fn awkward_names_stay_names() {
    for name in
        ["System", "or", "1. Clerk", "a: b", "Ann as Admin", "// x", "System to Bank", "end", "Käufer {1}", "顧客"]
    {
        let body = format!(
            "title {name}\nactor \"{name}\" as A\nactor B\nB -> S : f(if, end, x, x, example_1, 'a\"b', 007)\nalt {name}\nA -> S : {name}\nelse\nS -> A : g(y, y, x = 1, count)\nS -> B : g(y, y, x = 2, count)\nend"
        );
        let desk = plantuml(&body);
        desk.import(&["d.puml"]);
        close(desk.imported_figures().mean(), 2.5);
    }
}

#[test]
fn a_ref_includes_the_other_diagram_and_system_chooses_the_border() {
    let text = "@startuml Buy\nactor U\nref over U, Web : sign in\nref over U\n  Unknown\nend ref\nU -> Web : buy\nWeb -> Db : store(order)\n@enduml\n\
        @startuml Sign in\nWeb -> Db : load()\nWeb -> U : prompts\n@enduml";
    let desk = Desk::with(&[("d.puml", text)]);
    desk.import(&["d.puml"])
        .has(&["do Sign in", "System to U: prompts", "calls Db.store"])
        .says(&["is `Web` and `Db`", "d.puml:4:1: `ref Unknown`"]);
    desk.import(&["d.puml", "--system", "db"])
        .has(&["Web: store({order from Order})", "Web: load()"])
        .says(&["`buy` from `U` to `Web` is left out"]);
    contains(&desk.refusal(&["d.puml", "--system", "Wep"]), &["no lifeline `Wep`"]);
}

const XMI: &str = r#"<xmi:XMI xmlns:xmi="http://schema.omg.org/spec/XMI/2.1" xmlns:uml="http://www.eclipse.org/uml2/3.0.0/UML" xmlns:v="urn:v">
<uml:Model xmi:id="m" name="Kiosk">
  <packagedElement xmi:type="uml:Actor" xmi:id="player" name="Player"/>
  <packagedElement xmi:type="uml:Class" xmi:id="till" name="Till">
    <ownedOperation xmi:id="op" name="charge"><ownedParameter xmi:id="p" name="amount"/></ownedOperation>
  </packagedElement>
  <packagedElement xmi:type="uml:Interaction" xmi:id="i" name="Pay: a bet">
    <ownedAttribute xmi:id="pa" type="player"/><ownedAttribute xmi:id="pb" type="till"/>
    <lifeline xmi:id="a" name="Lifeline0" represents="pa"/><lifeline xmi:id="b" represents="pb" coveredBy="r1 r2"/>
    <fragment xmi:type="uml:CombinedFragment" xmi:id="f" name="Payment" interactionOperator="alt">
      <operand xmi:id="o1" name="cash"><fragment xmi:id="s1" covered="a"/></operand>
      <operand xmi:id="o2" name="card">
        <fragment xmi:type="uml:CombinedFragment" xmi:id="l" interactionOperator="loop"><operand xmi:id="o3">
          <guard><minint xmi:type="uml:LiteralInteger" value="2"/><maxint xmi:type="uml:LiteralInteger" value="3"/></guard>
          <fragment xmi:id="s2"><covered xmi:idref="a"/></fragment>
        </operand></fragment>
      </operand>
    </fragment>
    <fragment xmi:type="uml:StateInvariant" xmi:id="inv"/>
    <message xmi:id="m1" name="inserts coins" sendEvent="s1" receiveEvent="r1"/>
    <message xmi:id="m2" signature="op" sendEvent="s2" receiveEvent="r2"/>
  </packagedElement>
</uml:Model>
<v:VariationPoint base_CombinedFragment="f"/>
</xmi:XMI>"#;

#[test]
fn a_variation_point_varies() {
    let text = "actor Player\ngroup «VariationPoint» Payment [«Variant» cash]\nPlayer -> Till : inserts coins\nelse <<Variant>> card\nloop (2, 3)\nPlayer -> Till : charge(amount)\nend\nend";
    for (name, text) in [("d.uml", XMI), ("d.puml", text)] {
        let desk = Desk::with(&[(name, text)]);
        desk.import(&[name]).has(&[
            "variation Payment: cash, card",
            "vary Payment",
            "Player: charge({amount from Amount})",
            "calls Till.charge",
        ]);
        close(desk.figures(&["model.usage", "--product", "cash"]).mean(), 1.0);
        close(desk.figures(&["model.usage", "--product", "card"]).mean(), 2.5);
    }
    Desk::with(&[("d.uml", XMI)]).import(&["d.uml"]).says(&["d.uml:19:5: a state invariant is left out"]);
}

#[test]
fn our_own_utp_imports_back_to_the_same_steps() {
    let scripts = |suite: String| {
        let step = |step: &Value| {
            let values: Vec<_> = step["args"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|one| format!("{} {}", one["value"], one["wildcard"]))
                .collect();
            format!("{} {} {values:?} {}", step["actor"], step["text"], step["within"])
        };
        let tests = suite.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        tests
            .skip(1)
            .filter_map(|test| Some(test["steps"].as_array()?.iter().map(step).collect()))
            .collect::<Vec<Vec<_>>>()
    };
    for model in ["atm", "bookstore", "library", "pump"] {
        let desk = Desk::with(&[]);
        desk.ok(&[
            "generate",
            &project(&format!("models/{model}.usage")),
            "--random",
            "3",
            "--seed",
            "5",
            "-o",
            "suite.jsonl",
        ]);
        desk.ok(&["emit", "suite.jsonl", "-o", "suite.uml"]);
        desk.import(&["suite.uml"]);
        let back = scripts(desk.ok(&["generate", "model.usage", "--most-likely", "200", "--format", "jsonl"]));
        let written = scripts(std::fs::read_to_string(desk.0.path().join("suite.jsonl")).unwrap());
        assert_eq!(written.len(), 3);
        for test in &written {
            assert!(back.contains(test), "{model}: {test:#?} is not in {back:#?}");
        }
    }
}

#[test]
fn what_cannot_be_imported_is_refused_with_its_reason() {
    let deep = format!("<a xmlns='x'>{}", "<a>".repeat(100_000));
    let nested = "alt\n".repeat(500);
    for (name, text, reason) in [
        ("a.puml", "@startuml\nclass A\nA --> B\n@enduml", "no sequence diagram"),
        ("a.puml", "@startuml\nA -> A : thinks\n@enduml", "no message passes"),
        ("a.puml", "!include a.puml", "without end"),
        ("a.puml", &nested, "nest more than"),
        ("a.uml", "<!DOCTYPE a [<!ENTITY b 'c'>]><a xmlns='x'>&b;</a>", "declares entities"),
        ("a.uml", &deep, "nest more than 500"),
        ("a.uml", "<a xmlns='x'>\n<b></a>", "a.uml:2:4"),
        ("a.uml", "<a xmlns='x'/>", "no interaction"),
        ("a.txt", "hello", "--format"),
    ] {
        contains(&Desk::with(&[(name, text)]).refusal(&[name]), &[reason]);
    }
    let desk = plantuml("A -> B : x");
    contains(&desk.run(&["import", "d.puml", "-o", "./d.puml"]).2, &["would be overwritten"]);
    contains(&desk.refusal(&["d.puml", "--bound", "3"]), &["--bound applies to"]);
}

#[test]
fn our_own_tests_import_with_each_check_or_with_a_warning() {
    let desk = Desk::with(&[("suite.jsonl", include_str!("../emit/carried.jsonl"))]);
    desk.ok(&["emit", "suite.jsonl", "-o", "suite.uml"]);
    desk.import(&["suite.uml"]).says(&[
        "`titles` is a list, or comes from what the system said, and is left out",
        "`number` is a list, or comes",
        "the text of `t` is changed",
    ]);
    let model = std::fs::read_to_string(desk.0.path().join("model.usage")).unwrap();
    let model = model.split_whitespace().collect::<Vec<_>>().join(" ");
    contains(&model, &["{titles = ?} eventually 5s", "{kg = 250 ± 1} within 1s..3s eventually 4s"]);

    desk.ok(&["emit", "suite.jsonl", "-o", "suite.puml"]);
    desk.import(&["suite.puml"]).says(&["values and timers are only words here"]);

    let desk = Desk::with(&[("m.usage", include_str!("parcels.usage"))]);
    desk.ok(&["generate", "m.usage", "--cover", "steps", "-o", "suite.uml"]);
    desk.import(&["suite.uml"]);
    let model = std::fs::read_to_string(desk.0.path().join("model.usage")).unwrap();
    contains(&model, &["{kg = 2.5 ± 2%}, {tare = 3 ± 0.5} at {celsius in -5..35}"]);
}

#[test]
fn a_name_that_the_language_knows_stays_a_name() {
    let words =
        ["new", "delete", "input", "eventually", "do", "text", "number", "sum", "list", "for", "into", "unique"];
    let lines = words.map(|word| {
        format!(
            "actor {word}\nactor \"{word} x\" as {word}2\n{word} -> S : {word}({word}, {word} = \"a: {{b\")\n\
            S --> {word} : {word} {{{word}}}\nopt {word}\n{word}2 -> S : {word} x: \"y\nend"
        )
    });
    let desk = plantuml(&lines.join("\n"));
    desk.import(&["d.puml"]);
    // Each word has two steps, and a third half of the time.
    close(desk.imported_figures().mean(), 2.5 * words.len() as f64);

    let rows = words.windows(2).map(|pair| format!("{0},{1},{0} x\n", pair[0], pair[1]));
    let desk = Desk::with(&[("t.csv", &format!("from,to,event\n{}", rows.collect::<String>()))]);
    desk.import(&["t.csv"]);
    close(desk.imported_figures().mean(), words.len() as f64 - 1.0);
}
