//! The formats that can be imported. A new one is a reader and a row of [`FORMATS`].
//!
//! The values of `--format`, their help, the detection of formats and the check of options all come from the rows.

use std::fmt;

use clap::builder::PossibleValue;
use indexmap::IndexSet;

use super::model_text::ModelText;
use super::{Options, Outcome, Reading, graph, sequence, unreadable};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::list;
use crate::base::files;
use crate::base::input::Input;

/// How much of a file is searched for a [`Signature`].
const SNIFFED_BYTES: u64 = 1 << 16;

#[derive(Clone, Copy)]
pub struct Format {
    /// The value of `--format`.
    name: &'static str,
    aliases: &'static [&'static str],
    help: &'static str,
    /// In lower case. One that several formats have is left to their signatures.
    extensions: &'static [&'static str],
    signature: Option<Signature>,
    /// What messages call such files. Only files of one kind can be imported together.
    kind: &'static str,
    options: &'static [Flag],
    reader: Reader,
}

static FORMATS: &[Format] = &[
    Format {
        name: "uml",
        aliases: &[],
        help: "Sequence diagrams in Eclipse UML2 XMI",
        extensions: &[],
        signature: Some(Signature::XmlNamespace),
        kind: "sequence diagrams",
        options: &[Flag::System],
        reader: Reader::Sequence(sequence::uml::read),
    },
    Format {
        name: "plantuml",
        aliases: &[],
        help: "Sequence diagrams in PlantUML",
        extensions: &["puml", "plantuml", "pu", "wsd", "iuml"],
        signature: Some(Signature::Text("@startuml")),
        kind: "sequence diagrams",
        options: &[Flag::System],
        reader: Reader::Sequence(sequence::plantuml::read),
    },
    Format {
        name: "graphwalker",
        aliases: &[],
        help: "GraphWalker's JSON",
        extensions: &["json"],
        signature: None,
        kind: "GraphWalker models",
        options: &[Flag::Start, Flag::EndAt, Flag::MeanLength, Flag::Bound],
        reader: Reader::GraphWalker(graph::json::read),
    },
    Format {
        name: "graphml",
        aliases: &[],
        help: "GraphWalker's yEd GraphML",
        extensions: &["graphml"],
        signature: Some(Signature::XmlTag("<graphml")),
        kind: "GraphWalker models",
        options: &[Flag::Start, Flag::EndAt, Flag::MeanLength, Flag::Bound],
        reader: Reader::GraphWalker(graph::graphml::read),
    },
    Format {
        name: "tml",
        aliases: &[],
        help: "The Model Language of usage chains",
        extensions: &["tml"],
        signature: None,
        kind: "TML models",
        options: &[],
        reader: Reader::Whole(graph::tml::read),
    },
    Format {
        name: "table",
        aliases: &["csv", "xlsx"],
        help: "A transition matrix or an edge list, in CSV or a workbook",
        extensions: &["csv", "tsv", "xlsx", "xlsm", "xls", "ods"],
        signature: None,
        kind: "tables",
        options: &[Flag::Start, Flag::EndAt, Flag::MeanLength, Flag::Counts],
        reader: Reader::Whole(graph::table::read),
    },
];

/// The reader of one file, by what it gives.
#[derive(Clone, Copy)]
enum Reader {
    /// Diagrams, which become use cases together with those of other files.
    Sequence(fn(Input, &mut Reading) -> Outcome<sequence::Diagrams>),
    /// Models, which are joined to those of other files by their shared states.
    GraphWalker(fn(Input, &mut Reading) -> Outcome<Vec<graph::elements::Model>>),
    /// A whole model.
    Whole(fn(Input, &mut Reading) -> Outcome<ModelText>),
}

/// What the beginning of a file holds. Where several fit, the one that is declared first is the most telling.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Signature {
    XmlTag(&'static str),
    XmlNamespace,
    Text(&'static str),
}

impl Signature {
    fn fits(self, beginning: &str) -> bool {
        let is_xml = beginning.trim_start().starts_with('<');
        match self {
            Signature::XmlTag(tag) => is_xml && beginning.contains(tag),
            Signature::XmlNamespace => is_xml && beginning.contains("xmlns"),
            Signature::Text(text) => beginning.contains(text),
        }
    }
}

/// An option that applies to some formats only.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flag {
    System,
    Start,
    EndAt,
    MeanLength,
    Bound,
    Counts,
}

/// The options that are given, each with its spelling.
fn given_flags(options: &Options) -> impl Iterator<Item = (Flag, &'static str)> {
    let Options { format: _, system, start, end_at, mean_length, bound, counts } = options;
    let flags = [
        (!system.is_empty(), (Flag::System, "--system")),
        (start.is_some(), (Flag::Start, "--start")),
        (!end_at.is_empty(), (Flag::EndAt, "--end-at")),
        (mean_length.is_some(), (Flag::MeanLength, "--mean-length")),
        (bound.is_some(), (Flag::Bound, "--bound")),
        (*counts, (Flag::Counts, "--counts")),
    ];
    flags.into_iter().filter(|(is_given, _)| *is_given).map(|(_, flag)| flag)
}

/// Reads these inputs into one model.
pub(super) fn read(inputs: &[Input], reading: &mut Reading) -> Outcome<ModelText> {
    let mut formats = Vec::new();
    for &input in inputs {
        formats.push(match reading.options.format {
            Some(stated) => stated,
            None => detect(input)?,
        });
    }
    let Some(first) = formats.first() else { return Err(Diagnostic::general("there is no file to import")) };
    let is_one_kind = formats.iter().all(|format| format.kind == first.kind);
    for (flag, spelling) in given_flags(reading.options) {
        let applies = |format: &Format| format.options.contains(&flag);
        if !is_one_kind || !formats.iter().all(applies) {
            let kinds: IndexSet<_> =
                FORMATS.iter().filter(|format| applies(format)).map(|format| format.kind).collect();
            let error = Diagnostic::general(format!("{spelling} applies to {} alone", list(kinds, "and")));
            return Err(error.help("leave it out"));
        }
    }
    if !is_one_kind {
        return Err(not_one_model());
    }

    let mut diagrams = sequence::Diagrams::default();
    let mut models = Vec::new();
    for (&input, format) in inputs.iter().zip(&formats) {
        match format.reader {
            Reader::Sequence(read) => diagrams.append(read(input, reading)?),
            Reader::GraphWalker(read) => models.extend(read(input, reading)?),
            Reader::Whole(read) if inputs.len() == 1 => return read(input, reading),
            Reader::Whole(_) => return Err(not_one_model()),
        }
    }
    if models.is_empty() {
        diagrams.translate(inputs[0], reading)
    } else {
        graph::walker::join(&models, inputs, reading)
    }
}

fn not_one_model() -> Diagnostic {
    Diagnostic::general("these files do not make one model")
        .help("give sequence diagrams, or GraphWalker models, or one table, or the one main file of a TML model")
}

/// By the file's name, or else by how it begins.
fn detect(input: Input) -> Outcome<Format> {
    let extension = input.path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let by_name: Vec<_> = FORMATS.iter().filter(|format| format.extensions.contains(&&*extension)).collect();
    if let [only] = by_name[..] {
        return Ok(*only);
    }
    let beginning = input.beginning(SNIFFED_BYTES).map_err(|error| unreadable(input.path, files::explain(&error)))?;
    let fitting = FORMATS.iter().filter(|format| format.signature.is_some_and(|signature| signature.fits(&beginning)));
    fitting.min_by_key(|format| format.signature).copied().ok_or_else(|| {
        Diagnostic::general(format!("the format of `{}` is not known", input.path.display()))
            .help(format!("add --format {}", list(FORMATS.iter().map(|format| format.name), "or")))
    })
}

impl clap::ValueEnum for Format {
    fn value_variants<'a>() -> &'a [Self] {
        FORMATS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name).aliases(self.aliases).help(self.help))
    }
}

impl fmt::Debug for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::job::Job;
    use crate::import::read_unchecked;

    fn text(name: &str, content: &str) -> String {
        read_unchecked(Input::in_memory(name, content.as_bytes()), &Options::default(), &Job::default()).unwrap()
    }

    #[test]
    fn each_format_is_detected_and_read_from_memory() {
        let uml = r#"<Model xmlns:xmi="x"><Interaction xmi:id="i" name="Buy">
            <lifeline xmi:id="a" name="A" coveredBy="s"/><lifeline xmi:id="b" name="B" coveredBy="r"/>
            <message xmi:id="m" name="pays" sendEvent="s" receiveEvent="r"/></Interaction></Model>"#;
        let json = r#"{"vertices": [{"id": "v", "name": "pays"}], "startElementId": "v"}"#;
        let graphml = r#"<graphml xmlns="x"><key id="k" attr.name="label"/><graph><node id="v"/>
            <edge source="start" target="v"><data key="k">pays</data></edge></graph></graphml>"#;
        let samples = [
            ("a.xml", uml),
            ("a.txt", "@startuml\nA -> B: pays\n@enduml"),
            ("a.json", json),
            ("a.xml", graphml),
            ("a.tml", "model M [Enter] \"pays\" [Exit] end"),
            ("a.csv", "from,to,step\na,b,pays"),
        ];
        assert_eq!(samples.len(), FORMATS.len());
        for ((name, content), format) in samples.into_iter().zip(FORMATS) {
            assert_eq!(detect(Input::in_memory(name, content.as_bytes())).unwrap().name, format.name);
            assert!(text(name, content).contains(": pays"), "{format:?}");
        }
    }

    #[test]
    fn text_in_memory_includes_no_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("part.puml");
        files::write(&path, "A -> B: leaves").unwrap();
        assert!(!text("a.puml", &format!("A -> B: pays\n!include {}", path.display())).contains("leaves"));
    }
}
