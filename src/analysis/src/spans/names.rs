//! Numbers for names and for stacks of names, so that a span holds no text.

use std::sync::Arc;

use foldhash::HashMap;

/// Stands for a text, which [`Spans::name`](super::Spans::name) gives. Equal texts have one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(u32);

impl Name {
    /// The empty text.
    pub const UNKNOWN: Self = Self(0);

    /// Its number. Names are numbered from 0, with none left out.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Stands for a list of names, which [`Spans::stack`](super::Spans::stack) gives. The default is empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Stack(u32);

pub(super) struct Names {
    texts: Vec<Arc<[u8]>>,
    by_text: HashMap<Arc<[u8]>, Name>,
    /// For each stack but the empty one, the stack around it and its innermost name.
    stacks: Vec<(Stack, Name)>,
    by_parts: HashMap<(Stack, Name), Stack>,
}

impl Names {
    pub fn new() -> Self {
        let (texts, by_text, stacks, by_parts) = Default::default();
        let mut names = Self { texts, by_text, stacks, by_parts };
        names.of(b"");
        names
    }

    pub fn of(&mut self, text: &[u8]) -> Name {
        self.by_text.get(text).copied().unwrap_or_else(|| {
            let (name, text) = (Name(self.texts.len() as u32), Arc::<[u8]>::from(text));
            self.texts.push(Arc::clone(&text));
            self.by_text.insert(text, name);
            name
        })
    }

    #[inline]
    pub fn text(&self, name: Name) -> &[u8] {
        &self.texts[name.index()]
    }

    pub fn push(&mut self, outer: Stack, name: Name) -> Stack {
        *self.by_parts.entry((outer, name)).or_insert_with(|| {
            self.stacks.push((outer, name));
            Stack(self.stacks.len() as u32)
        })
    }

    pub fn stack(&self, mut stack: Stack) -> Vec<Name> {
        let mut names = Vec::new();
        while let Some(index) = stack.0.checked_sub(1) {
            let (outer, name) = self.stacks[index as usize];
            names.push(name);
            stack = outer;
        }
        names.reverse();
        names
    }
}
