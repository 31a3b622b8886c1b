//! Runs scripts that only read.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use redis::{ConnectionLike, FromRedisValue, RedisError, RedisResult, ToRedisArgs};

/// Chooses between `EVAL_RO`, which a read-only user needs, and `EVAL`, for a server older than
/// Redis 7 or a user who is granted only that. It starts with the command that last succeeded.
#[derive(Debug, Default)]
pub(crate) struct ReadScriptRunner {
    prefers_eval: AtomicBool,
}

impl ReadScriptRunner {
    /// Runs a script, given the `arguments` of `EVAL`.
    pub(crate) fn run<T: FromRedisValue>(
        &self,
        connection: &mut dyn ConnectionLike,
        arguments: impl ToRedisArgs,
    ) -> RedisResult<T> {
        let mut send = |uses_eval| {
            let command = if uses_eval { "EVAL" } else { "EVAL_RO" };
            redis::cmd(command).arg(&arguments).query(connection)
        };
        let prefers_eval = self.prefers_eval.load(Relaxed);
        let first_error = match send(prefers_eval) {
            Err(error) if is_unknown_command(&error) || error.code() == Some("NOPERM") => error,
            result => return result,
        };
        match send(!prefers_eval) {
            Ok(reply) => {
                self.prefers_eval.store(!prefers_eval, Relaxed);
                Ok(reply)
            }
            Err(error) if is_unknown_command(&error) => Err(first_error),
            Err(error) => Err(error),
        }
    }
}

fn is_unknown_command(error: &RedisError) -> bool {
    (error.detail()).is_some_and(|detail| detail.starts_with("unknown command"))
}
