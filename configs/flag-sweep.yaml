# Twelve flag sets. Clear losers are dropped early, and the set to ship is confirmed on fresh runs.
name: flag-sweep
variants:
  "{level} {vectorize} {unroll}": {}
sweep:
  level: [-O2, -O3, -Os]
  vectorize: [-fno-tree-vectorize, -ftree-vectorize]
  unroll: ["", -funroll-loops]
build: cc {level} {vectorize} {unroll} workloads/kernel.c -o {build}/kernel
command: "{build}/kernel 1500 {seed}"
check: same-output
budget: 30s
fail_on: never # Some flag sets are bound to be worse.
