"""The AirScript language: the surface of `air`, the checker, the scanner and the sandbox."""
