# The only way on is confirm_email, an AirScript function that config.yaml attaches to this step.
[]
