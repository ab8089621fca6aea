//! A family suite: which scenarios of which products are widened.

use std::collections::HashSet;

use super::classes::{MAX_CLASSES, ProductClasses};
use super::draws::Draws;
use super::line;
use super::widen::{Scenario, Segment, Widened, widen};
use crate::analysis::Element;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted};
use crate::base::fingerprint::fingerprint;
use crate::base::job::Job;
use crate::chain::{BuildError, Chain, Findings, OwnChoices};
use crate::family::Space;
use crate::machine::{Binding, Label, Machine, Mark, Value};
use crate::model::Product;
use crate::sample::conditional::never_passed;
use crate::sample::cover::{Goal, Tours};
use crate::sample::coverage::Covered;
use crate::sample::replay::sliced;
use crate::sample::selection::Selection;
use crate::sample::{Covering, Criterion, Generator, Ranking, Request, SamplingPlan, TestSource, Wanted};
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
    Cover(Criterion),
}

impl FamilyRequest {
    /// How the tests were chosen, as the header says it.
    fn describe(&self, products: usize, through: Option<&Element>) -> String {
        let products = counted(products as u64, "product");
        let chosen = match self {
            FamilyRequest::Random(_) => format!("drawn from {products} in turn"),
            FamilyRequest::MostLikely { by_flow: false, .. } => format!("the most likely scenarios of {products}"),
            FamilyRequest::MostLikely { by_flow: true, .. } => format!("the most likely flows of {products}"),
            FamilyRequest::Cover(Criterion::Steps) => format!("covering the steps of {products}"),
            FamilyRequest::Cover(Criterion::Branches) => format!("covering the branches of {products}"),
            FamilyRequest::Cover(Criterion::Requirements) => format!("covering the requirements of {products}"),
            FamilyRequest::Cover(Criterion::Pairs) => format!("covering the pairs of {products}"),
            FamilyRequest::Cover(Criterion::All | Criterion::Arcs) => format!("covering {products}"),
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
    /// It is kept only if the request wants it, and it fits.
    chain: Option<Chain>,
}

/// The marks and partitions that a covering suite aims at, in a stretch of a test.
fn goals(criterion: Criterion, marks: &[Mark], labels: &[Label]) -> HashSet<Goal> {
    let marks = marks.iter().copied().filter(|&mark| criterion.takes(mark));
    let values = labels.iter().filter(|_| criterion.takes_values()).flat_map(|label| &label.values);
    let partitions = values.filter(|value| matches!(value, Value::Partition { .. }));
    marks.map(Goal::Mark).chain(partitions.cloned().map(Goal::Shown)).collect()
}

/// What tests take for one product: two goals together, or one twice.
struct Taken {
    criterion: Criterion,
    pairs: HashSet<[Goal; 2]>,
}

impl Taken {
    /// Adds the segments of a test that the product has. The last is outside all fragments, and only it is sure
    /// to meet the others.
    fn add<'t>(&mut self, segments: impl DoubleEndedIterator<Item = &'t Segment>) {
        let mut outer = None;
        for segment in segments.rev() {
            let own = goals(self.criterion, &segment.marks, &segment.labels);
            let outer = outer.get_or_insert_with(|| own.clone());
            for goal in &own {
                self.pairs.insert([goal.clone(), goal.clone()]);
                for other in outer.union(&own).filter(|_| self.criterion == Criterion::Pairs) {
                    self.pairs.extend([[goal.clone(), other.clone()], [other.clone(), goal.clone()]]);
                }
            }
        }
    }

    /// A family suite aims at no range's ends, and at no object.
    fn has(&self, pair: [&Goal; 2]) -> bool {
        !matches!(pair[0], Goal::Mark(_) | Goal::Shown(_)) || self.pairs.contains(&pair.map(Goal::clone))
    }
}

impl Member {
    /// Whether scenarios that tie may come in another order than on the whole chain of a copy for each inclusion.
    fn is_reshaped(&self) -> bool {
        self.machine.shares_inclusions() || self.chain.as_ref().is_some_and(Ranking::may_keep_near)
    }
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
        if sample.is_empty() || through.is_some() || matches!(request, FamilyRequest::Cover(_)) {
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
        let is_searched = needs_chain && members.iter().any(|member| member.chain.is_none());
        let method = match request {
            _ if is_searched => format!("{selection}, searched within {}", job.max_states),
            FamilyRequest::Cover(_) => format!("{selection}, shortened"),
            _ if needs_chain && members.iter().any(|member| member.is_reshaped()) => format!("{selection}, reshaped"),
            _ => selection.clone(),
        };
        header.tag = fingerprint(&(&header.model.digest, Strategy::Family.name(), &method, &header.seed), 3);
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
        if is_searched && !matches!(request, FamilyRequest::Random(_)) {
            let doubt = match request {
                FamilyRequest::Cover(_) => "what they do not cover may or may not be reachable",
                _ => "a likelier scenario may be missing",
            };
            notes.push(format!(
                "the chain of some product does not fit (--max-states), so its tests come from a search, and {doubt}"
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
            FamilyRequest::Cover(criterion) => self.cover(criterion, &mut put)?,
        }
        Ok(Trailer { end: true, tests, steps, cost: None, coverage: covered.coverage(model, None, None) })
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
        widen(&self.product_classes, &scenario, &Draws::of_test(self.seed, number, &self.header.tag)).ok_or_else(|| {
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

    /// Covers in each product what the tests before have left.
    fn cover<E: From<Diagnostic>>(
        &self,
        criterion: Criterion,
        put: &mut impl FnMut(Widened) -> Result<Vec<Segment>, E>,
    ) -> Result<(), E> {
        let mut tests = Vec::<Vec<Segment>>::new();
        for (member, Member { machine, chain }) in self.members.iter().enumerate() {
            let mut taken = Taken { criterion, pairs: HashSet::new() };
            let is_own = |segment: &&Segment| segment.when.holds(self.product_classes.space.family, &machine.product);
            for test in &tests {
                taken.add(test.iter().filter(is_own));
            }
            let (chain, covering) = (chain.as_ref(), Covering::of(criterion));
            let tours = Tours::new(machine, chain, covering, Some(&|pair| taken.has(pair)), self.job)?;
            let request =
                Request { sampling: SamplingPlan::Cover(covering), seed: self.seed, through: None, shard: None };
            let generator = Generator::of(machine, chain, &request, Selection::tours(tours), self.job)?;
            let mut test_source = generator.test_source()?;
            for number in generator.numbers() {
                let test = test_source.test(number)?;
                // The operands of a test may take what a later one was planned for.
                let aims = goals(criterion, &test_source.builder.marks, &test_source.labels);
                if criterion == Criterion::Pairs || aims.iter().any(|goal| !taken.has([goal; 2])) {
                    let added = put(self.widen(member, &test_source, &test, tests.len() as u64 + 1)?)?;
                    taken.add(added.iter().filter(is_own));
                    tests.push(added);
                }
            }
        }
        if tests.is_empty() {
            let error = Diagnostic::general("no use of any product takes such a thing, so there is nothing to cover");
            return Err(error.help("use `--cover` alone").into());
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
        let is_passed = |findings: &Findings| {
            through.is_none_or(|element| element.marks.iter().any(|mark| findings.reached.contains(mark)))
        };
        match Chain::build(&machine, &Chain::worth_trying(&machine, &exploring)) {
            Ok((chain, findings)) => {
                own_choices |= !OwnChoices::find(&chain, &study.model, job).choices.is_empty();
                if is_passed(&findings) {
                    members.push(Member { machine, chain: needs_chain.then_some(chain) });
                }
            }
            Err(BuildError::TooLarge(_)) if through.is_none() => members.push(Member { machine, chain: None }),
            Err(BuildError::TooLarge(_)) => {
                let sliced = sliced(&machine).map_err(|error| reject(vec![error]))?;
                if is_passed(&Chain::build(&sliced, job).map_err(|error| reject(error.into()))?.1) {
                    members.push(Member { machine, chain: None });
                }
            }
            Err(error) => return Err(reject(error.into())),
        }
    }
    Ok((members, own_choices))
}
