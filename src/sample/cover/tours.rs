//! Plans a covering suite on the best graph that fits, and says what it leaves out and what is unproven.

use std::borrow::Cow;
use std::sync::Arc;

use super::explorer::{Decision, Decisions, Explored, Explorer};
use super::goals::{Criterion, Goal, Goals, Movement};
use super::graph::{FAR, Graph, Ground, Path, START};
use super::pairs::Pairs;
use super::scout::Scout;
use super::{postman, shorten};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted, list};
use crate::base::job::Job;
use crate::chain::{Chain, Memory};
use crate::machine::{Machine, Mark, Packing, Script};
use crate::sample::replay::{chain_if_it_fits, sliced};
use crate::suite::Strategy;

/// The partitions and use cases whose pairs are covered.
const MAX_PAIRED: usize = 5_000;
/// The edges nearest the start that are explored where no chain fits, and where the sliced one does.
const NEAR_EDGES: usize = 200_000;
const SLICED_EDGES: usize = 20_000_000;
/// The widest range whose values are all tried where no chain fits.
const MAX_VALUES: usize = 1_000;
/// The things that a note names, at most.
const NAMED: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Covering {
    pub criterion: Criterion,
    /// The steps that a test may have.
    pub max_length: Option<usize>,
}

impl Covering {
    /// With tests of any length.
    pub fn of(criterion: Criterion) -> Covering {
        Covering { criterion, max_length: None }
    }

    /// Whether the full chain serves it better than the sliced one.
    pub fn wants_chain(self) -> bool {
        self.criterion.takes_values() || self.criterion == Criterion::Arcs
    }

    fn limit(self) -> u32 {
        self.max_length.unwrap_or(usize::MAX).min(FAR as usize - 1) as u32
    }
}

/// Tells whether other tests take two goals together, or one that is given twice.
pub(in crate::sample) type Taken<'t> = &'t dyn Fn([&Goal; 2]) -> bool;

/// The tests of a covering suite, as paths.
pub(in crate::sample) struct Tours<'m> {
    tests: Vec<Path>,
    edges: Edges<'m>,
    pub strategy: Strategy,
    /// What else decides which test has which number.
    pub method: Option<String>,
    pub notes: Vec<String>,
}

/// What the edges of the paths are.
enum Edges<'m> {
    Arcs(Cow<'m, Chain>),
    /// For each edge, its place among the decisions. They name objects in the order of this packing.
    Decisions(Vec<u32>, Vec<Decision>, Arc<Packing>),
}

impl<'m> Tours<'m> {
    /// `chain` is the full one, if it fits. Beside what is `taken` there may be nothing left, and then no tests.
    pub(in crate::sample) fn new(
        machine: &Machine,
        chain: Option<&'m Chain>,
        covering: Covering,
        taken: Option<Taken>,
        job: &Job,
    ) -> Result<Self, Diagnostic> {
        let mut planner = Planner { machine, covering, taken, notes: vec![], is_exact: true, job };
        if let Some(chain) = chain.filter(|_| covering.wants_chain()) {
            return planner.on_chain(Cow::Borrowed(chain), "chain");
        }
        let sliced = sliced(machine)?;
        let chain = match chain {
            // With nothing to leave out it is the full chain, which has been tried if it is wanted.
            Some(_) if !sliced.is_sliced() => chain.map(Cow::Borrowed),
            None if !sliced.is_sliced() && covering.wants_chain() => None,
            _ => chain_if_it_fits(&sliced, job)?.map(Cow::Owned),
        };
        if covering.criterion == Criterion::Arcs {
            planner.notes.push(match chain {
                Some(_) => "the full chain does not fit (--max-states), so these are the arcs of the chain without the data that is only stored and shown".into(),
                None => "arcs cannot be listed without a chain, so this is the suite of plain `--cover`".into(),
            });
        }
        match chain {
            Some(chain) if !covering.criterion.takes_values() => planner.on_chain(chain, "sliced"),
            chain => planner.on_machine(&sliced, chain.is_some()),
        }
    }

    pub(in crate::sample) fn len(&self) -> usize {
        self.tests.len()
    }

    /// That of the test with this index.
    pub(in crate::sample) fn tour(&self, machine: &Machine, index: usize) -> Result<Script, Diagnostic> {
        let edges = self.tests[index].iter().map(|&edge| edge as usize);
        match &self.edges {
            Edges::Arcs(chain) => Ok(chain.script(machine, edges)),
            Edges::Decisions(decided, all, packing) => {
                Decisions::new(edges.map(|edge| all[decided[edge] as usize].clone())).script(machine, packing)
            }
        }
    }
}

struct Planner<'a> {
    machine: &'a Machine,
    covering: Covering,
    taken: Option<Taken<'a>>,
    notes: Vec<String>,
    /// Whether the graph has every use.
    is_exact: bool,
    job: &'a Job,
}

impl Planner<'_> {
    fn on_chain<'m>(mut self, chain: Cow<'m, Chain>, source: &str) -> Result<Tours<'m>, Diagnostic> {
        let is_by_arc = self.covering.criterion == Criterion::Arcs;
        if is_by_arc {
            let tests = postman::tour(&chain, self.job)?;
            // The fewest steps of all are the fewest under any limit that they keep.
            let steps = |test: &Path| test.iter().filter(|&&arc| !chain.is_silent(&chain.arcs()[arc as usize])).count();
            if tests.iter().all(|test| self.covering.max_length.is_none_or(|most| steps(test) <= most)) {
                let method = Some(source.into()).filter(|_| source != "chain");
                return Ok(Tours { method, ..self.finish(tests, Edges::Arcs(chain), source) });
            }
        }
        let size = chain.states() + chain.arcs_of(0..chain.states() as u32);
        let _claim = Memory::new("covering this model", self.job).claim(size * Graph::BYTES)?;
        let mut goals = Goals::new(self.machine, self.covering.criterion);
        let movements = goals.movements(&chain);
        let tests = self.plan(Graph::of_chain(&chain, &movements, is_by_arc), &goals, vec![])?;
        Ok(self.finish(tests, Edges::Arcs(chain), source))
    }

    /// `is_small` if the sliced chain fits, so that all of it can be explored.
    fn on_machine<'m>(mut self, sliced: &Machine, is_small: bool) -> Result<Tours<'m>, Diagnostic> {
        if self.covering.criterion == Criterion::Arcs {
            self.covering.criterion = Criterion::All;
        }
        let job = self.job;
        let (max_edges, max_values) =
            if is_small { (SLICED_EDGES, usize::MAX) } else { (NEAR_EDGES.min(job.max_states), MAX_VALUES) };
        let mut explorer = Explorer::new(self.machine, sliced, self.covering.criterion, max_values);
        let mut claim = Memory::new("covering this model", job).nothing();
        job.progress.begin("exploring states", None);
        let mut expanded = 0;
        while expanded < explorer.states() && explorer.edges < max_edges {
            explorer.row(expanded as u32)?;
            expanded += 1;
            claim.resize((explorer.edges + 3 * explorer.states()) * Graph::BYTES)?;
            job.progress.advance(1)?;
        }
        self.is_exact = expanded == explorer.states() && !explorer.has_gaps;
        let scouted =
            if self.is_exact { vec![] } else { Scout::new(&mut explorer, self.covering.limit(), job).tests()? };
        let Explored { nodes, edges, decided, decisions, tests } = explorer.finish(&scouted);
        if !self.is_exact {
            self.notes.push(format!(
                "the chain does not fit (--max-states), so these tests come from a search of {}: the suite may not be the shortest, and what it does not cover may or may not be reachable",
                counted(nodes as u64 - 1, "state")
            ));
        } else if explorer.hides_partitions && self.hidden_partitions_matter(&explorer.goals) {
            self.notes.push("the full chain does not fit (--max-states), so a partition is aimed at only where it is drawn or decides something: one that is only set and shown may be missed".into());
        }
        let movements: Vec<Movement> = explorer.movements.into_iter().collect();
        let tests = self.plan(Graph::new(nodes, nodes as u32 - 1, edges, &movements), &explorer.goals, tests)?;
        let source = format!("searched {nodes} {}", decided.len());
        Ok(self.finish(tests, Edges::Decisions(decided, decisions, sliced.chain_packing().clone()), &source))
    }

    fn hidden_partitions_matter(&self, goals: &Goals) -> bool {
        let found = goals.all.iter().filter(|goal| matches!(goal, Goal::Shown(_))).count();
        let all: usize = self.machine.model.pools.iter().map(|pool| pool.partitions.len()).sum();
        self.covering.criterion == Criterion::Pairs || self.covering.criterion == Criterion::All && found < all
    }

    fn finish<'m>(self, tests: Vec<Path>, edges: Edges<'m>, source: &str) -> Tours<'m> {
        let strategy = match self.covering.criterion {
            Criterion::All => Strategy::Cover,
            Criterion::Steps => Strategy::CoverSteps,
            Criterion::Branches => Strategy::CoverBranches,
            Criterion::Requirements => Strategy::CoverRequirements,
            Criterion::Pairs => Strategy::CoverPairs,
            Criterion::Arcs => Strategy::CoverArcs,
        };
        let method = Some(format!("{source} {}", self.covering.max_length.unwrap_or(0)));
        Tours { tests, edges, strategy, method, notes: self.notes }
    }

    /// `found` are tests that may be a good beginning.
    fn plan(&mut self, graph: Graph, goals: &Goals, found: Vec<Path>) -> Result<Vec<Path>, Diagnostic> {
        let ground = Ground::new(graph, self.covering.limit());
        let lengths = ground.shortest_tests(goals.all.len());
        if self.taken.is_none() {
            self.require_a_test(&ground, &lengths)?;
        }
        if self.covering.criterion == Criterion::Pairs {
            return self.plan_pairs(&ground, goals, found);
        }
        let too_long = lengths.iter().enumerate().filter(|(_, length)| (ground.max_length + 1..FAR).contains(length));
        self.note_too_long(too_long.map(|(goal, length)| (*length, [goal; 2])).collect(), goals);
        let times = |(goal, &length): (u32, &u32)| {
            let is_wanted = length <= ground.max_length && !self.is_taken(goals, [goal as usize; 2]);
            if is_wanted { goals.times(goal) } else { 0 }
        };
        let wanted: Vec<u32> = (0..).zip(&lengths).map(times).collect();
        let is_step = |&(goal, &times): &(&Goal, &u32)| matches!(goal, Goal::Mark(Mark::Step(_))) && times > 0;
        let least = goals.all.iter().zip(&wanted).filter(is_step).count() as u64;
        shorten::short_suite(&ground, &wanted, found, least, self.job)
    }

    fn is_taken(&self, goals: &Goals, pair: [usize; 2]) -> bool {
        self.taken.is_some_and(|taken| taken(pair.map(|goal| &goals.all[goal])))
    }

    fn plan_pairs(&mut self, ground: &Ground, goals: &Goals, found: Vec<Path>) -> Result<Vec<Path>, Diagnostic> {
        let paired = goals.all.len();
        if paired > MAX_PAIRED {
            let [paired, most] = [paired, MAX_PAIRED].map(|n| count(n as u64));
            let message =
                format!("the model has {paired} partitions and use cases, and `--cover pairs` takes up to {most}");
            return Err(Diagnostic::general(message).help("use `--cover` alone"));
        }
        let mut pairs = Pairs::new(ground, paired, |pair| self.is_taken(goals, pair), self.job)?;
        let all = (0..paired).flat_map(|a| (a + 1..paired).map(move |b| [a, b]));
        let lengths = all.map(|[a, b]| (pairs.shortest_test(a, b), [a, b])).filter(|(length, _)| *length < FAR);
        let meeting = lengths.clone().count() as u64;
        let meet = if self.is_exact { "can meet" } else { "were seen to meet" };
        if meeting == 0 && self.taken.is_none() {
            let message = format!("no two partitions or use cases {meet} in a use, so there is nothing to cover");
            return Err(Diagnostic::general(message).help("use `--cover` alone"));
        }
        let too_long: Vec<_> = lengths.filter(|(length, _)| *length > ground.max_length).collect();
        self.notes.push(format!(
            "the suite takes {} of the {} of partitions and use cases that {meet} in a use",
            count(meeting - too_long.len() as u64),
            counted(meeting, "pair"),
        ));
        self.note_too_long(too_long, goals);
        pairs.plan(found, self.job)
    }

    /// Refuses where the suite would be empty. `lengths` are those of each goal's shortest test.
    fn require_a_test(&self, ground: &Ground, lengths: &[u32]) -> Result<(), Diagnostic> {
        let what = match self.covering.criterion {
            Criterion::All | Criterion::Steps | Criterion::Arcs => "a step",
            Criterion::Branches => "a branch",
            Criterion::Requirements => "a requirement",
            Criterion::Pairs => "a partition or a use case",
        };
        let no_use =
            if self.is_exact { "no use takes" } else { "the chain does not fit, and no use was found that takes" };
        match lengths.iter().copied().min().unwrap_or(FAR) {
            FAR if ground.to_exit.steps[START as usize] == FAR => {
                let message = "the chain does not fit, and a search of the model found no use that ends";
                Err(Diagnostic::general(message).help("see what `usecast check` finds, or raise --max-states"))
            }
            FAR => Err(Diagnostic::general(format!("{no_use} {what}, so there is nothing to cover"))
                .help("use `--cover` alone, or `usecast check` to see what no use reaches")),
            least if least > ground.max_length => {
                let most = counted(ground.max_length.into(), "step");
                let shortest = format!(
                    "the shortest that {} {}",
                    if self.is_exact { "does has" } else { "was found has" },
                    count(least.into())
                );
                Err(Diagnostic::general(format!("{no_use} {what} within {most} (--max-length)")).note("note", shortest))
            }
            _ => Ok(()),
        }
    }

    /// Each is the steps of its shortest test, and two goals or one twice.
    fn note_too_long(&mut self, mut too_long: Vec<(u32, [usize; 2])>, goals: &Goals) {
        too_long.sort_unstable();
        let Some(&(longest, _)) = too_long.last() else { return };
        let name = |goal: usize| goals.all[goal].name(&self.machine.model);
        let named = |&(length, [a, b]): &(u32, [usize; 2])| {
            let name = if a == b { name(a) } else { format!("{} with {}", name(a), name(b)) };
            format!("{name} ({})", counted(length.into(), "step"))
        };
        let mut names: Vec<String> = too_long.iter().take(NAMED).map(named).collect();
        if self.covering.criterion == Criterion::Arcs {
            names = vec![format!("{} of the arcs", count(too_long.len() as u64))];
        } else if too_long.len() > NAMED {
            names.push(format!("{} more", count((too_long.len() - NAMED) as u64)));
        }
        self.notes.push(format!(
            "no test of at most {} {} {}; `--max-length {longest}` leaves none of that out",
            counted(self.covering.limit().into(), "step"),
            if self.is_exact { "can take" } else { "was found that takes" },
            list(names, "or"),
        ));
    }
}
