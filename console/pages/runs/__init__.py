"""The Runs pages: the log of calls and its charts."""
