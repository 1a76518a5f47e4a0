# On offer in every step.
- name: transfer_to_staff
  description: Put the caller through to a person, when they ask for one.
  args: []
  # Offered only within the hours in config.yaml.
  execution: {type: builtin, operation: human_transfer}

- name: hang_up
  description: End the call after saying goodbye.
  args: []
  execution: {type: builtin, operation: end_call}
