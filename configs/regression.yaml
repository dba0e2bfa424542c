# A gate between two revisions:
#   harness run --git main... --git . configs/regression.yaml
# Each revision is checked out elsewhere, and built and run in its own copy of this folder.
name: regression
variants:
  committed: {git: HEAD}
  working tree: {git: .}
build: cc -O2 workloads/kernel.c -o {build}/kernel
command: "{build}/kernel {rounds} {seed}"
matrix:
  rounds: [1000, 4000]
alternative: worse # Stop as soon as a regression is ruled out.
margin: 3%
timeout: 10s
