//! Tells apart the files of several builds, so that each can be assessed on its own.

use std::path::PathBuf;

use indexmap::IndexMap;

use super::inputs::{Inputs, open_run, open_suite};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::suite::Header;

/// What a file of results, or a folder of reports, is about.
struct Subject {
    build: Option<String>,
    /// Those of the suites that it has results for.
    tags: Vec<String>,
}

/// The suites and results of each build, in the order in which the builds come. Unless two are named, all are of one.
pub fn by_build(paths: &[PathBuf], job: &Job) -> Result<Vec<Vec<PathBuf>>, Diagnostic> {
    let mut suites = Vec::new();
    let mut results = Vec::new();
    for path in paths {
        let inputs = Inputs::sort(std::slice::from_ref(path))?;
        if inputs.has_results() {
            results.push((path, inputs));
        } else if !inputs.suites.is_empty() {
            suites.push((path, open_suite(path)?.0));
        }
    }
    if results.len() < 2 {
        return Ok(vec![paths.into()]);
    }
    let subjects: Vec<_> = results.into_iter().map(|(path, inputs)| (path, subject(inputs, &suites, job))).collect();
    let mut names = subjects.iter().filter_map(|(_, subject)| subject.as_ref().ok()?.build.as_ref());
    if names.next().is_none_or(|first| names.all(|name| name == first)) {
        return Ok(vec![paths.into()]);
    }

    let mut builds = IndexMap::<String, Vec<PathBuf>>::new();
    for (path, subject) in subjects {
        let Subject { build, tags } = subject?;
        let files = builds.entry(build.ok_or_else(|| unnamed(path))?).or_default();
        for (suite, header) in &suites {
            if tags.contains(&header.tag) && !files.contains(suite) {
                files.push(PathBuf::clone(suite));
            }
        }
        files.push(path.clone());
    }
    if let Some((suite, _)) = suites.iter().find(|(suite, _)| !builds.values().any(|files| files.contains(suite))) {
        let message = format!("none of these builds has a result for the tests of `{}`", suite.display());
        return Err(Diagnostic::general(message).help("give its results too, or leave it out"));
    }
    Ok(builds.into_values().collect())
}

fn subject(mut inputs: Inputs, suites: &[(&PathBuf, Header)], job: &Job) -> Result<Subject, Diagnostic> {
    if let Some(path) = inputs.runs.first() {
        let (run, _) = open_run(path)?;
        let build = run.build.map(|name| name.trim().to_string()).filter(|name| !name.is_empty());
        return Ok(Subject { build, tags: vec![run.suite.tag] });
    }
    // Each build may have its own version of the model, and only the suites of one can be read together.
    let mut models = IndexMap::<&str, Vec<PathBuf>>::new();
    for (path, header) in suites {
        models.entry(&header.model.digest).or_default().push(PathBuf::clone(path));
    }
    let mut models = models.into_values();
    let result_set = loop {
        inputs.suites = models.next().unwrap_or_default();
        match inputs.result_set(job) {
            Err(_) if models.len() > 0 => {}
            read => break read?,
        }
    };
    let tested = result_set.suites.iter().filter(|suite| !suite.outcomes.is_empty());
    let tags = tested.map(|suite| suite.header.tag.clone()).collect();
    Ok(Subject { build: result_set.builds.name().map(String::from), tags })
}

fn unnamed(path: &std::path::Path) -> Diagnostic {
    Diagnostic::general(format!("these results are of several builds, and `{}` names none", path.display()))
        .help("`usecast assess SUITE RESULTS --build NAME -o named.xml` writes its verdicts with a build's name")
}
