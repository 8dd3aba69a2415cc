format: 1
name: el-capitan
title: El Capitan
description: The MI300A system of LLNL. Jobs get 21 of each GPU's 24 cores, through Flux.
source: https://hpc.llnl.gov/hardware/compute-platforms/el-capitan
extends: [el-capitan-like]

site:
  recognise: [{variables: {LCSCHEDCLUSTER: elcap}}, {host: "elcap*", file: /usr/tce}]
  aliases: [elcap, elcapitan]
  toolkit: "6.4.1"
  compiler: amdclang
  modules: [PrgEnv-amd, rocm/6.4.1, craype-accel-amd-gfx942]
  launch: {scheduler: flux, launcher: flux, cores-per-gpu: 21}
