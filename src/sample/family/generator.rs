//! A family suite: which scenarios of which products are widened.

use std::collections::HashSet;

use super::classes::{MAX_CLASSES, ProductClasses};
use super::line;
use super::replay::Draws;
use super::widen::{Scenario, Segment, Widened, widen};
use crate::analysis::Element;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted};
use crate::base::fingerprint::fingerprint;
use crate::base::job::Job;
use crate::chain::{BuildError, Chain, OwnChoices};
use crate::family::Space;
use crate::machine::{Binding, Label, Machine, Mark, Value};
use crate::model::Product;
use crate::sample::cover::must_be_covered;
use crate::sample::coverage::Covered;
use crate::sample::selection::never_passed;
use crate::sample::{Generator, Request, SamplingPlan, TestSource, Wanted};
use crate::study::{Diagnostics, Study};
use crate::suite::{self, Header, Strategy, Test, Trailer};

#[derive(Clone, Debug)]
pub enum FamilyRequest {
    /// So many tests, from each product in turn.
    Random(u64),
    MostLikely {
        tests: usize,
        by_flow: bool,
    },
    Cover,
}

impl FamilyRequest {
    /// How the tests were chosen, as the header says it.
    fn describe(&self, products: usize, through: Option<&Element>) -> String {
        let products = counted(products as u64, "product");
        let chosen = match self {
            FamilyRequest::Random(_) => format!("drawn from {products} in turn"),
            FamilyRequest::MostLikely { by_flow: false, .. } => format!("the most likely scenarios of {products}"),
            FamilyRequest::MostLikely { by_flow: true, .. } => format!("the most likely flows of {products}"),
            FamilyRequest::Cover => format!("covering {products}"),
        };
        match through {
            Some(element) => format!("{chosen}, through {}", element.name),
            None => chosen,
        }
    }
}

pub struct FamilySuite<'s> {
    pub header: Header,
    /// What the user should know of this suite.
    pub notes: Vec<String>,
    /// Those that reading the model found.
    pub warnings: Vec<Diagnostic>,
    product_classes: ProductClasses<'s>,
    members: Vec<Member>,
    request: FamilyRequest,
    seed: u64,
    through: Option<Element>,
    job: &'s Job,
}

/// A product that scenarios are drawn from.
struct Member {
    machine: Machine,
    /// It is kept only if the request needs it.
    chain: Option<Chain>,
}

/// What a covering suite is to take in each product.
#[derive(PartialEq, Eq, Hash)]
enum Goal {
    Mark(Mark),
    Partition(Value),
}

fn goals<'a>(marks: &'a [Mark], labels: &'a [Label]) -> impl Iterator<Item = Goal> + 'a {
    let marks = marks.iter().filter(|&&mark| must_be_covered(mark));
    let partitions =
        labels.iter().flat_map(|label| &label.values).filter(|value| matches!(value, Value::Partition { .. }));
    marks.copied().map(Goal::Mark).chain(partitions.cloned().map(Goal::Partition))
}

impl<'s> FamilySuite<'s> {
    pub fn new(
        study: &'s Study,
        binding: &Binding,
        request: FamilyRequest,
        through: Option<Element>,
        seed: u64,
        job: &'s Job,
    ) -> Result<Self, Diagnostics> {
        let family = &study.model.family;
        let reject = |error: Diagnostic| study.reject([error]);
        let space = Space::new(family).map_err(reject)?;
        let mut sample = family.products.clone();
        if sample.is_empty() || through.is_some() || matches!(request, FamilyRequest::Cover) {
            sample.extend(space.pairwise(&family.products, job).map_err(reject)?.products);
        }
        let needs_chain = through.is_some() || !matches!(request, FamilyRequest::Random(_));
        let (members, own_choices) = members(study, binding, &sample, through.as_ref(), needs_chain, job)?;
        let Some(Member { machine: first, .. }) = members.first() else {
            return Err(reject(never_passed(&through.map(|element| element.name).unwrap_or_default())));
        };
        let selection = request.describe(members.len(), through.as_ref());
        let plain = Request { sampling: SamplingPlan::Examples(0), seed, through: None, shard: None };
        let mut header = Generator::new(first, None, &plain, job).map_err(reject)?.header;
        header.model.digest = line::digest(&study.model, first.profile_name());
        header.model.product = None;
        header.tag = fingerprint(&(&header.model.digest, Strategy::Family.name(), &selection, &header.seed), 3);
        header.family = Some(line::describe(study, &space, &header.catalog, selection));
        let header = Header { strategy: Strategy::Family, own_choices, ..header };

        let warnings = study.warnings(first, None);
        let product_classes = ProductClasses::new(space, first, sample);
        let mut notes = Vec::new();
        if !product_classes.complete {
            notes.push(format!(
                "expressions mix variants with data in more than {} ways, or some product is faulty, so a test is for no products but those like the {} tried",
                count(MAX_CLASSES as u64),
                count(product_classes.all.len() as u64)
            ));
        }
        if own_choices {
            notes.push("the system makes choices of its own in some products; a test lists them once `emit --product` has resolved it".into());
        }
        Ok(FamilySuite { header, notes, warnings, product_classes, members, request, seed, through, job })
    }

    /// Hands each test to `sink`.
    pub fn stream<E: From<Diagnostic>>(&self, mut sink: impl FnMut(&Test) -> Result<(), E>) -> Result<Trailer, E> {
        let model = &*self.members[0].machine.model;
        let mut covered = Covered::new(model);
        let mut steps = 0;
        let mut tests = 0;
        let mut put = |Widened { mut test, segments }: Widened| -> Result<Vec<Segment>, E> {
            tests += 1;
            steps += test.steps.len() as u64;
            test.id = suite::test_id(tests, &self.header.tag);
            for segment in &segments {
                covered.add(&segment.marks, &segment.labels);
            }
            sink(&test)?;
            Ok(segments)
        };
        match self.request {
            FamilyRequest::Random(wanted) => self.random(wanted, &mut put)?,
            FamilyRequest::MostLikely { tests, by_flow } => self.most_likely(tests, by_flow, &mut put)?,
            FamilyRequest::Cover => self.cover(&mut put)?,
        }
        Ok(Trailer { end: true, tests, steps, coverage: covered.coverage(model, None, None) })
    }

    fn generator(&self, member: usize, sampling: SamplingPlan) -> Result<Generator<'_>, Diagnostic> {
        let Member { machine, chain } = &self.members[member];
        let request = Request { sampling, seed: self.seed, through: self.through.clone(), shard: None };
        Generator::new(machine, chain.as_ref(), &request, self.job)
    }

    /// The test with this number in the suite, from the scenario that the source made last.
    fn widen<'m>(
        &'m self,
        member: usize,
        test_source: &TestSource<'_, 'm>,
        test: &Test<'m>,
        number: u64,
    ) -> Result<Widened<'m>, Diagnostic> {
        let scenario = Scenario {
            machine: &self.members[member].machine,
            test,
            marks: &test_source.builder.marks,
            labels: &test_source.labels,
        };
        self.job.progress.advance(1)?;
        widen(&self.product_classes, &scenario, || Draws::of_test(self.seed, number)).ok_or_else(|| {
            Diagnostic::general("a use of this product cannot be followed beside those of the others")
                .context("product", &scenario.machine.product.name)
                .help("give --product, for tests of one product at a time")
        })
    }

    fn random<E: From<Diagnostic>>(
        &self,
        wanted: u64,
        put: &mut impl FnMut(Widened) -> Result<Vec<Segment>, E>,
    ) -> Result<(), E> {
        let generators: Vec<_> = (0..self.members.len())
            .map(|member| self.generator(member, SamplingPlan::Examples(wanted)))
            .collect::<Result<_, _>>()?;
        let mut sources: Vec<_> = generators.iter().map(Generator::test_source).collect::<Result<_, _>>()?;
        self.job.progress.begin("writing tests", Some(wanted));
        for (number, member) in (1..=wanted).zip((0..sources.len()).cycle()) {
            let test = sources[member].test(number)?;
            put(self.widen(member, &sources[member], &test, number)?)?;
        }
        Ok(())
    }

    /// Merges the products' rankings. Scenarios that widen to one test count once, so a ranking may have to grow.
    fn most_likely<E: From<Diagnostic>>(
        &self,
        wanted: usize,
        by_flow: bool,
        put: &mut impl FnMut(Widened) -> Result<Vec<Segment>, E>,
    ) -> Result<(), E> {
        let mut keys = HashSet::new();
        let mut taken = vec![0; self.members.len()];
        let mut depth = wanted;
        loop {
            let sampling = SamplingPlan::MostLikely { wanted: Wanted::Count(depth), by_flow };
            let generators: Vec<_> =
                (0..taken.len()).map(|member| self.generator(member, sampling.clone())).collect::<Result<_, _>>()?;
            let mut sources: Vec<_> = generators.iter().map(Generator::test_source).collect::<Result<_, _>>()?;
            // The next test of each product's ranking.
            let mut heads: Vec<Option<Test>> = vec![None; taken.len()];
            self.job.progress.begin("writing tests", None);
            while !taken.contains(&depth) {
                for (member, head) in heads.iter_mut().enumerate().filter(|(_, head)| head.is_none()) {
                    if let Some(number) = generators[member].numbers().nth(taken[member]) {
                        *head = Some(sources[member].test(number)?);
                    }
                }
                let ready = heads.iter().enumerate().rev().filter_map(|(member, head)| Some((member, head.as_ref()?)));
                let Some((member, test)) = ready.max_by(|a, b| a.1.log_probability.total_cmp(&b.1.log_probability))
                else {
                    return Ok(());
                };
                let widened = self.widen(member, &sources[member], test, keys.len() as u64 + 1)?;
                if keys.insert(widened.test.key.clone()) {
                    put(widened)?;
                }
                if keys.len() == wanted {
                    return Ok(());
                }
                heads[member] = None;
                taken[member] += 1;
            }
            depth *= 4;
        }
    }

    /// Takes from each product's own covering suite the tests that do more for it than those before.
    fn cover<E: From<Diagnostic>>(&self, put: &mut impl FnMut(Widened) -> Result<Vec<Segment>, E>) -> Result<(), E> {
        let mut segments = Vec::<Segment>::new();
        let mut tests = 0;
        for (member, Member { machine, .. }) in self.members.iter().enumerate() {
            let generator = self.generator(member, SamplingPlan::Cover)?;
            let mut test_source = generator.test_source()?;
            let mut reached = HashSet::new();
            let note = |reached: &mut HashSet<Goal>, segments: &[Segment], product: &Product| {
                let own =
                    segments.iter().filter(|segment| segment.when.holds(self.product_classes.space.family, product));
                reached.extend(own.flat_map(|segment| goals(&segment.marks, &segment.labels)));
            };
            note(&mut reached, &segments, &machine.product);
            for number in generator.numbers() {
                let test = test_source.test(number)?;
                if goals(&test_source.builder.marks, &test_source.labels).any(|goal| !reached.contains(&goal)) {
                    tests += 1;
                    let added = put(self.widen(member, &test_source, &test, tests)?)?;
                    note(&mut reached, &added, &machine.product);
                    segments.extend(added);
                }
            }
        }
        Ok(())
    }
}

/// Those of these products in which a use can pass `through`, and whether the system has choices of its own in any product.
fn members(
    study: &Study,
    binding: &Binding,
    products: &[Product],
    through: Option<&Element>,
    needs_chain: bool,
    job: &Job,
) -> Result<(Vec<Member>, bool), Diagnostics> {
    let max_states = if needs_chain { job.max_states } else { job.max_states.min(Job::QUICK_STATE_LIMIT) };
    let exploring = Job { max_states, ..job.clone() };
    let mut members = Vec::new();
    let mut own_choices = false;
    for product in products {
        let reject = |errors: Vec<Diagnostic>| {
            let named: Vec<_> = errors.into_iter().map(|error| error.context("product", &product.name)).collect();
            study.reject(named)
        };
        let machine = Machine::new(study.model.clone(), binding.of(&study.model.family, product)).map_err(reject)?;
        match Chain::build(&machine, &exploring) {
            Ok((chain, findings)) => {
                own_choices |= !OwnChoices::find(&chain, &study.model, job).choices.is_empty();
                if through.is_none_or(|element| element.marks.iter().any(|mark| findings.reached.contains(mark))) {
                    members.push(Member { machine, chain: needs_chain.then_some(chain) });
                }
            }
            Err(BuildError::TooLarge(_)) if !needs_chain => members.push(Member { machine, chain: None }),
            Err(error) => return Err(reject(error.into())),
        }
    }
    Ok((members, own_choices))
}
