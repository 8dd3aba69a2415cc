//! Runs one trial of a round, and decides whether a failure is the variant's or the node's.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::{BASELINE, Execution};
use crate::base::{Error, Finding, Result};
use crate::measure::log::Entry;
use crate::measure::{Failure, Stage, Trial};
use crate::tune::execute::Worker;
use crate::tune::execute::trial::Run;

/// A trial that is still running at the end of the budget gets this long to finish.
const OVERTIME: Duration = Duration::from_secs(1);
/// A search meets many variants that fail, so it asks whether the baseline still runs only after
/// this many failures in a row.
const FAILURES_BEFORE_DOUBT: usize = 3;

impl Execution<'_, '_> {
    /// An application that tunes its own kernels does so in the first run of each variant.
    fn needs_untimed_run(
        &self,
        stage: Stage,
        variant: usize,
        case: usize,
        worker: &Worker,
    ) -> bool {
        let chosen = self.study.experiment.chosen.as_ref();
        stage != Stage::WarmUp
            && chosen.is_some_and(|chosen| chosen.cache.is_some())
            && self
                .state()
                .totals
                .needs_warm_up(&worker.node, variant, case)
    }

    pub(super) fn run_trial(
        &self,
        stage: Stage,
        block: usize,
        variant: usize,
        case: usize,
        worker: &Worker,
    ) -> Result<()> {
        if self.needs_untimed_run(stage, variant, case, worker) {
            self.run_trial(Stage::WarmUp, 0, variant, case, worker)?;
            // The untimed run has failed, or was stopped.
            if !self.state().totals.is_warm(&worker.node, variant, case) {
                return Ok(());
            }
        }
        if !self.has_time_for(case) {
            self.out_of_time.store(true, Ordering::Relaxed);
            return Ok(());
        }
        let Some(trial) = self.attempt(variant, case, worker)? else {
            return Ok(());
        };
        let mut control = None;
        if let Some(failure) = &trial.failure {
            if variant == BASELINE
                && (stage == Stage::WarmUp || matches!(failure, Failure::Differs(_)))
            {
                return self.leave_node_out(failure, case, worker);
            }
            let in_a_row = self.state().totals.failures_in_a_row + 1;
            // Among several nodes, the good runs of the others break every row of failures.
            let doubts = in_a_row >= FAILURES_BEFORE_DOUBT || self.workers.len() > 1;
            if stage != Stage::Explore || variant == BASELINE || doubts {
                control = self.run_control(case, worker)?;
                if control.is_none() {
                    return Ok(());
                }
            }
            let label = self.state().results.record().design().label(variant);
            self.reporter.finding(&Finding::warning(
                "variant-failed",
                format!("{label}: {failure}"),
            ));
        }

        let mut state = self.state();
        if stage != Stage::WarmUp {
            state.results.check_named_files()?;
        }
        for trial in [Trial {
            stage,
            block,
            ..trial
        }]
        .into_iter()
        .chain(control)
        {
            state.totals.add(&trial);
            state.results.append(Entry::Trial(trial))?;
        }
        let runs_side_by_side = self.study.cases.len() * self.workers.len();
        self.progress.advance(
            state.results.record().trials.len(),
            state.totals.pass_seconds() / runs_side_by_side as f64,
        );
        Ok(())
    }

    /// If the baseline fails too, the fault is the machine's or the allocation's, and is held against
    /// no variant.
    fn run_control(&self, case: usize, worker: &Worker) -> Result<Option<Trial>> {
        let Some(trial) = self.attempt(BASELINE, case, worker)? else {
            return Ok(None);
        };
        if let Some(failure) = &trial.failure {
            self.leave_node_out(failure, case, worker)?;
            return Ok(None);
        }
        Ok(Some(Trial {
            stage: Stage::WarmUp,
            ..trial
        }))
    }

    /// Goes on without a node on which the baseline fails. It is an error on the last node, and if
    /// the baseline gave another result, since nothing tells which result is the right one.
    fn leave_node_out(&self, failure: &Failure, case: usize, worker: &Worker) -> Result<()> {
        let mut state = self.state();
        if state.left_out.len() + 1 == self.workers.len() || matches!(failure, Failure::Differs(_))
        {
            drop(state);
            return Err(self.baseline_error(failure, case, worker));
        }
        state.left_out.push(worker.node.clone());
        let node = worker.node.as_deref().unwrap_or_default();
        let message = format!("node {node} is left out, since the baseline fails there: {failure}");
        let fix = format!(
            "its output is in {}; `gputune survey` examines the nodes",
            worker.folder.display()
        );
        let warning = Finding::warning("node-left-out", message).fix(fix);
        state.node_warnings.push(warning);
        Ok(())
    }

    /// The first trial is always started, so that resuming gets further whenever it can.
    fn has_time_for(&self, case: usize) -> bool {
        let Some(deadline) = self.deadline else {
            return true;
        };
        let state = self.state();
        let left = deadline
            .saturating_duration_since(Instant::now())
            .as_secs_f64();
        state.totals.usual_seconds(case) < left
            || state.results.record().trials.len() == self.earlier_trials
    }

    /// Runs a trial and holds its result against the baseline's. `None` if it was stopped or the
    /// budget ended it.
    fn attempt(&self, variant: usize, case: usize, worker: &Worker) -> Result<Option<Trial>> {
        let study = self.study;
        let mut timeout = study.experiment.timeout.map(|span| span.0);
        // Time in a queue would count too.
        if timeout.is_none() && !study.context.layout.may_queue {
            timeout = self.state().totals.usual_timeout(case);
        }
        let left = self
            .deadline
            .map(|deadline| deadline.saturating_duration_since(Instant::now()) + OVERTIME);
        let limit = [timeout, left].into_iter().flatten().min();
        let Some(mut run) = self.with_runner(|runner| runner.run(variant, case, worker, limit))?
        else {
            return Ok(None);
        };
        match run.trial.failure {
            Some(Failure::Timeout(_)) if limit != timeout => {
                self.out_of_time.store(true, Ordering::Relaxed);
                return Ok(None);
            }
            Some(_) => {}
            None => self.compare_with_baseline(&mut run),
        }
        run.trial.disturbance = self.gpu_watch.look(study, worker);
        Ok(Some(run.trial))
    }

    fn compare_with_baseline(&self, run: &mut Run) {
        let state = self.state();
        let reference = state.totals.reference(run.trial.case);
        let streams = [run.stdout.text.as_str(), run.stderr.text.as_str()];
        if let Some(gave_up) = &self.gave_up {
            match reference {
                None => run.trial.outline = Some(gave_up.outline(streams)),
                Some(Trial {
                    outline: Some(outline),
                    seconds,
                    ..
                }) if run.trial.variant != BASELINE => {
                    run.trial.failure =
                        gave_up.failure(streams, run.trial.seconds, (outline, *seconds));
                }
                Some(_) => {}
            }
        }
        // The first run is compared with itself, which fails for NaN.
        let wanted = &reference.unwrap_or(&run.trial).guards;
        let mut guarded = itertools::izip!(&self.study.guards, &run.trial.guards, wanted);
        if let Some((guard, value, wanted)) =
            guarded.find(|(guard, value, wanted)| !guard.agrees(value, wanted))
        {
            run.trial.failure = Some(Failure::Differs(format!(
                "{} is {value:.80}, against {wanted:.80}",
                guard.name
            )));
        }
    }

    fn baseline_error(&self, failure: &Failure, case: usize, worker: &Worker) -> Error {
        let fix = match failure {
            Failure::Differs(_) if !self.study.guards.is_empty() => {
                "if the result varies from run to run, fix the program's seed or raise the guard's `tolerance`".to_owned()
            }
            Failure::Timeout(_) => "raise --timeout".to_owned(),
            _ => format!("its output is in {}; to try it by hand: {}", worker.folder.display(), self.with_runner(|runner| runner.command_line(BASELINE, case, worker))),
        };
        let place = match &worker.node {
            Some(node) if matches!(failure, Failure::Differs(_)) => format!(" on node {node}"),
            _ if self.workers.len() > 1 => format!(" on any of {} nodes", self.workers.len()),
            _ => String::new(),
        };
        Error::new(format!(
            "the baseline gives nothing to compare with{place}: {failure}"
        ))
        .fix(fix)
    }
}
