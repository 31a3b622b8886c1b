//! Loads a filter under a temporary key and renames it, since a partial filter has false negatives.

use std::time::Duration;

use redis::{ConnectionLike, ToRedisArgs, cluster_routing::Slot};

use crate::{Error, expiry};

/// The temporary key of a crashed client expires this long after its last chunk.
const STAGED_TTL_MS: u64 = 120_000;

const PERMISSIONS_SCRIPT: &str = include_str!("lua/permissions.lua");

/// Options for a push. By default the Redis key must not exist, and the filter never expires.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PushOptions {
    /// Replace any existing value. Readers see the old value or the new, never a mixture.
    pub replace: bool,
    /// Have the server delete the filter after this long. With `None`, a replaced key keeps its
    /// TTL.
    pub time_to_live: Option<Duration>,
}

/// A temporary key that is being filled.
pub(crate) struct StagedKey<'a> {
    pub(crate) connection: &'a mut dyn ConnectionLike,
    pub(crate) name: Vec<u8>,
}

impl StagedKey<'_> {
    /// Runs `script`, which writes `chunk` and renews the TTL of the temporary key.
    pub(crate) fn write_chunk(
        &mut self,
        script: &str,
        chunk: impl ToRedisArgs,
    ) -> Result<(), Error> {
        let is_written: bool = redis::cmd("EVAL")
            .arg([PERMISSIONS_SCRIPT, script].concat())
            .arg((1, &self.name, STAGED_TTL_MS))
            .arg(chunk)
            .query(self.connection)?;
        is_written.ok_or(Error::Interrupted)
    }

    /// Moves the temporary key to `name`.
    fn commit(&mut self, name: &[u8], replace: bool, ttl_ms: u64) -> Result<(), Error> {
        let staged_name = self.name.clone();
        match self.run_publish((2, name, &staged_name, replace, ttl_ms)) {
            // The two keys may be on different nodes, so the value is copied through the client.
            Err(error) if error.is_slot_migrating() => {
                let dump: Option<Vec<u8>> =
                    redis::cmd("DUMP").arg(&self.name).query(self.connection)?;
                self.run_publish((1, name, replace, ttl_ms, dump.ok_or(Error::Interrupted)?))?;
                self.discard();
                Ok(())
            }
            result => result,
        }
    }

    /// Deletes the temporary key. If that fails, the key expires.
    fn discard(&mut self) {
        let _ = redis::cmd("UNLINK").arg(&self.name).exec(self.connection);
    }

    fn run_publish(&mut self, arguments: impl ToRedisArgs) -> Result<(), Error> {
        let outcome: String = redis::cmd("EVAL")
            .arg([PERMISSIONS_SCRIPT, include_str!("lua/publish.lua")].concat())
            .arg(arguments)
            .query(self.connection)?;
        match &*outcome {
            "ok" => Ok(()),
            "exists" => Err(Error::Exists),
            _ => Err(Error::Interrupted),
        }
    }
}

/// Calls `fill` to load and verify a temporary key, then renames it to `name`.
pub(crate) fn stage_and_commit(
    connection: &mut dyn ConnectionLike,
    name: &[u8],
    options: PushOptions,
    fill: impl FnOnce(&mut StagedKey<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let ttl_ms = expiry::validate_ttl(options.time_to_live)?;
    // The rename checks again. This check only saves the transfer.
    if !options.replace && redis::cmd("EXISTS").arg(name).query(connection)? {
        return Err(Error::Exists);
    }
    let mut staged = StagedKey {
        connection,
        name: generate_temporary_name(name),
    };
    let outcome = fill(&mut staged).and_then(|()| staged.commit(name, options.replace, ttl_ms));
    match &outcome {
        Ok(()) => {}
        // Cleanup after an I/O error would wait for another timeout.
        Err(Error::Redis(error)) if error.is_io_error() => {}
        Err(_) => staged.discard(),
    }
    outcome
}

/// Returns an unused key name in the cluster slot of `name`. It starts with `name`, so that ACL key
/// patterns match it.
pub(crate) fn generate_temporary_name(name: &[u8]) -> Vec<u8> {
    let nonce = format!(":tmp-{:016x}", fastrand::u64(..));
    let append_tag = |tag: &[u8]| [name, nonce.as_bytes(), b"{", tag, b"}"].concat();
    // A name with unmatched or empty braces cannot be a tag, so some other tag must be found.
    let numbered = (0_u64..).map(|number| append_tag(number.to_string().as_bytes()));
    ([append_tag(name)].into_iter().chain(numbered))
        .find(|candidate| Slot::for_key(candidate) == Slot::for_key(name))
        .expect("the numbers reach every slot")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_temporary_name_shares_the_slot_for_any_braces() {
        for name in [
            "ads", "", "{u1}:ads", "a{b", "a}b", "a{}b", "{}{x}", "}{", "{{a}}",
        ] {
            let temporary_name = generate_temporary_name(name.as_bytes());
            assert_eq!(
                Slot::for_key(&temporary_name),
                Slot::for_key(name),
                "{name}"
            );
            assert_ne!(temporary_name, generate_temporary_name(name.as_bytes()));
        }
    }
}
