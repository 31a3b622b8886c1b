//! Shares numbered tasks among threads.

use std::{
    iter,
    sync::atomic::{AtomicU64, Ordering},
    thread,
};

/// Runs `worker` on up to `thread_count` threads, the caller's included, and returns their results.
///
/// Each worker's iterator yields its share of `0..task_count`. If a thread cannot be started, the
/// others take its share.
pub(super) fn run_workers<T: Send>(
    thread_count: u64,
    task_count: u64,
    worker: &(dyn Fn(&mut dyn Iterator<Item = u64>) -> T + Sync),
) -> Vec<T> {
    let next_task = AtomicU64::new(0);
    let claim_task =
        || Some(next_task.fetch_add(1, Ordering::Relaxed)).filter(|&task| task < task_count);
    let work = || worker(&mut iter::from_fn(claim_task));
    thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
        let threads = Vec::from_iter((1..thread_count.min(task_count)).map_while(spawn));
        let results = threads
            .into_iter()
            .map(|thread| thread.join().expect("a worker panicked"));
        iter::once(work()).chain(results).collect()
    })
}
