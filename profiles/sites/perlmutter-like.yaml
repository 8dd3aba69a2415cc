format: 1
name: perlmutter-like
title: Perlmutter-like node
description: A node with four A100. Its CPUs differ from site to site.
source: https://docs.nersc.gov/systems/perlmutter/architecture/

site:
  backend: cuda
  arch: sm_80
  gpu: A100
  launch: {gpus-per-node: 4}
