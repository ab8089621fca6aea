//! Which use cases run side by side or by themselves, as the text says. None of those may come to a `parallel`.

use std::collections::HashSet;

use super::inputs::inclusions;
use crate::syntax::{Flow, StatementKind, name_key};

/// Who includes whom. Each use case goes by the key of its name.
pub(super) struct Inclusions<'d> {
    flows: &'d [&'d Flow],
    /// The including flow, which is none for the session, and the included one.
    edges: Vec<(Option<String>, String)>,
}

pub(super) fn key_of(flow: &Flow) -> Option<String> {
    flow.name.as_ref().map(|name| name_key(&name.text))
}

impl<'d> Inclusions<'d> {
    pub(super) fn new(flows: &'d [&'d Flow]) -> Self {
        let edges =
            flows.iter().flat_map(|flow| inclusions(flow).map(|(name, _)| (key_of(flow), name_key(&name.text))));
        Inclusions { flows, edges: edges.collect() }
    }

    pub(super) fn included(&self) -> HashSet<&String> {
        self.edges.iter().map(|(_, included)| included).collect()
    }

    /// These use cases, and all that include one of them, directly or not.
    pub(super) fn leading_to(&self, mut open: Vec<String>) -> HashSet<String> {
        let mut found = HashSet::new();
        while let Some(name) = open.pop() {
            if found.insert(name.clone()) {
                open.extend(
                    self.edges.iter().filter(|(_, included)| *included == name).filter_map(|(by, _)| by.clone()),
                );
            }
        }
        found
    }

    /// The use cases that can come to a `parallel`.
    pub(super) fn with_lanes(&self) -> HashSet<String> {
        let has_lanes = |flow: &&&Flow| flow.statements().any(|it| matches!(it.kind, StatementKind::Parallel(_)));
        self.leading_to(self.flows.iter().filter(has_lanes).filter_map(|flow| key_of(flow)).collect())
    }

    /// Whether any of these use cases is an interrupt or a lane.
    pub(super) fn any_is_strand(&self, names: &HashSet<String>) -> bool {
        let interrupts = self.flows.iter().filter(|flow| flow.interrupts.is_some()).filter_map(|flow| key_of(flow));
        let lanes = self.flows.iter().flat_map(|flow| flow.statements()).flat_map(|it| match &it.kind {
            StatementKind::Parallel(lanes) => &lanes[..],
            _ => &[],
        });
        let lanes = lanes.filter_map(|lane| match &lane.kind {
            StatementKind::Do(name, _) => Some(name_key(&name.text)),
            _ => None,
        });
        interrupts.chain(lanes).any(|name| names.contains(&name))
    }
}
