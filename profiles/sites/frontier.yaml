format: 1
name: frontier
title: Frontier
description: The MI250X system of the Oak Ridge Leadership Computing Facility. Jobs get seven of each GPU's eight cores.
source: https://docs.olcf.ornl.gov/systems/frontier_user_guide.html
extends: [frontier-like]

site:
  recognise:
    - host: "*.frontier.olcf.ornl.gov"
    - {host: "*frontier*", variables: {LMOD_SITE_NAME: OLCF}}
    - variables: {LMOD_SYSTEM_NAME: frontier}
  toolkit: "6.3.1"
  driver: "6.16.13"
  compiler: amdclang
  modules: [PrgEnv-amd, amd/6.3.1, rocm/6.3.1, craype-accel-amd-gfx90a]
  launch:
    scheduler: slurm
    launcher: srun
    cores-per-gpu: 7
    gpu-cores: [49-55, 57-63, 17-23, 25-31, 1-7, 9-15, 33-39, 41-47]
