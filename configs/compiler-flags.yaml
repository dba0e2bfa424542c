# Is -O3 worth it? Each variant is built into a folder of its own, and both get the same seeds.
name: compiler-flags
variants:
  O2: {params: {flags: -O2}}
  O3: {params: {flags: -O3}}
build: cc {flags} workloads/kernel.c -o {build}/kernel
command: "{build}/kernel 3000 {seed}"
check: same-output
