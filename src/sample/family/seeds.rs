//! A family suite: which scenarios of which products are widened.

use std::collections::HashSet;

use super::atlas::{Atlas, MAX_CLASSES};
use super::line;
use super::replay::Draws;
use super::widen::{Seed, Stretch, Widened, widen};
use crate::analysis::Element;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted};
use crate::base::fingerprint::fingerprint;
use crate::base::job::Job;
use crate::chain::{BuildError, Chain, OwnChoices};
use crate::family::Space;
use crate::machine::{Binding, Label, Machine, Mark, Value};
use crate::model::Product;
use crate::sample::coverage::Covered;
use crate::sample::generator::TestSource;
use crate::sample::{Generator, Request, SamplingPlan, Wanted};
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

pub struct FamilySuite<'s> {
    pub header: Header,
    /// What the user should know of this suite.
    pub notes: Vec<String>,
    /// Those that reading the model found.
    pub warnings: Vec<Diagnostic>,
    atlas: Atlas<'s>,
    /// The products that scenarios are drawn from.
    members: Vec<(Machine, Option<Chain>)>,
    request: FamilyRequest,
    seed: u64,
    through: Option<Element>,
    job: &'s Job,
}

/// What a covering suite is to take in each product.
#[derive(PartialEq, Eq, Hash)]
enum Goal {
    Mark(Mark),
    Partition(Value),
}

fn goals<'a>(marks: &'a [Mark], labels: &'a [Label]) -> impl Iterator<Item = Goal> + 'a {
    let marks = marks.iter().filter(|mark| matches!(mark, Mark::Step(_) | Mark::Branch(_) | Mark::Requirement(_)));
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
        let (family, reject) = (&study.model.family, |error: Diagnostic| study.reject([error]));
        let space = Space::new(family).map_err(reject)?;
        let mut sample = family.products.clone();
        if sample.is_empty() || through.is_some() || matches!(request, FamilyRequest::Cover) {
            sample.extend(space.pairwise(&family.products, job).map_err(reject)?.products);
        }
        let needs_chain = through.is_some() || !matches!(request, FamilyRequest::Random(_));
        let exploring = Job {
            max_states: if needs_chain { job.max_states } else { job.max_states.min(Job::QUICK_STATE_LIMIT) },
            ..job.clone()
        };
        let (mut members, mut own_choices) = (Vec::new(), false);
        for product in &sample {
            let name = |errors: Vec<Diagnostic>| {
                study
                    .reject(errors.into_iter().map(|error| error.context("product", &product.name)).collect::<Vec<_>>())
            };
            let machine = Machine::new(study.model.clone(), binding.of(family, product)).map_err(name)?;
            let (chain, findings) = match Chain::build(&machine, &exploring) {
                Ok(built) => Some(built).unzip(),
                Err(BuildError::TooLarge(_)) if !needs_chain => (None, None),
                Err(error) => return Err(name(error.into())),
            };
            own_choices |= chain.iter().any(|chain| !OwnChoices::find(chain, &study.model, job).choices.is_empty());
            let reaches = |mark| findings.as_ref().is_some_and(|findings| findings.reached.contains(mark));
            if through.as_ref().is_none_or(|element| element.marks.iter().any(reaches)) {
                members.push((machine, chain.filter(|_| needs_chain)));
            }
        }
        let Some((first, _)) = members.first() else {
            let name = through.map(|element| element.name).unwrap_or_default();
            return Err(reject(
                Diagnostic::general(format!("no use passes through {name}"))
                    .help("`usecast check` tells what no use reaches"),
            ));
        };
        let products = counted(members.len() as u64, "product");
        let mut selection = match request {
            FamilyRequest::Random(_) => format!("drawn from {products} in turn"),
            FamilyRequest::MostLikely { by_flow: false, .. } => format!("the most likely scenarios of {products}"),
            FamilyRequest::MostLikely { by_flow: true, .. } => format!("the most likely flows of {products}"),
            FamilyRequest::Cover => format!("covering {products}"),
        };
        selection.extend(through.iter().map(|element| format!(", through {}", element.name)));
        let plain = Request { sampling: SamplingPlan::Examples(0), seed, through: None, shard: None };
        let mut header = Generator::new(first, None, &plain, job).map_err(reject)?.header;
        (header.model.digest, header.model.product) = (line::digest(&study.model, first.profile_name()), None);
        header.tag = fingerprint(&(&header.model.digest, Strategy::Family.name(), &selection, &header.seed), 3);
        header.family = Some(line::describe(study, &space, &header.catalog, selection));
        let header = Header { strategy: Strategy::Family, own_choices, ..header };

        let warnings = study.warnings(first, None);
        let (atlas, mut notes) = (Atlas::new(space, first, sample), Vec::new());
        if !atlas.complete {
            notes.push(format!(
                "expressions mix variants with data in more than {} ways, or some product is faulty, so a test is for no products but those like the {} tried",
                count(MAX_CLASSES as u64),
                count(atlas.classes.len() as u64)
            ));
        }
        if own_choices {
            notes.push("the system makes choices of its own in some products; a test lists them once `emit --product` has resolved it".into());
        }
        Ok(FamilySuite { header, notes, warnings, atlas, members, request, seed, through, job })
    }

    /// Hands each test to `sink`.
    pub fn stream<E: From<Diagnostic>>(&self, mut sink: impl FnMut(&Test) -> Result<(), E>) -> Result<Trailer, E> {
        let model = &*self.members[0].0.model;
        let (mut covered, mut steps, mut tests) = (Covered::new(model), 0, 0);
        let mut put = |Widened { mut test, stretches }: Widened| -> Result<Vec<Stretch>, E> {
            (tests, steps) = (tests + 1, steps + test.steps.len() as u64);
            test.id = suite::test_id(tests, &self.header.tag);
            for stretch in stretches.iter() {
                covered.add(&stretch.marks, &stretch.labels);
            }
            sink(&test).map(|()| stretches)
        };
        match self.request {
            FamilyRequest::Random(wanted) => self.random(wanted, &mut put)?,
            FamilyRequest::MostLikely { tests, by_flow } => self.most_likely(tests, by_flow, &mut put)?,
            FamilyRequest::Cover => self.cover(&mut put)?,
        }
        Ok(Trailer { end: true, tests, steps, coverage: covered.statement(model, None, None) })
    }

    fn generator(&self, member: usize, sampling: SamplingPlan) -> Result<Generator<'_>, Diagnostic> {
        let (machine, chain) = &self.members[member];
        let request = Request { sampling, seed: self.seed, through: self.through.clone(), shard: None };
        Generator::new(machine, chain.as_ref(), &request, self.job)
    }

    /// The test with this number in the suite, from the scenario that the teller told last.
    fn widen<'m>(
        &'m self,
        member: usize,
        test_source: &TestSource<'_, 'm>,
        test: &Test<'m>,
        number: u64,
    ) -> Result<Widened<'m>, Diagnostic> {
        let seed = Seed {
            machine: &self.members[member].0,
            test,
            marks: &test_source.builder.marks,
            labels: &test_source.labels,
        };
        self.job.progress.advance(1)?;
        widen(&self.atlas, &seed, || Draws::of_test(self.seed, number)).ok_or_else(|| {
            Diagnostic::general("a use of this product cannot be followed beside those of the others")
                .context("product", &seed.machine.product.name)
                .help("give --product, for tests of one product at a time")
        })
    }

    fn random<E: From<Diagnostic>>(
        &self,
        wanted: u64,
        put: &mut impl FnMut(Widened) -> Result<Vec<Stretch>, E>,
    ) -> Result<(), E> {
        let generators: Vec<_> = (0..self.members.len())
            .map(|member| self.generator(member, SamplingPlan::Examples(wanted)))
            .collect::<Result<_, _>>()?;
        let mut tellers: Vec<_> = generators.iter().map(Generator::test_source).collect::<Result<_, _>>()?;
        self.job.progress.begin("writing tests", Some(wanted));
        for (number, member) in (1..=wanted).zip((0..tellers.len()).cycle()) {
            let test = tellers[member].test(number)?;
            put(self.widen(member, &tellers[member], &test, number)?)?;
        }
        Ok(())
    }

    /// Merges the products' rankings. Scenarios that widen to one test count once, so a ranking may have to grow.
    fn most_likely<E: From<Diagnostic>>(
        &self,
        wanted: usize,
        by_flow: bool,
        put: &mut impl FnMut(Widened) -> Result<Vec<Stretch>, E>,
    ) -> Result<(), E> {
        let (mut keys, mut taken, mut depth) = (HashSet::new(), vec![0; self.members.len()], wanted);
        loop {
            let sampling = SamplingPlan::MostLikely { wanted: Wanted::Count(depth), by_flow };
            let generators: Vec<_> =
                (0..taken.len()).map(|member| self.generator(member, sampling.clone())).collect::<Result<_, _>>()?;
            let mut tellers: Vec<_> = generators.iter().map(Generator::test_source).collect::<Result<_, _>>()?;
            let mut heads: Vec<Option<Test>> = vec![None; taken.len()];
            self.job.progress.begin("writing tests", None);
            while !taken.contains(&depth) {
                for (member, head) in heads.iter_mut().enumerate().filter(|(_, head)| head.is_none()) {
                    *head = generators[member]
                        .numbers()
                        .nth(taken[member])
                        .map(|number| tellers[member].test(number))
                        .transpose()?;
                }
                let ready = heads.iter().enumerate().rev().filter_map(|(member, head)| Some((member, head.as_ref()?)));
                let Some((member, test)) = ready.max_by(|a, b| a.1.log_probability.total_cmp(&b.1.log_probability))
                else {
                    return Ok(());
                };
                let widened = self.widen(member, &tellers[member], test, keys.len() as u64 + 1)?;
                if keys.insert(widened.test.key.clone()) {
                    put(widened)?;
                }
                if keys.len() == wanted {
                    return Ok(());
                }
                (heads[member], taken[member]) = (None, taken[member] + 1);
            }
            depth *= 4;
        }
    }

    /// Takes from each product's own covering suite the tests that do more for it than those before.
    fn cover<E: From<Diagnostic>>(&self, put: &mut impl FnMut(Widened) -> Result<Vec<Stretch>, E>) -> Result<(), E> {
        let (mut stretches, mut tests) = (Vec::<Stretch>::new(), 0);
        for (member, (machine, _)) in self.members.iter().enumerate() {
            let generator = self.generator(member, SamplingPlan::Cover)?;
            let (mut test_source, mut reached) = (generator.test_source()?, HashSet::new());
            let note = |reached: &mut HashSet<Goal>, stretches: &[Stretch], product: &Product| {
                let own = stretches.iter().filter(|stretch| stretch.when.holds(self.atlas.space.family, product));
                reached.extend(own.flat_map(|stretch| goals(&stretch.marks, &stretch.labels)));
            };
            note(&mut reached, &stretches, &machine.product);
            for number in generator.numbers() {
                let test = test_source.test(number)?;
                if goals(&test_source.builder.marks, &test_source.labels).any(|goal| !reached.contains(&goal)) {
                    tests += 1;
                    let added = put(self.widen(member, &test_source, &test, tests)?)?;
                    note(&mut reached, &added, &machine.product);
                    stretches.extend(added);
                }
            }
        }
        Ok(())
    }
}
