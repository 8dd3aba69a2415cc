format: 1
description: Relocatable device code, inlining and a separate colour sum for the amplitudes, with build times
kernel: "{kernel}"
params: {samples: 3}
factors:
  rdc: ["false", "true"]
  inline: [true, false]
  colour-sum: [fused, apart]
cases:
  kernel: [gg-tt, gg-ttgg]
metrics:
  step: {json: ms}
  build: {time: build}
guard:
  mean: {json: values.mean_matrix_element, tolerance: 1e-10}
