//! Union and intersection of filters that are plain sets of bits.

use alloc::string::ToString;
use core::fmt::Display;

use maybeset_sizing::Geometry;

use crate::{
    Error, Key, TableFilter,
    raw::{Access, BitLayout},
    table_filter::KindLayout,
};

/// Merging, for [`BitArray`](crate::BitArray), [`Bloom`](crate::Bloom) and
/// [`BlockedBloom`](crate::BlockedBloom).
impl<K: Key + ?Sized, L: KindLayout + BitLayout> TableFilter<K, L> {
    /// Adds every key of `other`. The result is, bit for bit, the filter that both sets of keys
    /// would have built, so size each part for the whole.
    ///
    /// ```
    /// use maybeset::{BlockedBloom, Filter, Lookup, Spec};
    ///
    /// let spec = Spec::new(2_000, 0.01)?;
    /// let (mut monday, mut tuesday) = (BlockedBloom::<u64>::new(spec)?, BlockedBloom::new(spec)?);
    /// monday.insert_all(0..1_000)?;
    /// tuesday.insert_all(500..1_500)?;
    /// monday.union(&tuesday)?;
    /// assert!(monday.contains(1_499));
    /// assert!(monday.stats().keys.get().is_some_and(|keys| keys.abs_diff(1_500) < 75));
    /// # Ok::<(), maybeset::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Unlike`] if the filters differ in size, hashes or seed. Nothing changes.
    pub fn union(&mut self, other: &TableFilter<K, L, impl Access>) -> Result<(), Error> {
        self.combine(other, |ours, theirs| ours | theirs)
    }

    /// Keeps only the keys that `other` may also hold.
    ///
    /// The result also keeps bits that the two filters set for different keys. Its
    /// [rate](crate::Stats::rate) is right, but its estimated count is too high: use
    /// [`common_keys`](Self::common_keys) first for the size of the intersection.
    ///
    /// # Errors
    ///
    /// As [`union`](Self::union).
    pub fn intersect(&mut self, other: &TableFilter<K, L, impl Access>) -> Result<(), Error> {
        self.combine(other, |ours, theirs| ours & theirs)
    }

    fn combine(
        &mut self,
        other: &TableFilter<K, L, impl Access>,
        operation: impl Fn(u8, u8) -> u8,
    ) -> Result<(), Error> {
        self.check_compatible(other)?;
        for (ours, &theirs) in self.table.bytes_mut().iter_mut().zip(other.table.bytes()) {
            *ours = operation(*ours, theirs);
        }
        Ok(())
    }
}

impl<K: Key + ?Sized, L: KindLayout + BitLayout, A: Access> TableFilter<K, L, A> {
    /// Estimates how many keys the two filters have in common, from the sizes of each and of
    /// their union. `None` if the union is saturated.
    ///
    /// # Errors
    ///
    /// As [`union`](Self::union), or if there is no memory for a copy of the table.
    pub fn common_keys(
        &self,
        other: &TableFilter<K, L, impl Access>,
    ) -> Result<Option<u64>, Error> {
        self.check_compatible(other)?;
        let mut both = self.try_to_owned()?;
        both.union(other)?;
        let count = |table| self.layout.compute_fill(self.metadata.cpu, table).0.get();
        Ok(count(both.table.bytes()).and_then(|in_either| {
            Some(
                (count(self.table.bytes())? + count(other.table.bytes())?)
                    .saturating_sub(in_either),
            )
        }))
    }

    fn check_compatible(&self, other: &TableFilter<K, L, impl Access>) -> Result<(), Error> {
        check_geometries(self.geometry().into(), other.geometry().into())?;
        check_equal("seed", self.hasher(), other.hasher())?;
        check_equal(
            "key type",
            self.metadata.key_type(),
            other.metadata.key_type(),
        )
    }
}

/// Checks that two geometries of one kind give a key the same bits. Capacity has no part in that.
fn check_geometries(ours: Geometry, theirs: Geometry) -> Result<(), Error> {
    let [our_hashes, their_hashes] = [ours, theirs].map(|geometry| geometry.hashes().unwrap_or(1));
    check_equal("size in bits", ours.bits(), theirs.bits())?;
    check_equal("hashes per key", our_hashes, their_hashes)
}

/// Checks that two filters to be merged agree in `property`.
///
/// # Errors
///
/// [`Error::Unlike`] if they do not.
pub fn check_equal<T: PartialEq + Display>(
    property: &'static str,
    ours: T,
    theirs: T,
) -> Result<(), Error> {
    (ours == theirs).ok_or_else(|| Error::Unlike {
        property,
        ours: ours.to_string(),
        theirs: theirs.to_string(),
    })
}
