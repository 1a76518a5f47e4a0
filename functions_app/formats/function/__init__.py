"""The files of an AirScript function: NAME.py, NAME.function and NAME.tests.yaml."""
