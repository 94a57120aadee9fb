"""Remit beside other policy engines. They are in `benchmarks/requirements.txt`; OPA is a program, found on `PATH`."""
