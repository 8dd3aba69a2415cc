format: 1
name: tioga
title: Tioga
description: The MI250X nodes of LLNL's early-access system for El Capitan. Jobs run through Flux.
source: https://hpc.llnl.gov/hardware/compute-platforms/tioga
extends: [frontier-like]

site:
  recognise: [{variables: {LCSCHEDCLUSTER: tioga}}, {host: "tioga*", file: /usr/tce}]
  toolkit: "6.3.1"
  compiler: amdclang
  modules: [PrgEnv-amd, rocm/6.3.1, craype-accel-amd-gfx90a]
  # No core map is documented; binding reads it from the node.
  launch: {scheduler: flux, launcher: flux, gpu-cores: []}
