# Two ways to build a string in Python. It needs nothing else installed.
name: quickstart
variants:
  format: python3 -I -S workloads/join.py format
  join: python3 -I -S workloads/join.py join
check: same-output
