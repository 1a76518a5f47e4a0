"""Commands of `airscript manage`."""
