//! Runs independent pieces of work on all cores.

use std::num::NonZero;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// As much as the main thread has.
const STACK_BYTES: usize = 8 << 20;

/// 1 where there are no threads, as in WebAssembly.
pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

/// The results are in the order of the items. `progress` hears how many of how many have begun.
pub fn on_all_cores<T: Sync, R: Send>(
    items: &[T],
    progress: &dyn Fn(usize, usize),
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take_items = |progress: &dyn Fn(usize, usize)| {
        let mut done = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else {
                return done;
            };
            progress(index, items.len());
            done.push((index, work(item)));
        }
    };
    let mut done = thread::scope(|scope| {
        let mut threads = Vec::new();
        for _ in 1..cores().min(items.len()) {
            // If the system grants no more threads, this one does the rest.
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            threads.extend(builder.spawn_scoped(scope, || take_items(&|_, _| {})));
        }
        let mut done = take_items(progress);
        for thread in threads {
            done.extend(thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        done
    });
    done.sort_unstable_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
