format: 1
description: Installed toolkits against each other on the amplitudes, with build times
kernel: "{kernel}"
params: {samples: 3}
factors:
  toolkit:
    values: [all]
    when: {backend: [cuda, rocm]}
    why: Toolkits compile only GPU code.
  rdc: ["false", "true"]
cases:
  kernel: [ee-mumu, gg-tt, gg-ttgg]
metrics:
  step: {json: ms}
  build: {time: build}
guard:
  mean: {json: values.mean_matrix_element, tolerance: 1e-10}
  events: {json: values.momenta_checksum, tolerance: 0}
