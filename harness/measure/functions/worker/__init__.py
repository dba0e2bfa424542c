"""What runs in the project's own interpreter, where harness need not be installed.

It keeps to Python 3.8, imports its own modules only by relative names, and takes little from the
standard library, since it starts anew for every replication.
"""
