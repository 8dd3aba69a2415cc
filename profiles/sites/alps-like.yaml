format: 1
name: alps-like
title: Alps-like node
description: A node with four GH200, each of which joins 72 Arm cores and a GPU.
source: https://docs.cscs.ch/alps/hardware/

site:
  backend: cuda
  arch: sm_90
  gpu: GH200
  launch: {gpus-per-node: 4, cores-per-gpu: 72}
