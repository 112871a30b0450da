//! The entries of a table, in a tree whose copies share what they have not changed.
//!
//! A server with thousands of descriptors may fork, close them all and exec for each request. Each
//! of those steps costs only the height of the tree: a change to many entries is noted at the top of
//! their branch, and applied when one of them is read.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::Unknown;
use super::table::Entry;

const FANOUT_BITS: u32 = 3;
const FANOUT: usize = 1 << FANOUT_BITS;

/// What happens to many descriptors at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Change {
    #[default]
    None,
    Close,
    SetCloexec,
    Exec,
    ExecThenSetCloexec,
}

impl Change {
    /// The one change that does this and then `next`.
    fn then(self, next: Self) -> Self {
        use Change::{Close, Exec, ExecThenSetCloexec, None, SetCloexec};
        match (self, next) {
            (None, only) | (only, None) => only,
            (Close, _) | (_, Close) => Close,
            (SetCloexec | ExecThenSetCloexec, Exec | ExecThenSetCloexec) => Close,
            (SetCloexec | ExecThenSetCloexec, SetCloexec) | (Exec, Exec) => self,
            (Exec, SetCloexec | ExecThenSetCloexec) => ExecThenSetCloexec,
        }
    }

    fn applied_to(self, entry: Entry) -> Entry {
        match (self, entry.cloexec) {
            (Self::Close, _) | (Self::Exec, Some(true)) => Entry::unknown(Unknown::UnseenOpen),
            (Self::Exec, None) if entry.name.is_ok() => Entry::unknown(Unknown::CloseOnExec),
            (Self::None | Self::Exec, _) => entry,
            (Self::SetCloexec, _) => Entry { cloexec: Some(true), ..entry },
            (Self::ExecThenSetCloexec, _) => {
                Self::SetCloexec.applied_to(Self::Exec.applied_to(entry))
            }
        }
    }
}

#[derive(Clone, Debug, Default)]
enum Node {
    #[default]
    Empty,
    Leaf(Entry),
    /// With what has yet to happen to everything below.
    Branch(Arc<[Node; FANOUT]>, Change),
}

/// A map from numbers to entries. Cloning it takes constant time.
#[derive(Clone, Debug, Default)]
pub(super) struct Entries {
    root: Node,
    /// How many bits of a key the branches use up; no key has more.
    bits: u32,
    len: usize,
}

impl Entries {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn get(&self, key: u64) -> Option<Entry> {
        let (mut node, mut bits, mut pending) = (&self.root, self.bits, Change::None);
        while let Node::Branch(children, change) = node {
            bits -= FANOUT_BITS;
            (node, pending) = (&children[(key >> bits) as usize % FANOUT], change.then(pending));
        }
        let Node::Leaf(entry) = node else { return None };
        (key >> self.bits == 0).then(|| pending.applied_to(entry.clone()))
    }

    pub fn set(&mut self, key: u64, entry: Entry) {
        while key >> self.bits != 0 {
            let old = std::mem::take(&mut self.root);
            self.root.children()[0] = old;
            self.bits += FANOUT_BITS;
        }
        let mut node = &mut self.root;
        for level in (0..self.bits / FANOUT_BITS).rev() {
            node = &mut node.children()[(key >> (level * FANOUT_BITS)) as usize % FANOUT];
        }
        self.len += usize::from(matches!(node, Node::Empty));
        *node = Node::Leaf(entry);
    }

    /// Changes the entries that there are in `keys`.
    pub fn change(&mut self, keys: RangeInclusive<u64>, change: Change) {
        self.root.change_part(0, self.bits, &keys, change);
    }

    pub fn keys(&self) -> Vec<u64> {
        let (mut keys, mut unvisited) = (Vec::new(), vec![(0, &self.root)]);
        while let Some((key, node)) = unvisited.pop() {
            match node {
                Node::Empty => {}
                Node::Leaf(_) => keys.push(key),
                Node::Branch(children, _) => {
                    unvisited.extend((key << FANOUT_BITS..).zip(&**children))
                }
            }
        }
        keys
    }
}

impl Node {
    /// Makes this a branch that nothing shares and that has no change pending.
    fn children(&mut self) -> &mut [Node; FANOUT] {
        if let Self::Empty = self {
            *self = Self::Branch(Arc::default(), Change::None);
        }
        let Self::Branch(children, pending) = self else {
            unreachable!("leaves are at the bottom")
        };
        let (children, pending) = (Arc::make_mut(children), std::mem::take(pending));
        if pending != Change::None {
            children.iter_mut().for_each(|child| child.change_all(pending));
        }
        children
    }

    fn change_all(&mut self, change: Change) {
        match self {
            Self::Empty => {}
            Self::Leaf(entry) => *entry = change.applied_to(entry.clone()),
            Self::Branch(_, pending) => *pending = pending.then(change),
        }
    }

    /// The node stands for `1 << bits` keys, from `first` on.
    fn change_part(&mut self, first: u64, bits: u32, keys: &RangeInclusive<u64>, change: Change) {
        let last = first + (1 << bits) - 1;
        if keys.contains(&first) && keys.contains(&last) {
            self.change_all(change);
        } else if first <= *keys.end() && *keys.start() <= last && matches!(self, Self::Branch(..))
        {
            let bits = bits - FANOUT_BITS;
            for (child, index) in self.children().iter_mut().zip(0..) {
                child.change_part(first + (index << bits), bits, keys, change);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn unshared_branches(node: &Node) -> usize {
        match node {
            Node::Branch(children, _) if Arc::strong_count(children) == 1 => {
                1 + children.iter().map(unshared_branches).sum::<usize>()
            }
            _ => 0,
        }
    }

    #[test]
    fn a_child_that_closes_everything_and_execs_copies_only_a_few_branches() {
        let mut parent = Entries::default();
        (0..10_000).for_each(|key| parent.set(key, Entry::unknown(Unknown::NoName)));
        let mut child = parent.clone();
        child.change(4..=9_000, Change::Close);
        child.change(0..=u64::MAX, Change::Exec);
        child.set(4, Entry::unknown(Unknown::NoName));
        assert!(unshared_branches(&child.root) <= 10);
        let name = |entries: &Entries| entries.get(5_000).unwrap().name;
        assert_eq!((name(&parent), name(&child)), (Err(Unknown::NoName), Err(Unknown::UnseenOpen)));
    }

    #[test]
    fn copies_and_deferred_changes_give_what_a_plain_map_gives() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut tables = vec![(Entries::default(), BTreeMap::<u64, Entry>::new())];
        for step in 0..4000 {
            let most = [9, 100, 1 << 31][random.usize(..3).min(step / 200)];
            let (which, key) = (random.usize(..tables.len()), random.u64(..most));
            let (tree, plain) = &mut tables[which];
            match random.u8(..100) {
                0 => tables.push(tables[which].clone()),
                1..70 => {
                    let cloexec = [None, Some(false), Some(false), Some(true)][random.usize(..4)];
                    let entry =
                        Entry { name: Ok(step.to_le_bytes().into()), cloexec, opened: None };
                    tree.set(key, entry.clone());
                    plain.insert(key, entry);
                }
                _ => {
                    let change =
                        [Change::Close, Change::SetCloexec, Change::Exec][random.usize(..3)];
                    let keys = key / 2..=key + random.u64(..most);
                    tree.change(keys.clone(), change);
                    plain.range_mut(keys).for_each(|(_, it)| *it = change.applied_to(it.clone()));
                }
            }
            // The flag of a descriptor that has no name changes no name.
            let shown = |it: Entry| (it.name.is_ok().then_some(it.cloexec), it.name);
            let (tree, plain) = &tables[random.usize(..tables.len())];
            for key in plain.keys().copied().chain([key]) {
                assert_eq!(tree.get(key).map(shown), plain.get(&key).cloned().map(shown));
            }
            assert!(tree.keys().iter().rev().eq(plain.keys()) && tree.len() == plain.len());
        }
    }
}
