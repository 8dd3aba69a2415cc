//! Carries out the search's rounds, a block to a node, until the experiment is decided, stopped or
//! out of time.

mod forecast;
mod trials;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, RwLock};
use std::time::Instant;

use super::gave_up::GaveUp;
use super::gpu_watch::GpuWatch;
use super::progress::Progress;
use super::totals::Totals;
use super::{Builds, Interrupts, Runner, Worker, ask_if_ambiguous, standard_input};
use crate::base::{Error, Finding, Reporter, Result, parallel};
use crate::measure::log::Entry;
use crate::measure::{Round, Stage, Variants};
use crate::tune::search::{self, Search};
use crate::tune::store::{Phase, Results};
use crate::tune::study::Study;

const BASELINE: usize = Variants::BASELINE;
/// Room for starting processes and for runs that are slower than the last few.
const TIME_SLACK: f64 = 1.2;

pub struct Execution<'a, 'b> {
    study: &'a Study<'a>,
    /// Changed only between rounds.
    builds: RwLock<Builds>,
    interrupts: &'a Interrupts,
    workers: &'a [Worker],
    search: &'a dyn Search,
    reporter: &'a dyn Reporter,
    gave_up: Option<GaveUp>,
    gpu_watch: GpuWatch,
    deadline: Option<Instant>,
    state: Mutex<State<'a, 'b>>,
    /// The number of trials that were in the log before.
    earlier_trials: usize,
    out_of_time: AtomicBool,
    has_estimated: AtomicBool,
    progress: Progress<'a>,
}

struct State<'a, 'b> {
    results: &'a mut Results<'b>,
    totals: Totals,
    /// The nodes on which the baseline has failed, and which get no more trials.
    left_out: Vec<Option<String>>,
    /// They wait until the other nodes have shown that the baseline itself is sound.
    node_warnings: Vec<Finding>,
}

/// The variants and cases that each node runs once before anything counts: every case, and every build
/// unless a search makes them one by one.
pub fn warm_ups(runner: &Runner<'_>) -> Vec<(usize, usize)> {
    let cases = (0..runner.study.cases.len()).map(|case| (BASELINE, case));
    if runner.study.design.searched.is_some() {
        return cases.collect();
    }
    cases
        .chain(runner.builds.other_users().map(|variant| (variant, 0)))
        .collect()
}

impl<'a, 'b> Execution<'a, 'b> {
    /// Runs what is left of the experiment in `results`, within its budget.
    pub fn run(
        study: &'a Study<'a>,
        builds: Builds,
        interrupts: &'a Interrupts,
        workers: &'a [Worker],
        search: &'a dyn Search,
        results: &'a mut Results<'b>,
        reporter: &'a dyn Reporter,
    ) -> Result<()> {
        let deadline = study.budget().map(|budget| Instant::now() + budget);
        let execution = Self {
            study,
            builds: RwLock::new(builds),
            interrupts,
            workers,
            search,
            reporter,
            gave_up: GaveUp::for_study(study)?,
            gpu_watch: GpuWatch::default(),
            has_estimated: AtomicBool::new(false),
            deadline,
            earlier_trials: results.record().trials.len(),
            state: Mutex::new(State {
                totals: Totals::of(results.record()),
                results,
                left_out: Vec::new(),
                node_warnings: Vec::new(),
            }),
            out_of_time: AtomicBool::new(false),
            progress: Progress::new(reporter, deadline),
        };
        execution.warm_up()?;
        let ran = execution.run_rounds();
        let noted = execution.state().results.note_written_files(Phase::Trials);
        ran.and(noted)?;
        execution.check_that_time_sufficed()
    }

    fn state(&self) -> MutexGuard<'_, State<'a, 'b>> {
        self.state.lock().expect("no worker panics")
    }

    fn with_runner<T>(&self, work: impl FnOnce(&Runner<'_>) -> T) -> T {
        work(&Runner {
            study: self.study,
            builds: &self.builds.read().expect("no build panics"),
            stop: &self.interrupts.stop,
        })
    }

    fn is_stopped(&self) -> bool {
        self.interrupts.stop.load(Ordering::Relaxed)
    }

    fn is_halted(&self) -> bool {
        self.is_stopped() || self.out_of_time.load(Ordering::Relaxed)
    }

    fn is_left_out(&self, worker: &Worker) -> bool {
        self.state().left_out.contains(&worker.node)
    }

    /// The first error stops the other nodes too.
    fn on_every_node(&self, work: impl Fn(&Worker) -> Result<()> + Sync) -> Result<()> {
        let guarded = |worker: &Worker| {
            work(worker).inspect_err(|_| self.interrupts.stop.store(true, Ordering::Relaxed))
        };
        for outcome in parallel::each(self.workers, &guarded) {
            outcome?;
        }
        for warning in self.state().node_warnings.drain(..) {
            self.reporter.finding(&warning);
        }
        Ok(())
    }

    fn warm_up(&self) -> Result<()> {
        if self.study.space.size == 1 {
            return Ok(());
        }
        let ran = self.on_every_node(|worker| {
            for (variant, case) in self.with_runner(warm_ups) {
                if self.is_left_out(worker) {
                    break;
                }
                if self
                    .state()
                    .totals
                    .needs_warm_up(&worker.node, variant, case)
                    && !self.is_halted()
                {
                    self.progress.warm_up();
                    self.run_trial(Stage::WarmUp, 0, variant, case, worker)?;
                }
            }
            Ok(())
        });
        let noted = self.state().results.note_written_files(Phase::WarmUp);
        ran.and(noted)?;
        self.warn_of_changed_originals();
        standard_input::refuse_if_redirected(self.study.experiment)
    }

    /// A program can reach the user's files by a path that neither its command nor its input shows.
    fn warn_of_changed_originals(&self) {
        let state = self.state();
        let record = state.results.record();
        let mut changed = record.files.clone();
        changed.retain(|name, digest| digest.is_none() && record.header.files.contains_key(name));
        if self.study.copy.is_some() && !changed.is_empty() {
            let names = Vec::from_iter(changed.into_keys()).join(", ");
            let message =
                format!("these files outside the trials' copy changed while a trial ran: {names}");
            let fix = "unless another job of yours writes them, stop tune and give the program relative paths";
            self.reporter
                .finding(&Finding::warning("original-changed", message).fix(fix));
        }
    }

    fn run_rounds(&self) -> Result<()> {
        let unfinished = self.state().results.record().rounds.last().cloned();
        if let Some(round) = unfinished {
            self.run_round(&round)?;
        }
        while !self.is_halted() {
            let mut state = self.state();
            // After the screening, so that no more is spent on a question that the user must answer.
            if state.results.record().rounds.len() == 1 {
                ask_if_ambiguous(self.study, state.results.record())?;
            }
            let Some(round) = self
                .search
                .next_round(state.results.record(), self.affordable(&state))
            else {
                return self.finish(&mut state);
            };
            if round.stage == Stage::Confirm {
                ask_if_ambiguous(self.study, state.results.record())?;
            }
            state.results.append(Entry::Round(round.clone()))?;
            if !round.added.is_empty() {
                let mut builds = self.builds.write().expect("no build panics");
                self.interrupts.end_at_once_during(|| {
                    builds.make_missing(self.study, state.results, self.reporter)
                })?;
                let State {
                    results, totals, ..
                } = &mut *state;
                totals.add_unbuilt(results.record());
            }
            drop(state);
            self.run_round(&round)?;
        }
        // The clock knows nothing of the results, so a confirmation that it cut short is still sound.
        let mut state = self.state();
        if !self.is_stopped()
            && state.results.record().confirmed_pairs() >= self.search.fewest_confirming_pairs()
        {
            return self.finish(&mut state);
        }
        Ok(())
    }

    fn finish(&self, state: &mut State<'_, '_>) -> Result<()> {
        ask_if_ambiguous(self.study, state.results.record())?;
        state.results.append(Entry::Finished)
    }

    /// Otherwise running the same command again would get no further.
    fn check_that_time_sufficed(&self) -> Result<()> {
        let state = self.state();
        let record = state.results.record();
        if self.is_stopped() || record.finished || record.trials.len() > self.earlier_trials {
            return Ok(());
        }
        Err(Error::new("the budget ran out before one more run had ended")
            .fix("raise --budget; if the run hangs, a --timeout below the budget fails it and goes on"))
    }

    /// The passes that fit in the time left.
    fn affordable(&self, state: &State<'_, '_>) -> Option<usize> {
        let seconds = self
            .deadline?
            .saturating_duration_since(Instant::now())
            .as_secs_f64();
        let on_each_node = (seconds / (state.totals.pass_seconds() * TIME_SLACK)) as usize;
        Some(on_each_node.saturating_mul(self.workers.len() - state.left_out.len()))
    }

    fn run_round(&self, round: &Round) -> Result<()> {
        self.announce(round);
        let blocks = Mutex::new(round.blocks.clone().collect());
        // A node that fails gives its block back, perhaps after the others have run out of work.
        loop {
            let left_out_before = self.state().left_out.len();
            self.on_every_node(|worker| self.run_blocks(round, &blocks, worker))?;
            if self.state().left_out.len() == left_out_before {
                return Ok(());
            }
        }
    }

    fn run_blocks(
        &self,
        round: &Round,
        blocks: &Mutex<VecDeque<usize>>,
        worker: &Worker,
    ) -> Result<()> {
        if self.is_left_out(worker) {
            return Ok(());
        }
        let cases = self.study.cases.len();
        let seed = self.state().results.record().header.seed;
        while let Some(block) = self.take_block(blocks, worker) {
            let affordable = self.affordable(&self.state());
            if self.is_halted() || self.search.would_crowd_out(round, block, affordable) {
                break;
            }
            for (variant, case) in search::order(round, block, cases, seed) {
                if self.state().totals.is_due(round, block, variant, case) && !self.is_halted() {
                    self.run_trial(round.stage, block, variant, case, worker)?;
                }
                if self.is_left_out(worker) {
                    blocks.lock().expect("no worker panics").push_front(block);
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// A block that was begun before a stop goes back to its node, if that is still ours and sound.
    fn take_block(&self, blocks: &Mutex<VecDeque<usize>>, worker: &Worker) -> Option<usize> {
        let mut blocks = blocks.lock().expect("no worker panics");
        let state = self.state();
        let place = blocks.iter().position(|&block| {
            let begun_on = state.totals.node_of(block);
            let owner = self
                .workers
                .iter()
                .filter(|other| !state.left_out.contains(&other.node))
                .find(|other| other.node.as_ref() == begun_on);
            begun_on.is_none() || owner.is_none_or(|owner| owner.node == worker.node)
        })?;
        blocks.remove(place)
    }
}
