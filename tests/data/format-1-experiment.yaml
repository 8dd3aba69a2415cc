format: 1
name: stored
description: Uses every kind of key that an experiment with a command has.
command: [sh, -c, 'echo "time $(( $0 * 100 / ${BLOCK:-4} )) sum 42"; cat "$1/built"', "{size}", "{build-dir}"]
build: [sh, -c, 'echo "$OPT" > "$0/built"', "{build-dir}"]
env: {FIXED: "1"}
factors:
  BLOCK: [null, "5"]
  OPT: {phase: build, values: ["-O2", "-O3"]}
cases:
  size: [8, 16]
metrics:
  time: {regex: 'time (\S+)', unit: ms}
  wall: {time: wall}
guard:
  sum: {regex: 'sum (\S+)', tolerance: 1e-9}
timeout: 1m
repeats: 2
pairs: 5
margin: 0.02
