- name: save_name
  description: Remember the caller's name.
  args:
    - {name: caller_name, type: string, description: Their full name.}
  execution: {type: builtin, operation: save_variable}

- name: start_booking
  description: Move on once the caller wants an appointment.
  args:
    - {name: repair, type: string, description: What needs repairing.}
  execution: {type: builtin, operation: proceed}
