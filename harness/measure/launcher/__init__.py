"""The small process that starts and times runs. All but `client.py` runs in it, and uses the
standard library alone.

A child of the harness itself would start slower, and report the harness's memory as its own.
"""
