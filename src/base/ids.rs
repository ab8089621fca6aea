//! Typed indices. An id indexes only the tables of its own kind, so a step's number is never taken for a flow's.

use std::ops::Range;

pub use typed_index_collections::{TiSlice, TiVec, ti_vec};

use super::fingerprint::{Bytes, Canonical};

pub trait Id: Copy + Ord + From<usize> + Into<usize> {}

/// Declares id types. Each is 32 bits, which the limits on a model's size leave room for.
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        pub struct $name(u32);

        impl $name {
            #[inline]
            pub const fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }

            /// For what is stored or packed.
            #[inline]
            pub const fn raw(self) -> u32 {
                self.0
            }

            #[inline]
            pub const fn from_raw(raw: u32) -> Self {
                Self(raw)
            }

            /// The id so many places on.
            pub const fn plus(self, offset: usize) -> Self {
                Self::new(self.index() + offset)
            }
        }

        impl $crate::base::ids::Id for $name {}

        impl From<usize> for $name {
            #[inline]
            fn from(index: usize) -> Self {
                Self::new(index)
            }
        }

        impl From<$name> for usize {
            #[inline]
            fn from(id: $name) -> usize {
                id.index()
            }
        }

        impl $crate::base::fingerprint::Canonical for $name {
            fn write(&self, out: &mut $crate::base::fingerprint::Bytes) {
                self.index().write(out);
            }
        }
    )*};
}

pub(crate) use ids;

/// Ids that follow one another. It stands in for `Range`, which cannot iterate over ids.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct IdRange<I> {
    pub start: I,
    pub end: I,
}

impl<I: Id> IdRange<I> {
    pub fn new(start: I, len: usize) -> Self {
        IdRange { start, end: I::from(start.into() + len) }
    }

    /// For slicing a table.
    pub fn range(&self) -> Range<I> {
        self.start..self.end
    }

    pub fn contains(&self, id: I) -> bool {
        self.range().contains(&id)
    }

    /// The id at this offset from the start.
    pub fn at(&self, offset: usize) -> I {
        I::from(self.start.into() + offset)
    }

    /// The range must not be empty.
    pub fn last_id(&self) -> I {
        I::from(self.end.into() - 1)
    }

    pub fn offset_of(&self, id: I) -> usize {
        id.into() - self.start.into()
    }
}

impl<I: Id> Iterator for IdRange<I> {
    type Item = I;

    fn next(&mut self) -> Option<I> {
        if self.start >= self.end {
            return None;
        }
        let id = self.start;
        self.start = self.at(1);
        Some(id)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.offset_of(self.end);
        (len, Some(len))
    }
}

impl<I: Id> ExactSizeIterator for IdRange<I> {}

impl<I: Canonical> Canonical for IdRange<I> {
    fn write(&self, out: &mut Bytes) {
        out.record(&[("start", &self.start), ("end", &self.end)]);
    }
}

impl<I, T: Canonical> Canonical for TiVec<I, T> {
    fn write(&self, out: &mut Bytes) {
        self.raw.write(out);
    }
}
