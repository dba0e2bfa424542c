# Each night, run `harness run FILE`, and then `harness history results/nightly`.
name: nightly

# Both are measured each night, on the same machine, and `history` follows their ratio. So a machine
# that drifts or is replaced raises no alarm. Leave the pin alone for months; a tag will do too.
variants:
  pinned: {git: "PIN"}
  tonight: {git: HEAD}

# Put your own commands here. They run in a checkout of each commit.
# build: make
command: sleep 0.01

# For several benchmarks, write this in place of `command`:
# benchmarks:
#   parse: ./app parse big.json
#   render: ./app render page.html

margin: 2% # The smallest change that matters.
replications: 30 # The same every night, so that the nights are alike.
timeout: 10m
fail_on: never # `harness history` raises the alarm.
