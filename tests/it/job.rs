//! `gputune job`.

use crate::support::Sandbox;
use crate::support::slurm::Slurm;

#[test]
fn the_private_slurm_gives_each_task_a_node_and_a_gpu() {
    let mut sandbox = Sandbox::new();
    let Some(_slurm) = Slurm::start(&mut sandbox, 2, 2) else { return };
    let task = "echo $SLURMD_NODENAME:$CUDA_VISIBLE_DEVICES";
    let output = sandbox.run_program("srun", &["-N2", "-n4", "--gpus-per-task=1", "sh", "-c", task]).succeeds().stdout;
    let mut lines: Vec<_> = output.lines().collect();
    lines.sort_unstable();
    assert_eq!(lines, ["n1:0", "n1:1", "n2:0", "n2:1"]);
}
