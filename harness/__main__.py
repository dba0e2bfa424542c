from harness.cli.main import script

raise SystemExit(script())
