format: 1
description: Link compression and the order of the sweep for the HISQ force
kernel: hisq-force
params: {samples: 3}
factors:
  reconstruct: [18, 13]
  column: [8, 4, 16]
metrics:
  force: {json: ms}
  staples: {json: stages.staples.ms}
guard:
  force: {json: values.mean_square, tolerance: 1e-10}
