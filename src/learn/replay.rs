//! Follows each session through the graph, and notes where the model cannot.
//!
//! After each event a session is in one of a set of states, its frontier. The paths from a frontier to the next are a
//! layer, which is built once and shared by all sessions. Where a frontier is a single state, what came before tells
//! nothing about what follows, so the session is cut there, and equal segments are counted together.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::graph::{Graph, Observation, START, State};
use super::log::{Log, Session};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::count;
use crate::base::job::Job;
use crate::model::StepId;
use crate::syntax::name_key;

/// The states that may lie between two events.
const MAX_HIDDEN: usize = 1_000_000;

#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub from: u32,
    pub to: u32,
    pub factor: u32,
}

/// Its nodes are numbered: the frontier before it, the states between, and from `exits` on the frontier after it.
#[derive(Debug)]
pub(super) struct Layer {
    pub exits: usize,
    pub size: usize,
    /// Grouped by where they start, and each after those that lead to it, unless the layer is cyclic.
    pub links: Vec<Link>,
    pub cyclic: bool,
}

/// Runs of layers, each with how often it occurs.
pub(super) type Segments = Vec<(Box<[u32]>, f64)>;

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

/// The sessions one after another. It is kept only for a log that has times.
#[derive(Default)]
pub(super) struct Timeline {
    /// Indices into [`Replay::segments`].
    pub segments: Vec<u32>,
    /// For each of their layers, the seconds since the event before. It is no number where there is none.
    pub gaps: Vec<f32>,
    /// Where each session's gaps end.
    pub ends: Vec<usize>,
}

pub(super) struct Replay {
    pub timeline: Option<Timeline>,
    pub layers: Vec<Layer>,
    pub segments: Segments,
    pub unexplained: Vec<Deviation>,
    pub cut_off: Vec<Deviation>,
}

/// The step before a deviation, and the activity at it.
type Place<'l> = (Option<StepId>, Option<&'l str>);

struct Replayer<'g, 'm> {
    graph: &'g mut Graph<'m>,
    frontiers: IndexSet<Box<[State]>, FxBuildHasher>,
    /// The layer and the frontier that follow, if the model can show this.
    moves: FxHashMap<(u32, Observation), Option<(u32, u32)>>,
    layers: Vec<Layer>,
    segments: IndexMap<Box<[u32]>, f64, FxBuildHasher>,
    segment: Vec<u32>,
    timeline: Option<Timeline>,
    /// Each with the frontiers that it has been seen at.
    deviations: IndexMap<Place<'g>, (Deviation, BTreeSet<u32>), FxBuildHasher>,
}

/// What a session shows before it leaves the model counts: dropping it whole would favour short sessions.
pub(super) fn replay<'g>(graph: &'g mut Graph, log: &'g Log, job: &Job) -> Result<Replay, Diagnostic> {
    job.progress.begin("Replaying sessions", Some(log.len() as u64));
    let machine = graph.machine;
    let bound_profile_of = |name: &String| {
        let is_it = |profile: usize| name_key(&machine.model.profiles[profile].name) == name_key(name);
        let found = machine.bound_profiles.iter().position(|bound_profile| bound_profile.profile.is_some_and(is_it));
        if machine.bound_profiles.len() > 1 { Some(Observation::Profile(found? as u32)) } else { None }
    };
    let profiles: Vec<_> = log.profiles.iter().map(bound_profile_of).collect();
    let mut replayer = Replayer {
        timeline: log.has_times().then(Timeline::default),
        graph,
        frontiers: IndexSet::from_iter([Box::from([START])]),
        moves: FxHashMap::default(),
        layers: Vec::new(),
        segments: IndexMap::default(),
        segment: Vec::new(),
        deviations: IndexMap::default(),
    };
    for session in log.sessions() {
        replayer.follow(log, session, session.profile.and_then(|profile| profiles[profile]))?;
        job.progress.advance(1)?;
    }
    let mut deviations: Vec<_> = replayer.deviations.into_values().map(|(deviation, _)| deviation).collect();
    deviations.sort_by_key(|deviation| (Reverse(deviation.sessions), deviation.after, deviation.found.clone()));
    let (unexplained, cut_off) = deviations.into_iter().partition(|deviation| deviation.found.is_some());
    let Replayer { timeline, layers, segments, .. } = replayer;
    Ok(Replay { timeline, layers, segments: segments.into_iter().collect(), unexplained, cut_off })
}

impl<'g> Replayer<'g, '_> {
    /// `profile` is the one that the log names for the session.
    fn follow(&mut self, log: &'g Log, session: Session, profile: Option<Observation>) -> Result<(), Diagnostic> {
        let mut frontier = 0;
        let mut before = None;
        if let Some(profile) = profile {
            frontier = self.advance(frontier, profile, f32::NAN)?.unwrap_or(frontier);
        }
        // An event that is passed over leaves its time to the next.
        let mut gap = f32::NAN;
        for at in 0..=session.events.len() {
            gap += session.gaps.get(at).copied().unwrap_or(f32::NAN);
            let observation = match session.events.get(at) {
                Some(&activity) => match self.graph.matching.interpretation_of[activity as usize] {
                    Some(interpretation) if self.repeats(interpretation, before) => continue,
                    Some(interpretation) => Observation::Event(interpretation),
                    None => continue,
                },
                None => Observation::End,
            };
            let Some(next) = self.advance(frontier, observation, std::mem::take(&mut gap))? else {
                self.record_deviation(log, session, at, before, frontier)?;
                break;
            };
            frontier = next;
            before = Some(observation);
        }
        self.close_segment();
        if let Some(timeline) = &mut self.timeline {
            timeline.ends.push(timeline.gaps.len());
        }
        Ok(())
    }

    /// Whether an event may be the one `before` it, sent again. The graph allows for its being a step all the same.
    fn repeats(&self, interpretation: u32, before: Option<Observation>) -> bool {
        before == Some(Observation::Event(interpretation))
            && self.graph.matching.interpretations[interpretation as usize].repeats
    }

    /// The frontier after an observation, if the model can show that.
    fn advance(&mut self, frontier: u32, observation: Observation, gap: f32) -> Result<Option<u32>, Diagnostic> {
        let found = match self.moves.get(&(frontier, observation)) {
            Some(known) => *known,
            None => {
                let built = self.build(frontier, observation)?;
                *self.moves.entry((frontier, observation)).or_insert(built)
            }
        };
        let Some((layer, next)) = found else { return Ok(None) };
        self.segment.push(layer);
        if let Some(timeline) = &mut self.timeline {
            timeline.gaps.push(gap);
        }
        if self.frontiers[next as usize].len() == 1 {
            self.close_segment();
        }
        Ok(Some(next))
    }

    fn close_segment(&mut self) {
        if self.segment.is_empty() {
            return;
        }
        let index = self.segments.get_index_of(&self.segment[..]);
        let index = index.unwrap_or_else(|| self.segments.insert_full(self.segment[..].into(), 0.0).0);
        self.segments[index] += 1.0;
        if let Some(timeline) = &mut self.timeline {
            timeline.segments.push(index as u32);
        }
        self.segment.clear();
    }

    /// The states that a frontier reaches unseen, itself first, and the links among them.
    fn closure(&mut self, frontier: u32) -> Result<(IndexSet<State, FxBuildHasher>, Vec<Link>), Diagnostic> {
        let mut states: IndexSet<_, _> = self.frontiers[frontier as usize].iter().copied().collect();
        let mut links = Vec::new();
        let mut from = 0;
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

    fn build(&mut self, frontier: u32, observation: Observation) -> Result<Option<(u32, u32)>, Diagnostic> {
        let (states, mut links) = self.closure(frontier)?;
        let mut leaving = Vec::new();
        for (from, &state) in (0..).zip(&states) {
            leaving.extend(self.graph.showing(state, observation)?.into_iter().map(|arc| (from, arc)));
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

    fn record_deviation(
        &mut self,
        log: &'g Log,
        session: Session,
        at: usize,
        before: Option<Observation>,
        frontier: u32,
    ) -> Result<(), Diagnostic> {
        let after = match before {
            Some(Observation::Event(interpretation)) => {
                self.graph.matching.interpretations[interpretation as usize].steps.first().map(|(step, _)| *step)
            }
            _ => None,
        };
        let found = session.events.get(at).map(|&activity| log.activities[activity as usize].name.as_str());
        let mut expected = Vec::new();
        if self.deviations.get(&(after, found)).is_none_or(|(_, known)| !known.contains(&frontier)) {
            expected.extend(self.closure(frontier)?.0.into_iter().filter_map(|state| self.graph.offers(state)));
        }
        let (deviation, frontiers) = self.deviations.entry((after, found)).or_insert_with(|| {
            let found = found.map(String::from);
            let example = (String::new(), usize::MAX);
            (Deviation { after, found, expected: BTreeSet::new(), sessions: 0, example }, BTreeSet::new())
        });
        frontiers.insert(frontier);
        deviation.expected.extend(expected);
        deviation.sessions += 1;
        if at < deviation.example.1 {
            deviation.example = (log.name(session).into(), at);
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
        let mut rank = vec![0; inner + exits];
        let mut met = vec![false; inner + exits];
        let mut finished = 0;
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
