//! What `generate`, `emit` and `report` do for a whole product line.

use std::io::BufRead;
use std::path::Path;

use super::console::{Console, Failure};
use super::emit::unreadable;
use super::options::{ModelOptions, SuiteOutput};
use super::report::ReportFolder;
use super::{Outcome, Status};
use crate::analysis::Outlook;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::counted;
use crate::machine::Binding;
use crate::report::FamilyReport;
use crate::sample::family::{FamilyRequest, FamilySuite, Resolver, stored_model};
use crate::sample::{Request, SamplingPlan, Wanted};
use crate::study::Study;
use crate::suite::{Header, Reader};

pub fn require_line(study: &Study) -> Result<(), Failure> {
    let refusal = Diagnostic::general(format!("`{}` is no product line", study.model.name));
    if study.model.family.variations.is_empty() {
        Err(refusal.help("declare what varies, as in `variation Payment: cash, card`").into())
    } else {
        Ok(())
    }
}

/// A family test holds the steps of all variants, and no product would pass it.
pub fn require_resolved(header: &Header) -> Result<(), Failure> {
    let refusal = Diagnostic::general("these tests still have their variation points, so they cannot be run");
    match header.family {
        Some(_) => Err(refusal.help("resolve them first: `usecast emit SUITE --product NAME -o product.jsonl`").into()),
        None => Ok(()),
    }
}

pub fn generate(
    study: &Study,
    request: &Request,
    options: &ModelOptions,
    output: &SuiteOutput,
    console: &Console,
) -> Outcome {
    require_line(study)?;
    let refuse = |why: &str, advice: &str| Err(Diagnostic::general(why).help(advice).into());
    let wanted = match &request.sampling {
        SamplingPlan::Random(plan) if plan.reliability.is_none() => FamilyRequest::Random(plan.tests),
        SamplingPlan::MostLikely { wanted: Wanted::Count(tests), by_flow } => {
            FamilyRequest::MostLikely { tests: *tests, by_flow: *by_flow }
        }
        SamplingPlan::Cover => FamilyRequest::Cover,
        SamplingPlan::MostLikely { .. } | SamplingPlan::CoverArcs => {
            return refuse(
                "each product has its own chain, so a family has no mass and no arcs",
                "use --most-likely or --cover, or give --product in place of --family",
            );
        }
        _ => {
            return refuse(
                "family tests are no random sample, so they cannot show a reliability",
                "a claim is about one product; give --product in place of --family",
            );
        }
    };
    let job = options.job(console);
    let suite = FamilySuite::new(study, &options.binding(), wanted, request.through.clone(), request.seed, &job)?;
    console.diagnostics(study, &suite.warnings);
    let mut emitter = output.open(&suite.header, console)?;
    let trailer =
        suite.stream(|test| emitter.test(test).map_err(Failure::from)).map_err(|failure| failure.within(study))?;
    output.finish(emitter, &trailer, console)?;
    suite.notes.iter().for_each(|note| console.remark("note", note));
    Ok(Status::Done)
}

/// Writes what the tests of the suite at `path` are for one product.
pub fn resolve(
    path: &Path,
    header: &Header,
    mut reader: Reader<impl BufRead>,
    product: &str,
    output: &SuiteOutput,
    console: &Console,
) -> Outcome {
    let line = header.family.as_ref().ok_or_else(|| {
        Diagnostic::general(format!("`{}` has no variation points to resolve", path.display()))
            .help("leave out --product, or write the suite with `generate --family`")
    })?;
    let study = stored_model(header, line)?;
    let machine = study.machine(&Binding {
        profile: header.model.profile.clone(),
        product: Some(product.into()),
        ..Binding::default()
    })?;
    let mut resolver = Resolver::new(header, &machine, &Default::default()).map_err(|errors| study.reject(errors))?;
    let mut emitter = output.open(&resolver.header, console)?;
    console.progress.begin("resolving tests", None);
    while let Some(test) = reader.next_test().map_err(unreadable(path))? {
        resolver
            .resolve(&test)
            .map_err(|error| study.reject([error]))?
            .iter()
            .try_for_each(|test| emitter.test(test))?;
        console.progress.advance(1)?;
    }
    let (left_out, all) = (resolver.left_out, reader.finish().map_err(unreadable(path))?.tests);
    if left_out == all {
        let refusal =
            Diagnostic::general(format!("no test of `{}` is for product `{}`", path.display(), machine.product.name));
        return Err(refusal.help("generate the suite with --cover, or name this product in the model first").into());
    }
    output.finish(emitter, &resolver.finish(), console)?;
    if left_out > 0 {
        console.remark(
            "note",
            format!("left out {left_out} of {} for being for other products", counted(all, "family test")),
        );
    }
    Ok(Status::Done)
}

pub fn report(
    study: &Study,
    plan: &Outlook,
    model: &Path,
    options: &ModelOptions,
    output: &ReportFolder,
    console: &Console,
) -> Outcome {
    let arguments = options.arguments(Path::new(model.file_name().unwrap_or_default()));
    let report = FamilyReport::new(study, &options.binding(), plan, &arguments, &options.job(console))?;
    console.diagnostics(study, &report.warnings);
    output.publish(&report.page, |_| Ok(()))?;
    console.say(report.summary.join("\n\n"))?;
    console.table(&report.overview)?;
    console.print(format!("\nThe report is {}", output.index().display()))?;
    Ok(Status::Done)
}
