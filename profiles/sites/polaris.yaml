format: 1
name: polaris
title: Polaris
description: The A100 system of ALCF, whose login nodes have no GPU. Jobs of over ten nodes or one hour need the queue `prod`.
source: https://docs.alcf.anl.gov/polaris/running-jobs/
extends: [perlmutter-like]

site:
  recognise: [{host: "*.polaris.alcf.anl.gov"}, {host: "polaris-login-*"}]
  toolkit: "12.6"
  compiler: gcc
  wrapper: cray
  modules: [PrgEnv-gnu, cuda/12.6, craype-accel-nvidia80]
  launch:
    scheduler: pbs
    launcher: mpiexec
    cores-per-gpu: 8
    gpu-cores: [24-31, 16-23, 8-15, 0-7]
    queue: debug-scaling
    directives: ["-l select={nodes}:system=polaris", -l place=scatter, -l filesystems=home:eagle]
    options: [-n, "{ranks}", --ppn, "{ranks-per-node}", "--depth={cores-per-gpu}", --cpu-bind, depth]
