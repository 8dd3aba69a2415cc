# What `gputune job` writes where a site profile says nothing else.
#
# A line whose placeholder has no value is left out. Besides those of a site's `launch`, there are {name}, {account},
# {queue}, {gpus} (per node), and the time limit as {clock} (H:MM:SS) or {minutes}.
format: 1
schedulers:
  slurm:
    marker: "#SBATCH"
    submit: sbatch
    launcher: srun
    always: ["--job-name={name}", "--account={account}", "--partition={queue}", "--time={clock}", "--nodes={nodes}"]
    request: ["--ntasks-per-node={ranks-per-node}", "--gpus-per-node={gpus}", "--cpus-per-task={cores-per-gpu}"]
    # After `sbatch --export=NONE`, srun would drop the script's variables too.
    prologue: [export SLURM_EXPORT_ENV=ALL]
  flux:
    marker: "#flux:"
    submit: flux batch
    launcher: flux
    always: ["--job-name={name}", "--setattr=bank={account}", "--queue={queue}", "--time-limit={minutes}m", "--nodes={nodes}"]
    request: [--exclusive]
  pbs:
    marker: "#PBS"
    submit: qsub
    launcher: mpirun
    always: ["-N {name}", "-A {account}", "-q {queue}", "-l walltime={clock}"]
    request: ["-l select={nodes}:mpiprocs={ranks-per-node}:ncpus={cores}:ngpus={gpus}", "-l place=scatter"]
    request-without-gpus: ["-l select={nodes}:mpiprocs={ranks-per-node}:ncpus={cores}", "-l place=scatter"]
    # PBS starts a script in the home folder.
    prologue: ['cd "$PBS_O_WORKDIR"']
  lsf:
    marker: "#BSUB"
    submit: bsub <
    launcher: mpirun
    always: ["-J {name}", "-P {account}", "-q {queue}", "-W {minutes}"]
    request: ["-n {ranks}", '-R "span[ptile={ranks-per-node}]"', '-gpu "num={gpus}"']
# For each launcher, its words when gputune binds and when the launcher does.
launchers:
  srun:
    gputune: ["--nodes={nodes}", "--ntasks={ranks}", "--ntasks-per-node={ranks-per-node}", --cpu-bind=none]
    # srun does not inherit --cpus-per-task from the batch script.
    launcher:
      ["--nodes={nodes}", "--ntasks={ranks}", "--ntasks-per-node={ranks-per-node}", "--cpus-per-task={cores-per-gpu}", --gpus-per-task=1]
  flux:
    subcommand: run
    gputune: [--exclusive, "--nodes={nodes}", "--tasks-per-node={ranks-per-node}"]
    launcher: ["--nodes={nodes}", "--ntasks={ranks}", --gpus-per-task=1, --setopt=cpu-affinity=per-task, --setopt=gpu-affinity=per-task]
  # HPE's PALS.
  mpiexec:
    gputune: [-n, "{ranks}", --ppn, "{ranks-per-node}", --cpu-bind, none]
  # Open MPI and MPICH, which take the ranks of each node from the scheduler.
  mpirun:
    # Open MPI passes on only its own variables where it reaches other nodes by ssh.
    drops-variables: true
    gputune: [-n, "{ranks}", --bind-to, none]
  lrun:
    request: ["-nnodes {nodes}"]
    gputune: ["-N{nodes}", "-T{ranks-per-node}", --mpibind=off]
    launcher: ["-N{nodes}", "-T{ranks-per-node}"]
  jsrun:
    request: ["-nnodes {nodes}"]
    gputune:
      ["--nrs={nodes}", --rs_per_host=1, "--tasks_per_rs={ranks-per-node}", --cpu_per_rs=ALL_CPUS, --gpu_per_rs=ALL_GPUS, --bind=rs]
    launcher:
      ["--nrs={ranks}", "--rs_per_host={ranks-per-node}", --tasks_per_rs=1, "--cpu_per_rs={cores-per-gpu}", --gpu_per_rs=1, --bind=rs]
