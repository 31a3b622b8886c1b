//! Enums whose values are displayed and parsed by name.

/// Defines an enum with `ALL`, `name`, `Display` and `FromStr`, so that none can omit a value.
/// Parsing an unknown name returns the `ForeignError` variant `$error`.
macro_rules! named_enum {
    ($(#[$doc:meta])* pub enum $enum:ident, $error:ident {
        $($(#[$value_doc:meta])* $value:ident = $name:literal,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $enum { $($(#[$value_doc])* $value),* }

        impl $enum {
            /// Every value, in declaration order.
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$value),*];

            /// Returns the name that `Display` writes and `FromStr` parses.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$value => $name),* }
            }
        }

        impl std::fmt::Display for $enum {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $enum {
            type Err = crate::ForeignError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                let is_match = |value: &Self| value.name().eq_ignore_ascii_case(text);
                (Self::ALL.into_iter().find(is_match)).ok_or_else(|| Self::Err::$error(text.into()))
            }
        }
    };
}
pub(crate) use named_enum;
