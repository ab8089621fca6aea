//! Follows each session through the graph, and notes where the model cannot.
//!
//! After each event a session is in one of a set of states, its frontier. The paths from a frontier to the next are a
//! layer, which is built once and shared by all sessions. Where a frontier is a single state, what came before tells
//! nothing about what follows, so the session is cut there, and equal stretches are counted together.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::graph::{Graph, START, Shown, State};
use super::log::{Log, Session};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::count;
use crate::base::job::Job;
use crate::model::StepId;
use crate::syntax::name_key;

/// The states that may lie between two events.
const MAX_HIDDEN: usize = 1_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub from: u32,
    pub to: u32,
    pub factor: u32,
}

/// Its nodes are numbered: the frontier before it, the states between, and from `exits` on the frontier after it.
#[derive(Debug)]
pub struct Layer {
    pub exits: usize,
    pub size: usize,
    /// Grouped by where they start, and each after those that lead to it, unless the layer is cyclic.
    pub links: Vec<Link>,
    pub cyclic: bool,
}

/// Runs of layers, each with how often it occurs.
pub type Stretches = Vec<(Box<[u32]>, f64)>;

/// The sessions that leave the model, or stop, at one place.
#[derive(Clone, Debug)]
pub struct Deviation {
    /// The last step that fits. There is none at the start.
    pub after: Option<StepId>,
    /// The activity that does not fit. A session that is cut off has none.
    pub found: Option<String>,
    /// What the model allows there: steps, and `None` for the end.
    pub expected: BTreeSet<Option<StepId>>,
    pub sessions: u64,
    /// The shortest of them, and how many of its events fit.
    pub example: (String, usize),
}

pub struct Replay {
    pub layers: Vec<Layer>,
    pub stretches: Stretches,
    pub unexplained: Vec<Deviation>,
    pub cut_off: Vec<Deviation>,
}

/// The step before a departure, and the activity at it.
type Place<'l> = (Option<StepId>, Option<&'l str>);

struct Replayer<'g, 'm> {
    graph: &'g mut Graph<'m>,
    frontiers: IndexSet<Box<[State]>, FxBuildHasher>,
    /// The layer and the frontier that follow, if the model can show this.
    moves: FxHashMap<(u32, Shown), Option<(u32, u32)>>,
    layers: Vec<Layer>,
    stretches: IndexMap<Box<[u32]>, f64, FxBuildHasher>,
    stretch: Vec<u32>,
    /// Each with the frontiers that it has been seen at.
    departures: IndexMap<Place<'g>, (Deviation, BTreeSet<u32>), FxBuildHasher>,
}

/// What a session shows before it leaves the model counts: dropping it whole would favour short sessions.
pub fn replay<'g>(graph: &'g mut Graph, log: &'g Log, job: &Job) -> Result<Replay, Diagnostic> {
    job.progress.begin("Replaying sessions", Some(log.len() as u64));
    let (machine, matching) = (graph.machine, graph.matching);
    let instance_of = |name: &String| {
        let is_it = |profile: usize| name_key(&machine.model.profiles[profile].name) == name_key(name);
        let found = machine.bound_profiles.iter().position(|bound_profile| bound_profile.profile.is_some_and(is_it));
        found.filter(|_| machine.bound_profiles.len() > 1).map(|bound_profile| Shown::Profile(bound_profile as u32))
    };
    let profiles: Vec<_> = log.profiles.iter().map(instance_of).collect();
    let mut replayer = Replayer {
        graph,
        frontiers: IndexSet::from_iter([Box::from([START])]),
        moves: FxHashMap::default(),
        layers: Vec::new(),
        stretches: IndexMap::default(),
        stretch: Vec::new(),
        departures: IndexMap::default(),
    };
    for session in log.sessions() {
        let (mut frontier, mut before) = (0, None);
        if let Some(profile) = session.profile.and_then(|profile| profiles[profile]) {
            frontier = replayer.advance(frontier, profile)?.unwrap_or(frontier);
        }
        for at in 0..=session.events.len() {
            let shown = match session.events.get(at).map(|&activity| matching.sign_of[activity as usize]) {
                Some(None) => continue,
                Some(Some(sign)) => Shown::Sign(sign),
                None => Shown::End,
            };
            let Some(next) = replayer.advance(frontier, shown)? else {
                replayer.depart(log, session, at, before, frontier)?;
                break;
            };
            (frontier, before) = (next, Some(shown));
        }
        replayer.close_stretch();
        job.progress.advance(1)?;
    }
    let mut departures: Vec<_> = replayer.departures.into_values().map(|(departure, _)| departure).collect();
    departures.sort_by_key(|departure| (Reverse(departure.sessions), departure.after, departure.found.clone()));
    let (unexplained, cut_off) = departures.into_iter().partition(|departure| departure.found.is_some());
    Ok(Replay { layers: replayer.layers, stretches: replayer.stretches.into_iter().collect(), unexplained, cut_off })
}

impl<'g> Replayer<'g, '_> {
    fn advance(&mut self, frontier: u32, shown: Shown) -> Result<Option<u32>, Diagnostic> {
        let found = match self.moves.get(&(frontier, shown)) {
            Some(known) => *known,
            None => {
                let built = self.build(frontier, shown)?;
                *self.moves.entry((frontier, shown)).or_insert(built)
            }
        };
        let Some((layer, next)) = found else { return Ok(None) };
        self.stretch.push(layer);
        if self.frontiers[next as usize].len() == 1 {
            self.close_stretch();
        }
        Ok(Some(next))
    }

    fn close_stretch(&mut self) {
        match self.stretches.get_mut(&self.stretch[..]) {
            _ if self.stretch.is_empty() => {}
            Some(count) => *count += 1.0,
            None => drop(self.stretches.insert(self.stretch[..].into(), 1.0)),
        }
        self.stretch.clear();
    }

    /// The states that a frontier reaches unseen, itself first, and the links among them.
    fn closure(&mut self, frontier: u32) -> Result<(IndexSet<State, FxBuildHasher>, Vec<Link>), Diagnostic> {
        let mut states: IndexSet<_, _> = self.frontiers[frontier as usize].iter().copied().collect();
        let (mut links, mut from) = (Vec::new(), 0);
        while let Some(&state) = states.get_index(from as usize) {
            for &(target, factor) in self.graph.silent(state)?.iter() {
                links.push(Link { from, to: states.insert_full(target).0 as u32, factor });
            }
            if states.len() > MAX_HIDDEN {
                let message = format!("over {} states fit what the log shows of a session", count(MAX_HIDDEN as u64));
                return Err(Diagnostic::error(self.graph.span(state), message)
                    .help("a log that shows more steps and values leaves fewer states possible"));
            }
            from += 1;
        }
        Ok((states, links))
    }

    fn build(&mut self, frontier: u32, shown: Shown) -> Result<Option<(u32, u32)>, Diagnostic> {
        let (states, mut links) = self.closure(frontier)?;
        let mut leaving = Vec::new();
        for (from, &state) in (0..).zip(&states) {
            leaving.extend(self.graph.showing(state, shown)?.into_iter().map(|arc| (from, arc)));
        }
        if leaving.is_empty() {
            return Ok(None);
        }
        let targets: Box<[State]> =
            BTreeSet::from_iter(leaving.iter().map(|(_, (target, _))| *target)).into_iter().collect();
        let exit = |target: State| (states.len() + targets.partition_point(|&known| known < target)) as u32;
        links.extend(leaving.into_iter().map(|(from, (target, factor))| Link { from, to: exit(target), factor }));
        self.layers.push(Layer::new(links, self.frontiers[frontier as usize].len(), states.len(), targets.len()));
        Ok(Some((self.layers.len() as u32 - 1, self.frontiers.insert_full(targets).0 as u32)))
    }

    fn depart(
        &mut self,
        log: &'g Log,
        session: Session,
        at: usize,
        before: Option<Shown>,
        frontier: u32,
    ) -> Result<(), Diagnostic> {
        let after = match before {
            Some(Shown::Sign(sign)) => self.graph.matching.signs[sign as usize].first().map(|(step, _)| *step),
            _ => None,
        };
        let found = session.events.get(at).map(|&activity| log.activities[activity as usize].name.as_str());
        let mut expected = Vec::new();
        if self.departures.get(&(after, found)).is_none_or(|(_, known)| !known.contains(&frontier)) {
            expected.extend(self.closure(frontier)?.0.into_iter().filter_map(|state| self.graph.offers(state)));
        }
        let (departure, frontiers) = self.departures.entry((after, found)).or_insert_with(|| {
            let (found, example) = (found.map(String::from), (String::new(), usize::MAX));
            (Deviation { after, found, expected: BTreeSet::new(), sessions: 0, example }, BTreeSet::new())
        });
        frontiers.insert(frontier);
        departure.expected.extend(expected);
        departure.sessions += 1;
        if at < departure.example.1 {
            departure.example = (log.name(session).into(), at);
        }
        Ok(())
    }
}

impl Layer {
    /// Keeps the links that lead to an exit, and puts them in order. `inner` counts the entries too.
    fn new(mut links: Vec<Link>, entries: usize, inner: usize, exits: usize) -> Layer {
        links.sort_by_key(|link| link.to);
        let into = |links: &[Link], node: usize| {
            links.partition_point(|link| (link.to as usize) < node)
                ..links.partition_point(|link| link.to as usize <= node)
        };
        // A search back from the exits finishes each node after all that lead to it.
        let (mut rank, mut met, mut finished) = (vec![0; inner + exits], vec![false; inner + exits], 0);
        let mut open: Vec<_> = (inner..inner + exits).map(|exit| (exit, into(&links, exit))).collect();
        while let Some((node, incoming)) = open.last_mut() {
            match incoming.next().map(|link| links[link].from as usize) {
                Some(from) if std::mem::replace(&mut met[from], true) => {}
                Some(from) => open.push((from, into(&links, from))),
                None => {
                    finished += 1;
                    rank[*node] = finished;
                    open.pop();
                }
            }
        }
        links.retain(|link| rank[link.to as usize] > 0);
        links.sort_by_key(|link| rank[link.from as usize]);
        let cyclic = links.iter().any(|link| rank[link.to as usize] <= rank[link.from as usize]);
        let kept: Vec<u32> =
            (0..rank.len()).filter(|&node| node < entries || rank[node] > 0).map(|node| node as u32).collect();
        let renumber = |node: u32| kept.partition_point(|&known| known < node) as u32;
        let links =
            links.iter().map(|link| Link { from: renumber(link.from), to: renumber(link.to), ..*link }).collect();
        Layer { exits: kept.len() - exits, size: kept.len(), links, cyclic }
    }
}
