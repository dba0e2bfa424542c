# Run this with `harness run FILE`. Commands run in this file's folder.
name: my-experiment

# The first variant is the baseline. Put your own commands here.
variants:
  old: sleep 0.02
  new: sleep 0.01

# The smallest change that matters. Anything within it is "equivalent".
margin: 2%

# By default it measures until the answer is known, for a minute at most.
# replications: 30
# budget: 5m
# timeout: 10s

# For a nightly job, compare tonight's commit with a pinned one, so that a machine that drifts
# raises no alarm. `harness init --nightly` writes such a spec:
# variants:
#   pinned: {git: v1.0}
#   tonight: {git: HEAD}

# To compare builds, give each variant parameters, and write the program to {build}:
# variants:
#   O2: {params: {flags: -O2}}
#   O3: {params: {flags: -O3}}
# build: cc {flags} main.c -o {build}/main
# command: "{build}/main {size} {seed}"
# matrix:
#   size: [1000, 100000]
# check: same-output

# To decide on a figure that the program prints:
# metrics:
#   throughput: {regex: 'requests/s: (\S+)', better: higher}
