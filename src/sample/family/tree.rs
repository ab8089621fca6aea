//! A family test while it is made: moves of the union machine, with the ways through each fork side by side.

use std::collections::BTreeSet;

use super::captures::CaptureName;
use super::union::Union;
use crate::machine::{Label, Mark};
use crate::suite::Step;

/// From one step to the next: the step, and the marks after it.
#[derive(Clone, Default)]
pub(super) struct Move {
    /// The first move of a use has none.
    pub label: Option<Label>,
    pub marks: Vec<Mark>,
}

/// A step, with the place and the name of each of its captures.
#[derive(PartialEq)]
pub(super) struct Played<'m> {
    pub step: Step<'m>,
    pub captures: Vec<(usize, CaptureName)>,
}

pub(super) enum Node<'m> {
    /// With its step as it was first played, unless that is hidden.
    Move(Move, Option<Box<Played<'m>>>),
    /// The first way is the one that was drawn.
    Fork(usize, Vec<Way<'m>>),
}

pub(super) struct Way<'m> {
    /// Its place among its fork's ways.
    pub index: usize,
    pub nodes: Vec<Node<'m>>,
    /// The classes in which it gets to where the other ways do.
    pub works: BTreeSet<usize>,
}

/// Groups the moves of one use by the forks that they pass.
pub(super) fn nest<'m>(union: &Union, mut moves: &[Move]) -> Vec<Node<'m>> {
    let mut nodes = Vec::new();
    while let Some(first) = moves.first() {
        let (node, length) = leading_fork(union, moves).unwrap_or_else(|| (Node::Move(first.clone(), None), 1));
        nodes.push(node);
        moves = &moves[length..];
    }
    nodes
}

/// The fork that these moves begin with, if they do, and how many of them it holds.
fn leading_fork<'m>(union: &Union, moves: &[Move]) -> Option<(Node<'m>, usize)> {
    let first = moves.first()?.label.as_ref()?;
    let fork = union.fork_at(first.step)?;
    let is_inside = |next: &&Move| next.label.as_ref().is_some_and(|label| union.forks[fork].holds(first.lane, label));
    let length = 1 + moves[1..].iter().take_while(is_inside).count();
    let way = Way::new(union, fork, &moves[..length])?;
    Some((Node::Fork(fork, vec![way]), length))
}

impl Way<'_> {
    /// `moves` begin with the fork's hidden step.
    pub(super) fn new(union: &Union, fork: usize, moves: &[Move]) -> Option<Self> {
        let index = union.forks[fork].ways.iter().position(|(mark, _)| moves[0].marks.contains(mark))?;
        let nodes = std::iter::once(Node::Move(moves[0].clone(), None)).chain(nest(union, &moves[1..])).collect();
        Some(Way { index, nodes, works: BTreeSet::new() })
    }
}
