//! Works out how many runs and how much time an experiment still needs, and tells the user.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::{Execution, State, TIME_SLACK};
use crate::base::Finding;
use crate::measure::Round;
use crate::measure::stats::ROBUST_FROM;
use crate::tune::execute::cost;

impl Execution<'_, '_> {
    pub(super) fn announce(&self, round: &Round) {
        let state = self.state();
        let record = state.results.record();
        let cases = record.design().cases.len();
        let due = state.totals.due_in(round);
        if due == 0 || self.is_halted() {
            return;
        }
        let most_runs = record.trials.len() + due + self.search.most_passes_left(record) * cases;
        if !self.has_estimated.swap(true, Ordering::Relaxed) {
            self.estimate(&state, most_runs - record.trials.len());
        }
        self.progress.begin(round, record.design(), most_runs);
        let fewest_passes = due / cases + 2 * ROBUST_FROM;
        if record.rounds.len() == 1
            && self
                .affordable(&state)
                .is_some_and(|passes| passes + ROBUST_FROM < fewest_passes)
        {
            let seconds = fewest_passes as f64 * state.totals.pass_seconds() * TIME_SLACK
                / self.workers.len() as f64;
            let needed = humantime::format_duration(Duration::from_secs(seconds.ceil() as u64));
            let note = Finding::note(
                "budget-too-small",
                format!("a decision will take about {needed}, which is more than the budget"),
            );
            self.reporter
                .finding(&note.fix("raise --budget, or run the same command again afterwards"));
        }
    }

    /// Says what the runs that are left may cost, now that the warm-up has shown how long one takes.
    fn estimate(&self, state: &State<'_, '_>, runs: usize) {
        let each = state.totals.pass_seconds() / self.study.cases.len() as f64;
        let all = runs as f64 * each / self.workers.len() as f64;
        let mut time = Duration::try_from_secs_f64(all).unwrap_or_default();
        let mut runs = runs;
        if let Some(left) = self
            .deadline
            .map(|deadline| deadline.saturating_duration_since(Instant::now()))
            && left < time
        {
            runs = (runs as f64 * left.as_secs_f64() / all) as usize;
            time = left;
        }
        self.reporter.say(&format!(
            "A run takes {each:.2} s. Up to {runs} more will take about {}.",
            cost::describe(time, self.workers.len())
        ));
    }
}
