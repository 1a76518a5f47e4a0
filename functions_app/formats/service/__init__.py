"""A whole service as files: its agents, its folder and that folder's zip."""
