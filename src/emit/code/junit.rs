//! JUnit Jupiter: a Maven project with a test method for each test of the suite.
//!
//! Dynamic and parameterised tests would reach XML reports by their number alone, and no IDE lists them before a run.

use std::fs;
use std::path::Path;

use heck::ToLowerCamelCase;
use indexmap::IndexSet;

use super::definitions::{Binding, Definition, Language, literal};
use super::folder::{Folder, MARK};
use super::{Code, Runner};
use crate::base::files;
use crate::emit::{EmitError, Emitter, Output};
use crate::overwrite::Successor;
use crate::suite::{Header, Test, Trailer};

/// Java limits the constants of a class, so each further run of this many tests has a nested one.
const TESTS_IN_A_CLASS: u64 = 5000;
const TESTS: &str = "SuiteTest.java";
const POM: &str = include_str!("../runtime/java/pom.xml");
/// Earlier releases wrote this, to make `SuiteTest` an engine. It would now stop JUnit from starting.
const ENGINE: &str = "META-INF/services/org.junit.platform.engine.TestEngine";

const JAVA: Language = Language {
    file: "StepDefinitions.java",
    skeleton: |snippets| {
        let class = include_str!("../runtime/java/StepDefinitions.java").trim_end();
        format!("{}{snippets}}}\n", class.trim_end_matches('}'))
    },
    name: |stem, taken| taken.fresh(&stem.to_lower_camel_case(), ""),
    snippet,
};

const FILES: [(&str, &str); 11] = [
    ("UsecastRigFaults.java", include_str!("../runtime/java/UsecastRigFaults.java")),
    ("UsecastSuite.java", include_str!("../runtime/java/UsecastSuite.java")),
    ("Step.java", include_str!("../runtime/java/Step.java")),
    ("Usecast.java", include_str!("../runtime/java/Usecast.java")),
    ("UsecastPlayer.java", include_str!("../runtime/java/UsecastPlayer.java")),
    ("UsecastJudge.java", include_str!("../runtime/java/UsecastJudge.java")),
    ("UsecastMatching.java", include_str!("../runtime/java/UsecastMatching.java")),
    ("UsecastFormulas.java", include_str!("../runtime/java/UsecastFormulas.java")),
    ("UsecastNumber.java", include_str!("../runtime/java/UsecastNumber.java")),
    ("UsecastSystem.java", include_str!("../runtime/java/UsecastSystem.java")),
    ("UsecastJson.java", include_str!("../runtime/java/UsecastJson.java")),
];

struct Junit {
    class: Output,
    written: u64,
    code: Box<Code>,
}

pub(crate) fn open(header: &Header, folder: Folder) -> Result<Box<dyn Emitter>, EmitError> {
    // Classes that stand at the top of the folder stay there, and the generated ones join them.
    let (sources, pom) = if has_java_files(folder.path()) {
        let here = "<build>\n    <testSourceDirectory>${project.basedir}</testSourceDirectory>";
        ("", POM.replace("<build>", here))
    } else {
        ("src/test/java/", POM.into())
    };
    let runner = Runner {
        sources,
        files: FILES.into(),
        settings: &[("pom.xml", &pom)],
        ..Runner::new(&JAVA, |folder| format!("run them with: mvn -f {folder} test"))
    };
    let mut code = Box::new(Code::open(header, folder, runner)?);
    code.generated.push(TESTS);
    let class = code.folder.draft(&format!("{sources}{TESTS}"), Successor::Other)?;
    let mut junit = Junit { class, written: 0, code };
    junit.class.put(include_str!("../runtime/java/SuiteTest.java").trim_end().trim_end_matches('}'))?;
    Ok(Box::new(junit))
}

fn has_java_files(folder: &Path) -> bool {
    fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| files::has_extension(&entry.path(), "java"))
}

impl Junit {
    fn is_nested(&self) -> bool {
        self.written > TESTS_IN_A_CLASS
    }
}

impl Emitter for Junit {
    fn test(&mut self, test: &Test) -> Result<(), EmitError> {
        if self.written > 0 && self.written.is_multiple_of(TESTS_IN_A_CLASS) {
            let end = if self.is_nested() { "    }\n" } else { "" };
            let order = "@TestMethodOrder(MethodOrderer.MethodName.class)";
            self.class.put(format!("{end}\n    @Nested {order}\n    class From{} {{", self.written + 1))?;
        }
        self.written += 1;
        self.class.put(method(test, if self.is_nested() { "\n        " } else { "\n    " }))?;
        self.code.test(test)
    }

    fn finish(mut self: Box<Self>, trailer: &Trailer) -> Result<Vec<String>, EmitError> {
        self.class.put(if self.is_nested() { "    }\n}\n" } else { "}\n" })?;
        let engine = self.code.folder.path().join(ENGINE);
        let notes = self.code.finish(trailer)?;
        self.class.finish(trailer.tests)?;
        remove_engine(&engine)?;
        Ok(notes)
    }
}

/// A test as a method, each of whose lines begins with `line`.
fn method(test: &Test, line: &str) -> String {
    let id = literal(&test.id);
    // `assess` takes an underscore for the id's dash.
    let name = test.id.trim_start_matches('T').replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let is_reserved = |c: char| c.is_whitespace() || c.is_control() || ",()&|!".contains(c);
    let mut tags = IndexSet::from([test.id.replace(is_reserved, "_")]);
    tags.extend(test.requirements.iter().map(|requirement| requirement.replace(is_reserved, "_")));
    let tags: String = tags.iter().map(|tag| format!(" @Tag({})", literal(tag))).collect();
    format!(
        "{line}@Test @DisplayName({id}){tags}{line}void T{name}() throws Throwable {{ UsecastSuite.play({id}); }}\n"
    )
}

fn remove_engine(path: &Path) -> Result<(), EmitError> {
    if fs::read_to_string(path).is_ok_and(|text| text.starts_with(&format!("# {MARK}"))) {
        fs::remove_file(path).map_err(EmitError::at(path))?;
        for folder in path.ancestors().skip(1).take(2) {
            // This fails, as it should, where the folder has other files.
            let _ = fs::remove_dir(folder);
        }
    }
    Ok(())
}

fn snippet(definition: &Definition, binding: &Binding, name: &str) -> String {
    let keys = if let [key] = &binding.keys[..] { key.clone() } else { format!("{{{}}}", binding.keys.join(", ")) };
    let binding = format!("@Step({keys}){}", binding.comment(" //"));
    let each = |form: fn(String) -> String| {
        definition.parameters.iter().map(|name| form(literal(name))).collect::<Vec<_>>().join(", ")
    };
    let recognise = |yes: &str| format!("        // Return {yes} if `said` is this step, and false if it is not.\n");
    let (returns, parameter, hint) = match (definition.is_observation, definition.parameters.is_empty()) {
        (true, true) => ("boolean", "Object said", recognise("true")),
        (true, false) => ("Object", "Object said", recognise(&format!("Map.of({})", each(|name| name + ", ...")))),
        (false, true) => ("void", "", String::new()),
        (false, false) => {
            let hint = format!("        // Use {}.\n", each(|name| format!("args.get({name})")));
            ("void", "Map<String, Object> args", hint)
        }
    };
    format!(
        "\n    {binding}\n    {returns} {name}({parameter}) {{\n{hint}        \
         throw new UnsupportedOperationException(\"not implemented\");\n    }}\n"
    )
}
