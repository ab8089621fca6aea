use rand::prelude::*;
use usecast::internals::base::fingerprint::fingerprint;
use usecast::internals::syntax::format;

use super::*;

/// The same model as someone else might have typed it.
pub(super) fn untidy(text: &str, random: &mut ChaCha8Rng) -> String {
    let line_break = *["\n", "\r\n"].choose(random).unwrap();
    let mut out = String::new();
    for (number, line) in text.lines().enumerate() {
        let mut line = line.trim().to_string();
        let keyword = line.split(' ').next().unwrap().to_string();
        if ["if", "set", "data", "param", "either", "or", "end", "goto", "extension"].contains(&keyword.as_str())
            && !line.contains("//")
        {
            let (code, title) = line.split_at(line.find(':').filter(|_| keyword != "data").unwrap_or(line.len()));
            let mut code = code.to_string();
            for (tidy, typed) in [
                (" == ", "=="),
                (" + ", "+"),
                (" - ", "   -"),
                (" and ", " AND "),
                (" when ", "\tWhen  "),
                ("..", " .. "),
                ("%", " %"),
            ] {
                code = if random.random() { code.replace(tidy, typed) } else { code };
            }
            line = code.replacen(&keyword, &keyword.to_uppercase(), usize::from(random.random::<bool>())) + title;
        }
        match random.random_range(0..10) {
            0 => out += &format!("  //above {number}:  \"x\" {{{line_break}"),
            1 => line += &format!("\t// beside  {number} 𝄞"),
            2 => out += &format!(" {line_break}{line_break}"),
            _ => {}
        }
        out += &format!("{}{line} {line_break}", ["", " ", "\t", "\u{a0}  ", "       "].choose(random).unwrap());
    }
    out
}

#[test]
fn the_shipped_models_have_the_layout() {
    for (name, text) in models() {
        assert_eq!(format(&text).unwrap(), text, "{name}");
    }
}

#[test]
fn any_typing_of_a_model_comes_to_the_same_code_and_keeps_its_comments() {
    let code = |text: &str| {
        let document = parse(text);
        let lines = document.files[0].lines.iter().filter(|line| !line.code.range().is_empty());
        lines.map(|line| text[line.span.start as usize..line.code.end as usize].to_string()).collect::<Vec<_>>()
    };
    for (name, text) in models() {
        let expected = digest(&text);
        for seed in 0..6 {
            let typed = untidy(&text, &mut random(seed));
            let tidy = format(&typed).unwrap_or_else(|errors| panic!("{errors:?}\n{typed}"));
            assert_eq!(code(&tidy), code(&text), "{name}, seed {seed}");
            assert_eq!(comments(&parse(&tidy)), comments(&parse(&typed)), "{name}, seed {seed}");
            assert_eq!(format(&tidy).unwrap(), tidy, "{name}, seed {seed}");
            assert_eq!(digest(&tidy), expected, "{name}, seed {seed}");
            assert_eq!(tidy.matches("\r\n").count(), if typed.contains('\r') { tidy.lines().count() } else { 0 });
        }
    }
}

/// A slip of a finger often leaves a model that still parses, and is one that nobody would think to write.
#[test]
fn a_mistyped_model_is_refused_or_keeps_its_meaning() {
    let (mut random, mut formatted) = (random(1), 0);
    let meaning = |text: &str| Study::parse(text).ok().map(|study| fingerprint(&*study.model, 32));
    for (_, text) in models().iter().cycle().take(330) {
        let mut typed: Vec<char> = text.chars().collect();
        let at = random.random_range(0..typed.len());
        let slip =
            ["", " ", ":", " //", "\n", "-", ".", "(", "\"", "é", ",", "1", "\u{200b}"].choose(&mut random).unwrap();
        typed.splice(at..at + usize::from(random.random::<bool>()), slip.chars());
        let typed: String = typed.into_iter().collect();
        if let Ok(tidy) = format(&typed) {
            assert_eq!(format(&tidy).as_ref(), Ok(&tidy), "{typed}");
            assert_eq!(meaning(&tidy), meaning(&typed), "{typed}");
            formatted += 1;
        }
    }
    assert!(formatted > 100, "{formatted}");
}

#[test]
fn each_kind_of_line_is_spaced_and_its_text_is_kept() {
    for (typed, tidy) in [
        ("ACTOR  A   b AS  Web", "actor A b as Web"),
        ("requirement R-1  FROM “a // b” :it's  \"so // no\"", "requirement R-1 from “a // b”: it's  \"so  // no\""),
        ("param p=-(1+2)*max( 1,-2e-3 )", "param p = -(1 + 2) * max(1, -2e-3)"),
        ("data d:-1 .. p-1=0", "data d: -1..p - 1 = 0"),
        ("data And:a|b", "data And: a | b"),
        ("invariant: NOT(And==a)OR d IN(1,2)", "invariant not (And == a) or d in (1, 2)"),
        ("pool P\nx (p) :\"a  // b\",-1,NULL\nend", "pool P\n  x (p): \"a  // b\", -1, null\nend"),
        (
            "class C :UP  TO(a+1)*2\nt:text='a:  =b' // c\nend",
            "class C: up to (a + 1) * 2\n  t: text = 'a:  =b'            // c\nend",
        ),
        ("pool P\nx:column ( \"a  .csv\" ,\"b: //\" )\nend", "pool P\n  x: column(\"a  .csv\", \"b: //\")\nend"),
        ("invariant sum( h.n FOR h IN True WHERE(h.n>1) )>0", "invariant sum(h.n for h in True where (h.n > 1)) > 0"),
        (
            "use case U\nINPUT a:0..1=0\nTRY  V  w:a=-1,b=\"x,y:z\"+c\nNEW  Or AS o.p\nDELETE o.p\nend",
            "use case U\n  input a: 0..1 = 0\n  try V w: a = -1, b = \"x,y:z\" + c\n  new Or as o.p\n  delete o.p\nend",
        ),
        (
            "session\n1.System: a {x+/-1}\nWITHIN 1 S .. 2 s\nEventually 5 MIN\nset(if a==b then c else d).t=\":\"\nend",
            "session\n  1. System: a {x+/-1}\n     within 1s..2s\n     eventually 5min\n     set (if a == b then c else d).t = \":\"\nend",
        ),
        (
            "use case U\ninterrupts:EVERY 1.5 D*(n+1)WHEN not a\npriority:  +2\nDuring:A   b\nSystem: x\nTAKES 40 h+1 d\nCOSTS(n)*2S\nSeverity MAJOR\nend",
            "use case U\n  interrupts: every 1.5d * (n + 1) when not a\n  priority: +2\n  During: A b\n  System: x\n  takes 40h + 1d\n  costs (n) * 2s\n  severity major\nend",
        ),
        ("use case U\ninterrupts:When d>1\nend", "use case U\n  interrupts: when d > 1\nend"),
        ("use case U\ninterrupts:(every)*1 %\nend", "use case U\n  interrupts: (every) * 1%\nend"),
        (
            "session\n1.PARALLEL\nDO A:n=1\ndo B\nend\nend",
            "session\n  1. parallel\n       do A: n = 1\n       do B\n     end\nend",
        ),
        ("variation V 0 .. n:a,b", "variation V 0..n: a, b"),
        ("profile Night  owl 12.5 %\np=1\n\nend", "profile Night owl 12.5%\n  p = 1\nend"),
        (
            "workload W\nTHINK  time exponential( 5 S )\npercentage 95% 0s .. 1 min:a  b\nend",
            "workload W\n  think time exponential(5s)\n  percentage 95% 0s..1min: a  b\nend",
        ),
        (
            "session\n1.system :a  {x=1}:b\nEITHER:  A  b\nor:\nend\nend",
            "session\n  1. System: a  {x=1}:b\n     either: A  b\n     or\n     end\nend",
        ),
    ] {
        let found = format(typed).map(|text| text.trim_end().to_string());
        assert_eq!(found.unwrap(), tidy);
    }
}
