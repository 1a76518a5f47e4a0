"""Getting into the console: the first run, invitations, signing in and two-factor."""
