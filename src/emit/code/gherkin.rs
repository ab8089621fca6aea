//! Gherkin: a test becomes a scenario, set-up a `Given`, a stimulus a `When` and an observation a `Then`.
//!
//! behave plays the exact values in `suite.jsonl` beside it. A checksum keeps an edited feature from seeming to pass.

use sha2::{Digest, Sha256};

use super::folder::{Folder, MARK};
use super::pytest::{PYTHON, RUNTIME};
use super::{Code, Runner};
use crate::emit::wording::{self, Wording, one_line, written};
use crate::emit::{EmitError, Emitter, Output};
use crate::overwrite::Successor;
use crate::suite::{Header, Test, Trailer, worst_severity};

struct Gherkin {
    feature: Output,
    checksum: Sha256,
    code: Box<Code>,
}

pub(crate) fn open(header: &Header, folder: Folder) -> Result<Box<dyn Emitter>, EmitError> {
    let runner = Runner {
        files: [
            &RUNTIME[..],
            &[("steps/usecast_behave.py", include_str!("../runtime/python/steps/usecast_behave.py"))],
        ]
        .concat(),
        ..Runner::new(&PYTHON, |folder| format!("run them with: behave {folder} --junit --junit-directory results"))
    };
    let mut code = Box::new(Code::open(header, folder, runner)?);
    let mut gherkin =
        Gherkin { feature: code.folder.draft("suite.feature", Successor::Other)?, checksum: Sha256::new(), code };
    let (name, provenance) = (one_line(&header.model.name), wording::provenance(header));
    let mut head = format!("# {MARK}. Do not edit.\nFeature: {name}\n  # {}\n", one_line(&provenance));
    for rule in wording::rules(header) {
        head += &format!("  # {}\n", one_line(&rule));
    }
    gherkin.put(&head)?;
    Ok(Box::new(gherkin))
}

impl Gherkin {
    fn put(&mut self, text: &str) -> Result<(), EmitError> {
        self.checksum.update(text);
        self.feature.put(text)
    }
}

impl Emitter for Gherkin {
    fn test(&mut self, test: &Test) -> Result<(), EmitError> {
        let mut scenario = format!("\n  # {}\n", one_line(&wording::facts(test)));
        let tag = |id: &str| format!(" @{}", id.replace(|c: char| !c.is_alphanumeric() && !"-.".contains(c), "_"));
        let mut tags: String = test.requirements.iter().map(|id| tag(id)).collect();
        tags.extend(worst_severity(&test.steps).map(|worst| format!(" @severity.{}", worst.name())));
        if !tags.is_empty() {
            scenario += &format!(" {tags}\n");
        }
        scenario += &format!("  Scenario: {}\n", one_line(&test.id));
        let words = Wording::new(test);
        let steps = test.steps.iter().zip(1..).map(|(step, number)| {
            let (keyword, mut sentence) = match step {
                _ if step.is_setup() => ("Given", written(|out| words.push_setup(out, step, number))),
                _ if step.is_observation() => ("Then", words.line(step, number)),
                _ => ("When", words.line(step, number)),
            };
            if wording::push_circumstances(&mut sentence, step, " [") {
                sentence.push(']');
            }
            (keyword, sentence, words.otherwise(step, number))
        });
        let closing = ("Then", "the system says nothing more".into(), words.afterwards(test));
        let mut previous = "";
        for (keyword, sentence, otherwise) in steps.chain([closing]) {
            scenario.extend(otherwise.map(|otherwise| format!("    # {}\n", one_line(&otherwise))));
            let word = if std::mem::replace(&mut previous, keyword) == keyword { "And" } else { keyword };
            scenario += &format!("    {word} {}\n", one_line(&sentence));
        }
        self.put(&scenario)?;
        self.code.test(test)
    }

    fn finish(mut self: Box<Self>, trailer: &Trailer) -> Result<Vec<String>, EmitError> {
        let checksum: String = self.checksum.finalize_reset().iter().map(|byte| format!("{byte:02x}")).collect();
        self.feature.put(format!("\n# sha256 {checksum}\n"))?;
        let notes = self.code.finish(trailer)?;
        self.feature.finish(trailer.tests)?;
        Ok(notes)
    }
}
