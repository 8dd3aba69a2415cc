format: 1
name: stored
title: A stored site
description: Uses every kind of key that a site's profile has.
source: https://example.org/guide
extends: [frontier-like]
site:
  recognise: [{host: "*.stored.example.org", variables: {CLUSTER: stored}}, {file: /etc/cluster, text: stored}]
  aliases: [kept]
  toolkit: "6.3.1"
  driver: "6.10.5"
  compiler: amdclang
  modules: [rocm/6.3.1]
  launch: {scheduler: slurm, launcher: srun, queue: gpu, cores-per-gpu: 7, binding: gputune, directives: [--exclusive]}
settings:
  pinned: {phase: build, kind: choice, type: bool, meaning: Pins buffers.}
  STORED_PIN: {phase: run, values: [all, none], default: none, hazard: Takes memory., follows: {pinned: {true: all, false: none}}}
  STORED_FLAGS: {phase: run, type: flags, exists: [{backend: rocm}]}
rules:
  - id: everything
    when: {backend: [rocm], arch: gfx90a, gpu: "MI2*", toolkit: ">=6, <7", app: "qmcpack@>=4", not: {compiler: gcc}}
    set: {pinned: true}
    append: {STORED_FLAGS: "--for={arch}"}
    prepend: {LD_LIBRARY_PATH: /opt/stored/lib}
    unset: [HSA_XNACK]
    keep: [GPU_MAX_HW_QUEUES]
    forbid: {STORED_OLD: defined}
    modules: [stored-tools]
    note: This is a stored profile.
    reason: It was faster.
    evidence:
      gpu: MI250X
      toolkit: "6.3.1"
      workload: An invented one
      effect: Twice as fast.
      table: {caption: Seconds, columns: [Pinned, Time], rows: [[all, 1], [none, 2]]}
