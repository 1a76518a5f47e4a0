name: Receptionist
time_zone: Europe/London
steps:
  - slug: greet
  - slug: collect
    functions:
      - confirm_email
  - slug: book
transfer:
  enabled: true
  to: "+442079460000"
  hours:
    mon: ["09:00-17:00"]
    tue: ["09:00-17:00"]
    wed: ["09:00-17:00"]
    thu: ["09:00-17:00"]
    fri: ["09:00-13:00"]
