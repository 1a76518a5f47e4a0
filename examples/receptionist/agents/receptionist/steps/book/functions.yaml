# The first two need a Cal.com connection, and the third an SMS sender: see the Integrations tab.
- name: list_slots
  description: Find free appointment times.
  args:
    - {name: event_type_id, type: string, description: The kind of appointment.}
    - {name: start, type: string, description: "The earliest time, in ISO 8601."}
    - {name: end, type: string, description: "The latest time, in ISO 8601."}
    - {name: time_zone, type: string, description: Always Europe/London.}
  execution: {type: builtin, operation: integration, actionId: calcom.list_slots}

- name: book_slot
  description: Book the time that the caller chose.
  args:
    - {name: event_type_id, type: string, description: The kind of appointment.}
    - {name: start, type: string, description: The start of a slot from list_slots.}
    - {name: attendee_name, type: string, description: The caller's name.}
    - {name: attendee_email, type: string, description: The caller's email address.}
    - {name: attendee_phone, type: string, description: The caller's number.}
    - {name: time_zone, type: string, description: Always Europe/London.}
  execution: {type: builtin, operation: integration, actionId: calcom.create_booking}

- name: text_caller
  description: Text the caller the details of their appointment.
  args:
    - {name: to, type: string, description: The caller's number.}
    - {name: message, type: string, description: The text to send.}
  execution: {type: builtin, operation: send_sms}
