# A nightly job: tonight's commit against a pinned one, so that a new machine is not new code.
#   harness run configs/nightly.yaml; harness history results/nightly --bisect --site public
name: nightly
variants:
  pinned: {git: HEAD} # Put a tag or a commit here, such as v1.0.
  tonight: {git: HEAD}
build: cc -O2 workloads/kernel.c -o {build}/kernel
command: "{build}/kernel {rounds} {seed}"
matrix:
  rounds: [1000, 4000]
replications: 30 # The same every night, so that the nights are alike.
timeout: 10s
fail_on: never # `harness history` raises the alarm.
