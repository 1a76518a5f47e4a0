"""The Django project and its front doors: they parse, call an action and present."""
