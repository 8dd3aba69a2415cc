format: 1
name: alps
title: Alps (GH200)
description: The GH200 clusters of Alps at CSCS, which are Daint, Clariden and Santis. Software comes as uenv images, not modules.
source: https://docs.cscs.ch/clusters/daint/
extends: [alps-like]

site:
  recognise: [{variables: {CLUSTER_NAME: daint}}, {variables: {CLUSTER_NAME: clariden}}, {variables: {CLUSTER_NAME: santis}}, {host: "daint-ln*"}]
  aliases: [daint, clariden, santis]
  compiler: gcc
  wrapper: mpi
  launch: {scheduler: slurm, launcher: srun, gpu-cores: [0-71, 72-143, 144-215, 216-287], queue: normal}

rules:
  - id: uenv
    note: On Alps, configure and build inside a uenv such as prgenv-gnu, and give sbatch the same --uenv and --view.
  - id: gtl
    when: {wrapper: mpi}
    set: {gtl-linked: true}
    reason: The Cray MPICH of CSCS's uenvs links GTL by itself.
    source: https://docs.cscs.ch/software/communication/cray-mpich/
