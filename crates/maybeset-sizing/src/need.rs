//! The capabilities that a request can require.

use core::fmt;

use crate::Kind;

/// A capability that only some kinds have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Need {
    /// Removing keys.
    Delete,
    /// Keeping the rate past the expected number of keys.
    Grow,
    /// Combining filters built separately.
    Merge,
}

impl Need {
    /// Every need.
    pub const ALL: [Self; 3] = [Self::Delete, Self::Grow, Self::Merge];

    /// Returns the verb: `delete`, `grow` or `merge`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Delete => "delete",
            Self::Grow => "grow",
            Self::Merge => "merge",
        }
    }

    /// Returns whether `kind` has this capability.
    pub const fn is_met_by(self, kind: Kind) -> bool {
        match self {
            Self::Delete => kind.can_delete(),
            Self::Grow => kind.can_grow(),
            Self::Merge => kind.can_merge(),
        }
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
