//! Cray's GPU-aware MPI aborts at start-up in a program that was linked without its transport library.

use crate::base::Finding;
use crate::detect::variable;
use crate::machine::Wrapper;
use crate::plan::Plan;
use crate::profile::Phase;

pub const SWITCH: &str = "MPICH_GPU_SUPPORT_ENABLED";
const LIBRARY: &str = "mpi_gtl";

fn is_needed(value: Option<String>) -> bool {
    value.is_some_and(|value| value != "0") && !variable("LD_PRELOAD").is_some_and(|list| list.contains(LIBRARY))
}

fn finding(why: &str) -> Finding {
    Finding::warning(format!("{SWITCH} is on, but {why} the GTL transport library, so MPI would abort at start-up"))
        .fix(format!(
            "unset {SWITCH}, or load the craype-accel module for your GPU, run `gputune configure` again and rebuild"
        ))
}

/// Judges an inherited switch by how the plan links. A plan that sets it has settled both.
pub fn check_plan(plan: &Plan) -> Option<Finding> {
    let by_flag =
        plan.variables(Phase::Build).any(|setting| setting.value.as_ref().is_some_and(|value| value.contains(LIBRARY)));
    let by_wrapper = plan.compiler.as_ref().is_some_and(|compiler| compiler.wrapper == Some(Wrapper::Cray))
        && plan.loaded_modules.iter().any(|module| module.starts_with("craype-accel-") && !module.contains("host"));
    let unsettled = plan.setting(SWITCH).is_none() && !by_flag && !by_wrapper;
    (unsettled && is_needed(variable(SWITCH))).then(|| finding("the plan's build does not link"))
}

/// Judges the switch, as `run` would leave it, by the libraries that a program loads.
pub fn check_program(plan: &Plan, program: &str, libraries: &str) -> Option<Finding> {
    let value = plan.setting(SWITCH).map_or_else(|| variable(SWITCH), |setting| setting.value.clone());
    (is_needed(value) && !libraries.contains(LIBRARY)).then(|| finding(&format!("{program} does not load")))
}
