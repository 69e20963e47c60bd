//! What a program shows while it works.

use std::io::Write;
use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Map, Value};
use wherenext_traits::Progress;

const TICK: Duration = Duration::from_millis(500);

/// Prints the account, shows a progress bar on a terminal, and times the stages.
#[derive(Debug)]
pub struct Console {
    bar: ProgressBar,
    began: Instant,
    record: Mutex<Record>,
    quiet: bool,
}

#[derive(Debug, Default)]
struct Record {
    seconds: Map<String, Value>,
    account: String,
}

impl Console {
    /// A `quiet` console keeps the account but shows nothing.
    pub fn new(quiet: bool) -> Self {
        let style = ProgressStyle::with_template("{msg:40} {bar:30} {elapsed}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = if quiet {
            ProgressBar::hidden()
        } else {
            ProgressBar::new(1)
        };
        // The clock keeps moving through work that reports no progress.
        bar.enable_steady_tick(TICK);
        Self {
            bar: bar.with_style(style),
            began: Instant::now(),
            record: Mutex::default(),
            quiet,
        }
    }

    fn record(&self) -> std::sync::MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds a line to the account.
    pub fn say(&self, line: impl std::fmt::Display) {
        self.record().account += &format!("{line}\n");
        if !self.quiet {
            // A reader that has gone, such as `head`, is no reason to lose the results.
            self.bar
                .suspend(|| _ = writeln!(std::io::stdout(), "{line}"));
        }
    }

    /// Runs `work` with its name beside the bar, and adds its time to that name's.
    pub fn stage<T>(&self, name: &str, work: impl FnOnce() -> T) -> T {
        self.bar.set_position(0);
        self.bar.set_message(name.to_owned());
        let began = Instant::now();
        let result = work();
        let elapsed = began.elapsed().as_secs_f64();

        let seconds = &mut self.record().seconds;
        let earlier = seconds.get(name).and_then(Value::as_f64).unwrap_or(0.0);
        seconds.insert(name.into(), (earlier + elapsed).into());
        result
    }

    /// Moves the bar. Hand this to the libraries as their progress callback.
    pub fn progress(&self, Progress { done, total }: Progress) -> ControlFlow<()> {
        self.bar.set_length(total as u64);
        self.bar.set_position(done as u64);
        ControlFlow::Continue(())
    }

    /// Everything said so far.
    pub fn account(&self) -> String {
        self.record().account.clone()
    }

    /// The seconds of each stage, and the `total` since the console was made.
    pub fn seconds(&self) -> Value {
        let mut seconds = self.record().seconds.clone();
        seconds.insert("total".into(), self.began.elapsed().as_secs_f64().into());
        seconds.into()
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
