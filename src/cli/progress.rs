//! Signs of life for long work. They show only on a terminal, and only after a while.

use std::cell::OnceCell;
use std::io::{IsTerminal, stderr};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;

const PATIENCE: Duration = Duration::from_millis(500);
const SPINNER_TICK: Duration = Duration::from_millis(100);

/// Hands `work` a function to call with how many steps of how many are done.
pub fn with_progress<T>(work: impl FnOnce(&dyn Fn(usize, usize)) -> T) -> T {
    let start = Instant::now();
    let bar = OnceCell::new();
    let result = work(&|done, total| {
        if start.elapsed() > PATIENCE {
            let bar = bar.get_or_init(|| ProgressBar::new(total as u64));
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        }
    });
    if let Some(bar) = bar.get() {
        bar.finish_and_clear();
    }
    result
}

/// For work whose steps cannot be counted.
pub fn with_spinner<T>(work: impl FnOnce() -> T) -> T {
    if !stderr().is_terminal() {
        return work();
    }
    thread::scope(|scope| {
        // The spinner stops when `_running` is dropped, which a panic does too.
        let (_running, finished) = mpsc::channel();
        scope.spawn(move || spin_until(&finished));
        work()
    })
}

fn spin_until(finished: &Receiver<()>) {
    let is_running_after = |wait| finished.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
    if !is_running_after(PATIENCE) {
        return;
    }
    let spinner = ProgressBar::new_spinner().with_message("working");
    while is_running_after(SPINNER_TICK) {
        spinner.tick();
    }
    spinner.finish_and_clear();
}
