"""Remit beside other policy engines. They come with the extra `bench`; OPA is a program, found on `PATH`."""
