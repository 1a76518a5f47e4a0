"""The pages: one folder for each part of the sidebar, and beside them what several parts share."""
