# One binary can be lucky in where its code lands. Each variant is built eight times, with
# padding that the build's seed decides, and a build counts as one observation.
name: code-layout
variants:
  O2: {params: {flags: -O2}}
  O3: {params: {flags: -O3}}
builds: 8
build:
  - printf '__asm__(".text\\n.skip %d");\n' $(({build_seed} % 256 * 16 + 16)) > {build}/pad.c
  - cc {flags} -fno-reorder-functions {build}/pad.c workloads/kernel.c -o {build}/kernel
command: "{build}/kernel 1500 {seed}"
budget: 20s
