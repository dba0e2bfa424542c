# Which of these flags are worth having? A designed experiment tries a few dozen of the 4,096 sets.
name: flag-search
toggles:
  - -O3
  - -funroll-loops
  - -fpeel-loops
  - -funswitch-loops
  - -fno-plt
  - -fno-inline
  - -fno-tree-pre
  - -fno-ivopts
  - -fno-gcse
  - -fno-strict-aliasing
  - -fno-omit-frame-pointer
  - -falign-loops=32
build: cc -O2 {toggles} workloads/kernel.c -o {build}/kernel
command: "{build}/kernel 500 {seed}"
check: same-output
budget: 30s
