"""Everything that leaves the console: HTTP requests and mail, and the rules on where they may go."""
