console_cache:
- cache_key: :1:allauth:rl:allauth.account:login:30/60/ip:ip:127.0.0.1
  value: gAWVFwAAAAAAAABdlChHQdrNuKzan1BHQdrNuKptwoVlLg==
  expires: 2026-12-31 23:19:11+00:00
- cache_key: :1:allauth:rl:allauth.account:login_failed:10/60/ip:ip:127.0.0.1
  value: gAWVDQAAAAAAAABdlEdB2s24rNrJ2GEu
  expires: 2026-12-31 23:19:11+00:00
- cache_key: :1:allauth:rl:allauth.account:login_failed:5/300.0/key:7cb1fe6ba21cb8746cace35a1abaffcf943fdddb350bdb5a6aa545e8815f5a3d
  value: gAVdlC4=
  expires: 2026-12-31 23:23:06+00:00
- cache_key: :1:allauth:rl:allauth.account:login_failed:5/300.0/key:aa2f118a451af0096376bbf59507e9bed46944626e0a5c34248fd594144e8e7e
  value: gAVdlC4=
  expires: 2026-12-31 23:23:08+00:00
- cache_key: :1:allauth:rl:allauth.account:login_failed:5/300.0/key:bcf86c7520387764acd5214a4fe10e9370d965f681e71bed67aee54d051d77b7
  value: gAWVDQAAAAAAAABdlEdB2s24rNriXmEu
  expires: 2026-12-31 23:23:11+00:00
- cache_key: :1:allauth:rl:allauth.account:login_failed:5/300.0/key:c14c3b25c99942606285dc54a27dd0bf23736452f459c4406db7cf5b6804c1f8
  value: gAVdlC4=
  expires: 2026-12-31 23:23:02+00:00
- cache_key: :1:allauth:rl:allauth.account:reauthenticate:10/60/user:user:2
  value: gAWVDQAAAAAAAABdlEdB2s24q0GIhmEu
  expires: 2026-12-31 23:19:05+00:00
- cache_key: :1:allauth:rl:allauth.account:reauthenticate:10/60/user:user:3
  value: gAWVDQAAAAAAAABdlEdB2s24q+ktBWEu
  expires: 2026-12-31 23:19:07+00:00
django_session:
- session_key: 5i2hv48e5thid8t4r7u10x40bvkecwg4
  session_data: .eJxVjMsOwiAURP-FtWmglJc7_RFyuVwCsaGJwMr477amC13OmZnzYh5Gz340evoS2ZUt7PLLAuCD6lHAuh54AsRt1D59N2fdptueqPaC0MtW7-frT5Wh5d2DIighgyIrSWlIjnjQRroIXFqABGaOTqRZorBpQW6sAtJCaYfCODTs_QHGzzxR:1xjPPN:Q75YIidyFmQCTqdCwL7bCYHsMO4BMcZ9CFzTvKUu_9c
  expire_date: 2027-01-14 23:18:09.900977+00:00
- session_key: hygo04283r6ic1584v3x0cxugoni5wft
  session_data: .eJyFkE2OgzAMhe-SdYXiJDSEXecaoxFyYkegaaEiQbOoevcGitR2NTv_fu_ZN9HhkvtuSTx3A4lWKHF4r3kMvzyuDTyf13KFIUzLmKttZm-n6lQyHvMQMA_T-LVvfaB6TH3hUERNpjmy1ioCAalgainJokTDUdfgonZOgUdC8N5a8lFZZzyYhlkW6G5hY79EuwvnfqIk2u-beMZF7oop_U3z6gWzaMG6xtZONsdKgtMW9EHM_AbispTnhe8__-lsV20fuz8ADalv5A:1xjPPK:4tJA9j2cJdS5Ow2gon5xRwpOgkXOYcRgw3uTmXd3Ku0
  expire_date: 2027-01-14 23:18:06.327979+00:00
- session_key: v3fdmc18k3di98u5fch90zjfotqrw5um
  session_data: .eJyFUEtugzAQvYvXCBkb_GHV9BpVhAZ7LKyCjbBREkW5e4GyibrobvS-M_MkYExcQ-5gzQOG7A1kH0M3YR6iTaT9epLfmbRkhpRucbGkIJBJW0mtZKOpYqVkoma1LAhO4MdNGm8Blw-8wzSPWJo4kde1-KesWxMum7fa8g_JAXTe_sV6MN8YdgLGcYfLM7o8NCedystb0efpeosaIA1bjgMnKapeOcpFBZy7SjguJGPCWlML3VjOmdDc0MY1mlHXCLS2p67ulTbHfglT2u_B--yXx_YgRrWg9PUDN3R4yQ:1xjPPG:0o4UWpf9aMQ_iDK4sf5cHO87DUhYDi1DqIoaCdEIsno
  expire_date: 2027-01-14 23:18:02.740160+00:00
- session_key: ydl85psotbyhmk3qo9wdn1im3yl4pnnf
  session_data: .eJyFkMsOgjAQRf-la0OQUjvDTn_DGDJ9BSJSQ0tcEP7dghh15W6e596ZidU0xqYegx3q1rCKcbb7rinSV9svDeq6pZyR1n7sY7bObO2QHVNm-9hqiq3vT9vWD6qh0CTOwSEvSsO5EGCkgYIIkcpCAxdSlHsjdW5BOZMXShE45ZAkossVAtd88bdZWNkf0fpmY-NNYNV5Yq84yd0phIcfFi8UWbWXCFJgDpAJIeRhxwb7hbFpJQ6jnS__VNabtn8Fr1vq3vMhJk5yMc3zE8GyeSY:1xjPPM:c0gCYK-VjxnMrAeOnWU0LwNtXMiJjbo-Bt5aNOQW_Rs
  expire_date: 2027-01-14 23:18:08.821684+00:00
functions_app_agent:
- id: 2
  slug: desk
  name: Front desk
  prompt: |
    Be brief. Say “olá”.
  revision: 3
  service_id: 1
  time_zone: Europe/Lisbon
  transfer:
    enabled: true
    to: '+442079460000'
    hours:
      mon:
      - 09:00-17:00
  yaml_id: 2
functions_app_apikey:
- id: 1
  name: bootstrap
  scope: manage
  digest: 817219dc1eb6e271554750a36e66a6c865df4b4425dacea66f5bd137b058595b
  ending: '7977'
  created_by: operator
  created_at: 2026-12-31 23:18:00.972179+00:00
  last_used_at: 2026-12-31 23:18:12.390034+00:00
  service_id: 1
- id: 3
  name: To call
  scope: call
  digest: b4056b1396dd3628241e33629aed1f897aa1e9994b4c2d09156bce5f4b1eb833
  ending: e06c
  created_by: owner@example.com
  created_at: 2026-12-31 23:18:03.427420+00:00
  last_used_at: null
  service_id: 1
- id: 4
  name: To manage
  scope: manage
  digest: ca3802ce549baf0b08ca85b6ec5b369330ec73ef473aa64443922ef73cac2cb9
  ending: 20b1
  created_by: owner@example.com
  created_at: 2026-12-31 23:18:03.472895+00:00
  last_used_at: 2026-12-31 23:18:13.892278+00:00
  service_id: 2
functions_app_attachment:
- id: 6
  key: stock
  agent_id: 2
  step: ''
- id: 7
  key: after
  agent_id: 2
  step: ''
- id: 8
  key: greeting
  agent_id: 2
  step: ''
- id: 9
  key: search_knowledge_base
  agent_id: 2
  step: ''
- id: 10
  key: shared
  agent_id: 2
  step: book
functions_app_auditentry:
- id: 1
  actor: operator
  action: function.load
  subject: create_ticket
  detail:
    revision: 1
  at: 2026-12-31 23:17:54.485067+00:00
  service_id: null
- id: 2
  actor: operator
  action: function.load
  subject: escalate_to_human
  detail:
    revision: 1
  at: 2026-12-31 23:17:54.510416+00:00
  service_id: null
- id: 3
  actor: operator
  action: function.load
  subject: get_weather
  detail:
    revision: 1
  at: 2026-12-31 23:17:54.534625+00:00
  service_id: null
- id: 4
  actor: operator
  action: function.load
  subject: lookup_order
  detail:
    revision: 1
  at: 2026-12-31 23:17:54.555313+00:00
  service_id: null
- id: 5
  actor: operator
  action: function.load
  subject: search_knowledge_base
  detail:
    revision: 1
  at: 2026-12-31 23:17:54.575693+00:00
  service_id: null
- id: 6
  actor: operator
  action: user.create
  subject: owner@example.com
  detail:
    platform_admin: true
  at: 2026-12-31 23:18:00.957010+00:00
  service_id: null
- id: 7
  actor: operator
  action: service.create
  subject: acme
  detail: {}
  at: 2026-12-31 23:18:00.966911+00:00
  service_id: null
- id: 8
  actor: operator
  action: key.create
  subject: bootstrap
  detail:
    scope: manage
  at: 2026-12-31 23:18:00.973028+00:00
  service_id: 1
- id: 9
  actor: owner@example.com
  action: user.sign_in
  subject: owner@example.com
  detail:
    address: 127.0.0.1
  at: 2026-12-31 23:18:02.733250+00:00
  service_id: null
- id: 10
  actor: owner@example.com
  action: service.create
  subject: beta
  detail: {}
  at: 2026-12-31 23:18:02.774747+00:00
  service_id: null
- id: 11
  actor: owner@example.com
  action: key.create
  subject: To call
  detail:
    scope: call
  at: 2026-12-31 23:18:03.340510+00:00
  service_id: 1
- id: 12
  actor: owner@example.com
  action: key.create
  subject: To call
  detail:
    scope: call
  at: 2026-12-31 23:18:03.428034+00:00
  service_id: 1
- id: 13
  actor: owner@example.com
  action: key.create
  subject: To manage
  detail:
    scope: manage
  at: 2026-12-31 23:18:03.475081+00:00
  service_id: 2
- id: 14
  actor: owner@example.com
  action: key.revoke
  subject: To call
  detail: {}
  at: 2026-12-31 23:18:03.547366+00:00
  service_id: 1
- id: 15
  actor: owner@example.com
  action: invitation.create
  subject: admin@example.com
  detail:
    role: Service admin
  at: 2026-12-31 23:18:03.807108+00:00
  service_id: 1
- id: 16
  actor: admin@example.com
  action: user.create
  subject: admin@example.com
  detail:
    platform_admin: false
  at: 2026-12-31 23:18:04.970198+00:00
  service_id: null
- id: 17
  actor: admin@example.com
  action: member.join
  subject: admin@example.com
  detail:
    role: Service admin
    invited_by: owner@example.com
  at: 2026-12-31 23:18:04.977475+00:00
  service_id: 1
- id: 18
  actor: admin@example.com
  action: user.sign_in
  subject: admin@example.com
  detail:
    address: 127.0.0.1
  at: 2026-12-31 23:18:04.989357+00:00
  service_id: null
- id: 19
  actor: admin@example.com
  action: two_factor.turn_on
  subject: admin@example.com
  detail: {}
  at: 2026-12-31 23:18:06.320555+00:00
  service_id: null
- id: 20
  actor: owner@example.com
  action: invitation.create
  subject: editor@example.com
  detail:
    role: Editor
  at: 2026-12-31 23:18:06.588382+00:00
  service_id: 1
- id: 21
  actor: editor@example.com
  action: user.create
  subject: editor@example.com
  detail:
    platform_admin: false
  at: 2026-12-31 23:18:07.594558+00:00
  service_id: null
- id: 22
  actor: editor@example.com
  action: member.join
  subject: editor@example.com
  detail:
    role: Editor
    invited_by: owner@example.com
  at: 2026-12-31 23:18:07.598310+00:00
  service_id: 1
- id: 23
  actor: editor@example.com
  action: user.sign_in
  subject: editor@example.com
  detail:
    address: 127.0.0.1
  at: 2026-12-31 23:18:07.605157+00:00
  service_id: null
- id: 24
  actor: editor@example.com
  action: single_sign_on.link
  subject: editor@example.com
  detail: {}
  at: 2026-12-31 23:18:08.815635+00:00
  service_id: null
- id: 25
  actor: admin@example.com
  action: invitation.create
  subject: viewer@example.com
  detail:
    role: Viewer
  at: 2026-12-31 23:18:09.015391+00:00
  service_id: 1
- id: 26
  actor: viewer@example.com
  action: user.create
  subject: viewer@example.com
  detail:
    platform_admin: false
  at: 2026-12-31 23:18:09.877732+00:00
  service_id: null
- id: 27
  actor: viewer@example.com
  action: member.join
  subject: viewer@example.com
  detail:
    role: Viewer
    invited_by: admin@example.com
  at: 2026-12-31 23:18:09.882761+00:00
  service_id: 1
- id: 28
  actor: viewer@example.com
  action: user.sign_in
  subject: viewer@example.com
  detail:
    address: 127.0.0.1
  at: 2026-12-31 23:18:09.896497+00:00
  service_id: null
- id: 29
  actor: owner@example.com
  action: invitation.create
  subject: left@example.com
  detail:
    role: Editor
  at: 2026-12-31 23:18:10.030445+00:00
  service_id: 1
- id: 30
  actor: left@example.com
  action: user.create
  subject: left@example.com
  detail:
    platform_admin: false
  at: 2026-12-31 23:18:10.992037+00:00
  service_id: null
- id: 31
  actor: left@example.com
  action: member.join
  subject: left@example.com
  detail:
    role: Editor
    invited_by: owner@example.com
  at: 2026-12-31 23:18:10.995758+00:00
  service_id: 1
- id: 32
  actor: left@example.com
  action: user.sign_in
  subject: left@example.com
  detail:
    address: 127.0.0.1
  at: 2026-12-31 23:18:11.005115+00:00
  service_id: null
- id: 33
  actor: owner@example.com
  action: user.deactivate
  subject: left@example.com
  detail: {}
  at: 2026-12-31 23:18:11.056410+00:00
  service_id: null
- id: 34
  actor: owner@example.com
  action: invitation.create
  subject: invited@example.com
  detail:
    role: Editor
  at: 2026-12-31 23:18:12.356966+00:00
  service_id: 1
- id: 35
  actor: 'key: bootstrap'
  action: function.save
  subject: stock
  detail:
    revision: 1
  at: 2026-12-31 23:18:12.439003+00:00
  service_id: 1
- id: 36
  actor: 'key: bootstrap'
  action: function.save
  subject: stock
  detail:
    revision: 2
  at: 2026-12-31 23:18:12.644748+00:00
  service_id: 1
- id: 37
  actor: 'key: bootstrap'
  action: function.save
  subject: retired
  detail:
    revision: 1
  at: 2026-12-31 23:18:12.727437+00:00
  service_id: 1
- id: 38
  actor: 'key: bootstrap'
  action: function.delete
  subject: retired
  detail:
    agents: []
  at: 2026-12-31 23:18:12.802591+00:00
  service_id: 1
- id: 39
  actor: 'key: bootstrap'
  action: function.save
  subject: Before
  detail:
    revision: 1
  at: 2026-12-31 23:18:12.876511+00:00
  service_id: 1
- id: 40
  actor: owner@example.com
  action: function.rename
  subject: Before
  detail:
    new_name: After
  at: 2026-12-31 23:18:13.084549+00:00
  service_id: 1
- id: 41
  actor: owner@example.com
  action: function.save
  subject: shared
  detail:
    revision: 1
  at: 2026-12-31 23:18:13.432879+00:00
  service_id: null
- id: 42
  actor: 'key: bootstrap'
  action: function.save
  subject: shared
  detail:
    revision: 2
  at: 2026-12-31 23:18:13.531544+00:00
  service_id: 1
- id: 43
  actor: 'key: bootstrap'
  action: function.delete
  subject: shared
  detail:
    agents: []
  at: 2026-12-31 23:18:13.643579+00:00
  service_id: 1
- id: 44
  actor: owner@example.com
  action: function.save
  subject: shared
  detail:
    revision: 2
  at: 2026-12-31 23:18:13.709166+00:00
  service_id: null
- id: 45
  actor: owner@example.com
  action: function.save
  subject: greeting
  detail:
    revision: 1
  at: 2026-12-31 23:18:13.821361+00:00
  service_id: null
- id: 46
  actor: 'key: bootstrap'
  action: function.save
  subject: greeting
  detail:
    revision: 2
  at: 2026-12-31 23:18:13.868822+00:00
  service_id: 1
- id: 47
  actor: 'key: To manage'
  action: function.save
  subject: greeting
  detail:
    revision: 2
  at: 2026-12-31 23:18:13.920955+00:00
  service_id: 2
- id: 48
  actor: owner@example.com
  action: function.save
  subject: greeting
  detail:
    revision: 2
  at: 2026-12-31 23:18:13.998625+00:00
  service_id: null
- id: 49
  actor: owner@example.com
  action: function.dismiss_update
  subject: greeting
  detail:
    global_revision: 2
  at: 2026-12-31 23:18:14.049073+00:00
  service_id: 1
- id: 50
  actor: owner@example.com
  action: function.save
  subject: get_weather
  detail:
    revision: 2
  at: 2026-12-31 23:18:14.380618+00:00
  service_id: null
- id: 51
  actor: owner@example.com
  action: function.delete
  subject: create_ticket
  detail:
    agents: []
  at: 2026-12-31 23:18:14.453353+00:00
  service_id: null
- id: 52
  actor: 'key: bootstrap'
  action: agent.save
  subject: closed
  detail:
    revision: 1
  at: 2026-12-31 23:18:14.647047+00:00
  service_id: 1
- id: 53
  actor: 'key: bootstrap'
  action: agent.delete
  subject: closed
  detail: {}
  at: 2026-12-31 23:18:14.703929+00:00
  service_id: 1
- id: 54
  actor: 'key: bootstrap'
  action: agent.save
  subject: desk
  detail:
    revision: 1
  at: 2026-12-31 23:18:14.774084+00:00
  service_id: 1
- id: 55
  actor: 'key: bootstrap'
  action: connection.create
  subject: desk/1
  detail:
    provider: twilio
  at: 2026-12-31 23:18:14.834653+00:00
  service_id: 1
- id: 56
  actor: 'key: bootstrap'
  action: connection.disconnect
  subject: desk/1
  detail:
    provider: twilio
  at: 2026-12-31 23:18:14.877148+00:00
  service_id: 1
- id: 57
  actor: 'key: bootstrap'
  action: connection.create
  subject: desk/2
  detail:
    provider: twilio
  at: 2026-12-31 23:18:14.927136+00:00
  service_id: 1
- id: 58
  actor: 'key: bootstrap'
  action: connection.create
  subject: desk/3
  detail:
    provider: calcom
  at: 2026-12-31 23:18:14.990895+00:00
  service_id: 1
- id: 59
  actor: 'key: bootstrap'
  action: agent.save
  subject: desk
  detail:
    revision: 2
  at: 2026-12-31 23:18:15.100731+00:00
  service_id: 1
- id: 60
  actor: 'key: bootstrap'
  action: variable.set
  subject: desk/region
  detail:
    secret: false
  at: 2026-12-31 23:18:15.155371+00:00
  service_id: 1
- id: 61
  actor: 'key: bootstrap'
  action: variable.set
  subject: desk/token
  detail:
    secret: true
  at: 2026-12-31 23:18:15.198907+00:00
  service_id: 1
- id: 62
  actor: 'key: bootstrap'
  action: variable.lock
  subject: desk/locked_token
  detail:
    hosts:
    - 127.0.0.1
    place: X-Locked
  at: 2026-12-31 23:18:15.235690+00:00
  service_id: 1
- id: 63
  actor: 'key: bootstrap'
  action: variable.set
  subject: desk/locked_token
  detail:
    secret: true
  at: 2026-12-31 23:18:15.243080+00:00
  service_id: 1
- id: 64
  actor: 'key: bootstrap'
  action: variable.clear
  subject: desk/cleared_token
  detail:
    secret: true
  at: 2026-12-31 23:18:15.294965+00:00
  service_id: 1
- id: 65
  actor: 'key: bootstrap'
  action: document.add
  subject: Guests
  detail: {}
  at: 2026-12-31 23:18:15.505913+00:00
  service_id: 1
- id: 66
  actor: 'key: bootstrap'
  action: document.add
  subject: 営業時間
  detail: {}
  at: 2026-12-31 23:18:15.658009+00:00
  service_id: 1
- id: 67
  actor: 'key: bootstrap'
  action: document.add
  subject: Withdrawn
  detail: {}
  at: 2026-12-31 23:18:15.692961+00:00
  service_id: 1
- id: 68
  actor: 'key: bootstrap'
  action: document.delete
  subject: Withdrawn
  detail: {}
  at: 2026-12-31 23:18:15.739279+00:00
  service_id: 1
- id: 69
  actor: 'key: bootstrap'
  action: bundle.pull
  subject: acme
  detail: {}
  at: 2026-12-31 23:18:18.298716+00:00
  service_id: 1
- id: 70
  actor: 'key: bootstrap'
  action: agent.save
  subject: desk
  detail:
    revision: 3
  at: 2026-12-31 23:18:20.467631+00:00
  service_id: 1
- id: 71
  actor: 'key: bootstrap'
  action: bundle.push
  subject: acme
  detail:
    files: 1
    prune: false
    force: false
  at: 2026-12-31 23:18:20.509573+00:00
  service_id: 1
- id: 72
  actor: owner@example.com
  action: playground_model.set
  subject: small
  detail:
    base_url: https://shop.example.com/v1
    key_changed: true
  at: 2026-12-31 23:18:20.725948+00:00
  service_id: null
- id: 73
  actor: operator
  action: vault.add_key
  subject: 96a9e978567953b3
  detail: {}
  at: 2026-12-31 23:18:24.760696+00:00
  service_id: null
- id: 74
  actor: operator
  action: vault.rotate
  subject: 96a9e978567953b3
  detail:
    moved: 7
    unreadable: 0
  at: 2026-12-31 23:18:24.780832+00:00
  service_id: null
functions_app_chat:
- id: 1
  conversation: playground-2a89ce2e3
  caller: '+14155550100'
  entries:
  - id: b7ce0da34
    kind: user
    text: Anyone there?
  - id: abbaf6af5
    kind: call
    name: greeting
    arguments: '{}'
    turn: 0c1670ec5
    result:
      ok: true
      reply: hello from Acme
      run_id: fda50f6d-7084-4a13-a784-7c13ff392dcd
      said: []
      another_turn: true
  - id: 45dec28d3
    kind: assistant
    text: Welcome to Acme.
    turn: f118bbf09
  used_at: 2026-12-31 23:18:23.119404+00:00
  agent_id: 2
  user_id: 1
functions_app_connection:
- id: 1
  provider: twilio
  settings:
    account_sid: AC0123456789abcdef0123456789abcdef
    from_number: '+14155550199'
    account: Front desk
  connected_by: 'key: bootstrap'
  connected_at: 2026-12-31 23:18:14.831215+00:00
  agent_id: 2
  secret_id: null
- id: 2
  provider: twilio
  settings:
    account_sid: AC0123456789abcdef0123456789abcdef
    from_number: '+14155550199'
    account: Front desk
  connected_by: 'key: bootstrap'
  connected_at: 2026-12-31 23:18:14.924150+00:00
  agent_id: 2
  secret_id: 5
- id: 3
  provider: calcom
  settings:
    base_url: https://calendar.example.com/v2
    event_type_ids:
    - 11
    - 12
    all_bookings: false
    account: desk@example.com
    time_zone: Europe/London
    event_types:
    - id: 11
      title: Consultation
      lengthInMinutes: 30
    - id: 12
      title: Check-up
      lengthInMinutes: 60
    - id: 13
      title: Staff meeting
      lengthInMinutes: 45
  connected_by: 'key: bootstrap'
  connected_at: 2026-12-31 23:18:14.983551+00:00
  agent_id: 2
  secret_id: 6
functions_app_conversation:
- id: 1
  name: c-1
  caller: '+14155550100'
  variables:
    customer: 17
    topic: a repair
  ended: false
  used_at: 2026-12-31 23:18:16.024726+00:00
  agent_id: 2
  step: book
  texts_sent: 0
- id: 2
  name: playground-2a89ce2e3
  caller: '+14155550100'
  variables: {}
  ended: false
  used_at: 2026-12-31 23:18:23.034186+00:00
  agent_id: 2
  step: ''
  texts_sent: 0
functions_app_document:
- id: 1
  title: Guests
  url: ''
  text: |-
    # Network

    The Wi-Fi is free.

    # Food

    The café opens at eight.
  characters: 63
  added_by: 'key: bootstrap'
  added_at: 2026-12-31 23:18:15.493650+00:00
  service_id: 1
- id: 2
  title: 営業時間
  url: https://example.com/ja
  text: |-
    東京の店は九時に開きます。

    서울 매장은 휴무입니다.
  characters: 28
  added_by: 'key: bootstrap'
  added_at: 2026-12-31 23:18:15.650971+00:00
  service_id: 1
functions_app_draft:
- id: 1
  subject: function/after
  files:
    code: |
      async def run(air):
          air.reply_to_llm("draft of my own")
    definition: |
      {
        "name": "Before",
        "description": "About Before.",
        "parameters": {
          "type": "object",
          "properties": {},
          "required": []
        }
      }
    tests: ''
  base_revision: 1
  updated_at: 2026-12-31 23:18:12.947334+00:00
  user_id: 1
  service_id: 1
  merged_id: null
- id: 2
  subject: function/never_saved
  files:
    code: |
      async def run(air):
          air.reply_to_llm("stray own")
    definition: |
      {
        "name": "never_saved",
        "description": "About never_saved.",
        "parameters": {
          "type": "object",
          "properties": {},
          "required": []
        }
      }
    tests: ''
  base_revision: 1
  updated_at: 2026-12-31 23:18:13.320316+00:00
  user_id: 1
  service_id: 1
  merged_id: null
- id: 4
  subject: function/shared
  files:
    code: |
      async def run(air):
          air.reply_to_llm("draft of the copy")
    definition: |
      {
        "name": "shared",
        "description": "About shared.",
        "parameters": {
          "type": "object",
          "properties": {},
          "required": []
        }
      }
    tests: ''
  base_revision: 2
  updated_at: 2026-12-31 23:18:13.586511+00:00
  user_id: 1
  service_id: 1
  merged_id: null
- id: 6
  subject: function/shared
  files:
    code: |
      async def run(air):
          air.reply_to_llm("draft of the global")
    definition: |
      {
        "name": "shared",
        "description": "About shared.",
        "parameters": {
          "type": "object",
          "properties": {},
          "required": []
        }
      }
    tests: ''
  base_revision: 2
  updated_at: 2026-12-31 23:18:13.741062+00:00
  user_id: 1
  service_id: null
  merged_id: null
- id: 9
  subject: function/greeting
  files:
    code: |
      async def run(air):
      <<<<<<< yours
          air.reply_to_llm("hello from Beta")
      =======
          air.reply_to_llm("good day")
      >>>>>>> global
    definition: |
      {
        "name": "greeting",
        "description": "About greeting.",
        "parameters": {
          "type": "object",
          "properties": {},
          "required": []
        }
      }
    tests: ''
  base_revision: 2
  updated_at: 2026-12-31 23:18:14.198386+00:00
  user_id: 1
  service_id: 2
  merged_id: 17
- id: 11
  subject: yaml/2/
  files:
    text: |
      # mine
  base_revision: 2
  updated_at: 2026-12-31 23:18:15.344593+00:00
  user_id: 1
  service_id: 1
  merged_id: null
- id: 12
  subject: yaml/2/book
  files:
    text: |
      # my step
  base_revision: 1
  updated_at: 2026-12-31 23:18:15.431345+00:00
  user_id: 1
  service_id: 1
  merged_id: null
functions_app_function:
- id: 1
  name: create_ticket
  key: create_ticket
  bundled_as: create_ticket
  deleted_at: 2026-12-31 23:18:14.452239+00:00
  based_on_id: null
  head_id: 1
  service_id: null
  dismissed_id: null
- id: 2
  name: escalate_to_human
  key: escalate_to_human
  bundled_as: escalate_to_human
  deleted_at: null
  based_on_id: null
  head_id: 2
  service_id: null
  dismissed_id: null
- id: 3
  name: get_weather
  key: get_weather
  bundled_as: get_weather
  deleted_at: null
  based_on_id: null
  head_id: 18
  service_id: null
  dismissed_id: null
- id: 4
  name: lookup_order
  key: lookup_order
  bundled_as: lookup_order
  deleted_at: null
  based_on_id: null
  head_id: 4
  service_id: null
  dismissed_id: null
- id: 5
  name: search_knowledge_base
  key: search_knowledge_base
  bundled_as: search_knowledge_base
  deleted_at: null
  based_on_id: null
  head_id: 5
  service_id: null
  dismissed_id: null
- id: 6
  name: stock
  key: stock
  bundled_as: ''
  deleted_at: null
  based_on_id: null
  head_id: 7
  service_id: 1
  dismissed_id: null
- id: 7
  name: retired
  key: retired
  bundled_as: ''
  deleted_at: 2026-12-31 23:18:12.801467+00:00
  based_on_id: null
  head_id: 8
  service_id: 1
  dismissed_id: null
- id: 8
  name: After
  key: after
  bundled_as: ''
  deleted_at: null
  based_on_id: null
  head_id: 10
  service_id: 1
  dismissed_id: null
- id: 9
  name: shared
  key: shared
  bundled_as: ''
  deleted_at: null
  based_on_id: null
  head_id: 13
  service_id: null
  dismissed_id: null
- id: 10
  name: shared
  key: shared
  bundled_as: ''
  deleted_at: 2026-12-31 23:18:13.642572+00:00
  based_on_id: 11
  head_id: 12
  service_id: 1
  dismissed_id: null
- id: 11
  name: greeting
  key: greeting
  bundled_as: ''
  deleted_at: null
  based_on_id: null
  head_id: 17
  service_id: null
  dismissed_id: null
- id: 12
  name: greeting
  key: greeting
  bundled_as: ''
  deleted_at: null
  based_on_id: 14
  head_id: 15
  service_id: 1
  dismissed_id: 17
- id: 13
  name: greeting
  key: greeting
  bundled_as: ''
  deleted_at: null
  based_on_id: 14
  head_id: 16
  service_id: 2
  dismissed_id: null
functions_app_invitation:
- id: 5
  email: invited@example.com
  role: 20
  digest: bf2717e085260d1d366c729377e8c32acf65e86b8a196e16ec0e4a515c7767f9
  mailed: false
  expires_at: 2027-01-07 23:18:12.355946+00:00
  invited_by_id: 1
  service_id: 1
functions_app_membership:
- id: 1
  role: 30
  user_id: 2
  service_id: 1
- id: 2
  role: 20
  user_id: 3
  service_id: 1
- id: 3
  role: 10
  user_id: 4
  service_id: 1
- id: 4
  role: 20
  user_id: 5
  service_id: 1
functions_app_passage:
- id: 1
  text: |-
    Network
    The Wi-Fi is free.
  heading_words: guests network
  body_words: the wi fi is free
  document_id: 1
  service_id: 1
- id: 2
  text: |-
    Food
    The café opens at eight.
  heading_words: guests food
  body_words: the cafe opens at eight
  document_id: 1
  service_id: 1
- id: 3
  text: |-
    東京の店は九時に開きます。

    서울 매장은 휴무입니다.
  heading_words: 営 業 時 間
  body_words: 東 京 の 店 は 九 時 に 開 き ま す 서울 매장은 휴무입니다
  document_id: 2
  service_id: 1
functions_app_playgroundmodel:
- id: 1
  base_url: https://shop.example.com/v1
  model: small
  secret_id: 9
functions_app_retry:
- id: 1
  key: 200651a8b2d5912f692db89468a7d47d86a3ed6844f48f1b15f2be1d9c9a7e5e
  request: 562f5504ada0c5c9fcb506e1205f7f7740285ced82c9bfeab19f19c5477e171f
  result:
    ok: true
    reply: own
    error: null
    loop_back: false
    messages: []
    events: []
    conversation:
      id: c-1
      step: greet
      variables:
        customer: 17
      ended: false
    run_id: 079580e8-7f00-41e0-a89c-afc9931a8df6
    duration_ms: 5
  created_at: 2026-12-31 23:18:15.991054+00:00
  agent_id: 2
functions_app_revision:
- id: 1
  number: 1
  code: |
    async def run(air):
        url = air.get_config("helpdesk_url").rstrip("/") + "/tickets"
        headers = {"Authorization": "Bearer " + air.get_config("helpdesk_token")}
        ticket = {
            "subject": air.args["subject"],
            "description": air.args["description"],
            "email": air.args.get("email"),
        }

        air.send_interim_message_to_user("I am opening a ticket for you.")
        body = await air.http_post(url, json=ticket, headers=headers)
        if body is None:
            air.reply_to_llm("The helpdesk did not confirm the ticket. Ask the user to try again later.")
            return
        air.reply_to_llm(f"The ticket was created. {body}".strip())
  definition: |
    {
      "type": "function",
      "name": "create_ticket",
      "description": "Open a helpdesk ticket for a problem that needs following up.",
      "parameters": {
        "type": "object",
        "properties": {
          "subject": {
            "type": "string",
            "description": "The problem in one line."
          },
          "description": {
            "type": "string",
            "description": "The problem in full, with what has been tried."
          },
          "email": {
            "type": "string",
            "description": "The user's email address, if they gave one."
          }
        },
        "required": ["subject", "description"],
        "additionalProperties": false
      },
      "strict": false
    }
  description: Open a helpdesk ticket for a problem that needs following up.
  variables:
  - name: helpdesk_url
    secret: false
    required: true
  - name: helpdesk_token
    secret: true
    required: true
  author: ''
  note: Came with AirScript Console
  created_at: 2026-12-31 23:17:54.474817+00:00
  function_id: 1
  tests: |
    - name: sends the ticket
      args: &ticket {subject: Broken kettle, description: It leaks.}
      variables: &variables {helpdesk_url: "https://helpdesk.example.com", helpdesk_token: not-a-real-token}
      http:
        - method: POST
          url: https://helpdesk.example.com/tickets
          request_contains: [not-a-real-token, Broken kettle]
          status: 201
          body: '{"id": 4711}'
      expect: {ok: true, reply_contains: "4711"}

    - name: admits that the helpdesk is down
      args: *ticket
      variables: *variables
      http:
        - {method: POST, url: "https://helpdesk.example.com/tickets", status: 503}
      expect: {ok: true, reply_contains: did not confirm}
  based_on_id: null
- id: 2
  number: 1
  code: |
    async def run(air):
        summary = air.args["summary"]

        # The model's text must be escaped to go into HTML. The transcript already is.
        body = f"<h2>Summary</h2>\n<p>{air.escape_html(summary)}</p>\n"
        if air.chat_history_html:
            body += f"<h2>Conversation</h2>\n{air.chat_history_html}"

        subject = "A customer asked for a person"
        sent = await air.send_email(air.get_config("support_email"), subject, body, html=True)
        if sent:
            air.reply_to_llm("The support team has the conversation. Tell the user that a person will follow up.")
        else:
            air.reply_to_llm("The support team could not be reached. Apologise, and suggest trying again later.")
  definition: |
    {
      "type": "function",
      "name": "escalate_to_human",
      "description": "Hand the conversation to the support team when the user asks for a person or you cannot help.",
      "parameters": {
        "type": "object",
        "properties": {
          "summary": {
            "type": "string",
            "description": "What the user needs and what has been tried, in a few sentences."
          }
        },
        "required": ["summary"],
        "additionalProperties": false
      },
      "strict": true
    }
  description: Hand the conversation to the support team when the user asks for a person or you cannot help.
  variables:
  - name: support_email
    secret: false
    required: true
  author: ''
  note: Came with AirScript Console
  created_at: 2026-12-31 23:17:54.503705+00:00
  function_id: 2
  tests: |
    - name: mails the summary and the conversation
      args: {summary: Wants a refund}
      variables: &variables {support_email: support@example.com}
      history:
        - {role: user, content: My kettle leaks}
      expect: {ok: true, mail_contains: [support@example.com, Wants a refund, My kettle leaks]}

    - name: admits that the mail did not go
      args: {summary: Wants a refund}
      variables: *variables
      mail_fails: true
      expect: {ok: true, reply_contains: could not be reached}
  based_on_id: null
- id: 3
  number: 1
  code: |
    async def run(air):
        location = air.args["location"]
        base_url = air.get_config("weather_api_url", "https://wttr.in").rstrip("/")

        air.send_interim_message_to_user("Let me check the weather.")
        # url_quote keeps whatever the model wrote inside one segment of the path.
        body = await air.http_get(f"{base_url}/{air.url_quote(location)}", params={"format": "j1"})
        if body is None:
            air.reply_to_llm(f"No weather report is available for {location} just now.")
            return

        try:
            now = json.loads(body)["current_condition"][0]
            report = (
                f"{now['weatherDesc'][0]['value'].strip()}, {now['temp_C']}°C ({now['temp_F']}°F), "
                f"humidity {now['humidity']}%, wind {now['windspeedKmph']} km/h"
            )
        except (ValueError, LookupError, TypeError):
            air.reply_to_llm(f"The weather service's report for {location} could not be read.")
            return
        air.reply_to_llm(f"Weather in {location}: {report}.")
  definition: |
    {
      "type": "function",
      "name": "get_weather",
      "description": "Get the current weather in a city or other place.",
      "parameters": {
        "type": "object",
        "properties": {
          "location": {
            "type": "string",
            "description": "The place, such as Lisbon or Portland, Oregon."
          }
        },
        "required": ["location"],
        "additionalProperties": false
      },
      "strict": true
    }
  description: Get the current weather in a city or other place.
  variables:
  - name: weather_api_url
    secret: false
    required: false
  author: ''
  note: Came with AirScript Console
  created_at: 2026-12-31 23:17:54.530558+00:00
  function_id: 3
  tests: |
    - name: reports the weather
      args: {location: São Paulo}
      variables: &variables {weather_api_url: "https://weather.example.com"}
      http:
        - method: GET
          url: https://weather.example.com/São Paulo?format=j1
          body:
            current_condition:
              - {weatherDesc: [{value: Sunny}], temp_C: "21", temp_F: "70", humidity: "40", windspeedKmph: "9"}
      expect: {ok: true, reply_contains: [Sunny, "21"]}

    - name: survives a report that makes no sense
      args: {location: Oslo}
      variables: *variables
      http:
        - {method: GET, url: "https://weather.example.com/*", body: Out of queries}
      expect: {ok: true}
  based_on_id: null
- id: 4
  number: 1
  code: |
    async def run(air):
        order_id = air.args["order_id"]
        base_url = air.get_config("orders_api_url").rstrip("/")
        headers = {"Authorization": "Bearer " + air.get_config("orders_api_key")}

        air.send_interim_message_to_user("Let me look up that order.")
        # Unlike http_get, http_request tells a missing order from a system that is down.
        url = f"{base_url}/orders/{air.url_quote(order_id)}"
        response = await air.http_request("GET", url, headers=headers)

        if response["ok"]:
            air.reply_to_llm(f"Order {order_id}: {response['text']}")
        elif response["status"] == 404:
            air.reply_to_llm(f"There is no order {order_id}. Ask the user to check the number.")
        else:
            air.reply_to_llm("The order system did not answer. Ask the user to try again later.")
  definition: |
    {
      "type": "function",
      "name": "lookup_order",
      "description": "Look up the status and details of one order.",
      "parameters": {
        "type": "object",
        "properties": {
          "order_id": {
            "type": "string",
            "description": "The order number, as the user gave it."
          }
        },
        "required": ["order_id"],
        "additionalProperties": false
      },
      "strict": true
    }
  description: Look up the status and details of one order.
  variables:
  - name: orders_api_url
    secret: false
    required: true
  - name: orders_api_key
    secret: true
    required: true
  author: ''
  note: Came with AirScript Console
  created_at: 2026-12-31 23:17:54.551564+00:00
  function_id: 4
  tests: |
    - name: reports the order
      args: {order_id: A-1}
      variables: &variables {orders_api_url: "https://orders.example.com", orders_api_key: not-a-real-key}
      http:
        - method: GET
          url: https://orders.example.com/orders/A-1
          request_contains: not-a-real-key
          body: '{"status": "shipped"}'
      expect: {ok: true, reply_contains: shipped}

    - name: keeps an odd order number inside the path
      args: {order_id: ../admin?all}
      variables: *variables
      http:
        - {method: GET, url: "https://orders.example.com/orders/..%2Fadmin%3Fall", status: 404}
      expect: {ok: true}
  based_on_id: null
- id: 5
  number: 1
  code: |
    def describe(passage):
        source = f" ({passage['url']})" if passage["url"] else ""
        return f"{passage['title']}{source}\n{passage['text']}"


    async def run(air):
        passages = await air.search(air.args["query"], limit=5)
        if not passages:
            air.reply_to_llm(
                "The knowledge base has nothing on that. Try other words, or say that you do not know."
            )
            return
        air.reply_to_llm("\n\n".join([describe(passage) for passage in passages]))
  definition: |
    {
      "type": "function",
      "name": "search_knowledge_base",
      "description": "Search the organisation's own documents. Use it before answering questions about its products or policies.",
      "parameters": {
        "type": "object",
        "properties": {
          "query": {
            "type": "string",
            "description": "The words to search for."
          }
        },
        "required": ["query"],
        "additionalProperties": false
      },
      "strict": true
    }
  description: Search the organisation's own documents. Use it before answering questions about its products or
    policies.
  variables: []
  author: ''
  note: Came with AirScript Console
  created_at: 2026-12-31 23:17:54.570779+00:00
  function_id: 5
  tests: |
    - name: gives the passages
      args: {query: refund}
      search:
        - {title: Returns, text: Refunds take five days.}
      expect: {ok: true, reply_contains: Refunds take five days.}

    - name: says when there is nothing
      args: {query: refund}
      expect: {ok: true, reply_contains: nothing}
  based_on_id: null
- id: 6
  number: 1
  code: |
    async def run(air):
        air.reply_to_llm("first try")
  definition: |
    {
      "name": "stock",
      "description": "About stock.",
      "parameters": {
        "type": "object",
        "properties": {},
        "required": []
      }
    }
  description: About stock.
  variables: []
  author: 'key: bootstrap'
  note: A start
  created_at: 2026-12-31 23:18:12.434999+00:00
  function_id: 6
  tests: ''
  based_on_id: null
- id: 7
  number: 2
  code: |
    async def run(air):
        print("asking for", air.get_config("region"))
        headers = {"X-Token": air.get_config("token"), "X-Locked": air.get_config("locked_token")}
        count = await air.http_get(air.args["url"], headers=headers)
        air.reply_to_llm(f"{count} in {air.get_config('region')}")
  definition: |
    {
      "name": "stock",
      "description": "About stock.",
      "parameters": {
        "type": "object",
        "properties": {
          "url": {
            "type": "string",
            "description": "url"
          }
        },
        "required": [
          "url"
        ]
      }
    }
  description: About stock.
  variables:
  - name: region
    secret: false
    required: true
  - name: token
    secret: true
    required: true
  - name: locked_token
    secret: true
    required: true
  author: 'key: bootstrap'
  note: ''
  created_at: 2026-12-31 23:18:12.639542+00:00
  function_id: 6
  tests: |
    - name: reports the count
      args: {url: "https://stock.example.com/"}
      variables: {region: Faro, token: made-up, locked_token: also-made-up}
      http: [{method: GET, url: "https://stock.example.com/", body: seven}]
      expect: {ok: true, reply_contains: seven in Faro}
  based_on_id: null
- id: 8
  number: 1
  code: |
    async def run(air):
        air.reply_to_llm("long gone")
  definition: |
    {
      "name": "retired",
      "description": "About retired.",
      "parameters": {
        "type": "object",
        "properties": {},
        "required": []
      }
    }
  description: About retired.
  variables: []
  author: 'key: bootstrap'
  note: ''
  created_at: 2026-12-31 23:18:12.716412+00:00
  function_id: 7
  tests: ''
  based_on_id: null
- id: 9
  number: 1
  code: |
    async def run(air):
        air.reply_to_llm("own")
  definition: |
    {
      "name": "Before",
      "description": "About Before.",
      "parameters": {
        "type": "object",
        "properties": {},
        "required": []
      }
    }
  description: About Before.
  variables: []
  author: 'key: bootstrap'
  note: ''
  created_at: 2026-12-31 23:18:12.869155+00:00
  function_id: 8
  tests: ''
  based_on_id: null
- id: 10
  number: 2
  code: |
    async def run(air):
        air.reply_to_llm("own")
  definition: |
    {
      "name": "After",
      "description": "About Before.",
      "parameters": {
        "type": "object",
        "properties": {},
        "required": []
      }
    }
  description: About Before.
  variables: []
  author: owner@example.com
  note: Renamed from Before
  created_at: 2026-12-31 23:18:13.076333+00:00
  function_id: 8
  tests: ''
  based_on_id: null
- id: 11
  number: 1
  code: |
    async def run(air):
        air.reply_to_llm("global")
  definition: |
    {
      "name": "shared",
      "description": "About shared.",
      "parameters": {
        "type": "object",
        "properties": {},
        "required": []
      }
    }
  description: About shared.
  variables: []
  author: owner@example.com
  note: ''
  created_at: 2026-12-31 23:18:13.428520+00:00
  function_id: 9
  tests: ''
  based_on_id: null
- id: 12
  number: 2
  code: |
    async def run(air):
        air.reply_to_llm("copy")
  definition: |
    {
      "name": "shared",
      "description": "About shared.",
      "parameters": {
        "type": "object",
        "properties": {},
        "required": []
      }
    }
  description: About shared.
  variables: []
  author: 'key: bootstrap'
  note: ''
  created_at: 2026-12-31 23:18:13.526226+00:00
  function_id: 10
  tests: ''
  based_on_id: 11
- id: 13
  number: 2
  code: |
    async def run(air):
        air.reply_to_llm("newer global")
  definition: |
    {
      "name": "shared",
      "description": "About shared.",
      "parameters": {
        "type": "object",
        "properties": {},
        "required": []
      }
    }
  description: About shared.
  variables: []
  author: owner@example.com
  note: ''
  created_at: 2026-12-31 23:18:13.702349+00:00
  function_id: 9
  tests: ''
  based_on_id: null
- id: 14
  number: 1
  code: |
    async def run(air):
        air.reply_to_llm("hello")
  definition: |
    {
      "name": "greeting",
      "description": "About greeting.",
      "parameters": {
        "type": "object",
        "properties": {},
        "required": []
      }
    }
  description: About greeting.
  variables: []
  author: owner@example.com
  note: ''
  created_at: 2026-12-31 23:18:13.812769+00:00
  function_id: 11
  tests: ''
  based_on_id: null
- id: 15
  number: 2
  code: |
    async def run(air):
        air.reply_to_llm("hello from Acme")
  definition: |
    {
      "name": "greeting",
      "description": "About greeting.",
      "parameters": {
        "type": "object",
        "properties": {},
        "required": []
      }
    }
  description: About greeting.
  variables: []
  author: 'key: bootstrap'
  note: ''
  created_at: 2026-12-31 23:18:13.865382+00:00
  function_id: 12
  tests: ''
  based_on_id: 14
- id: 16
  number: 2
  code: |
    async def run(air):
        air.reply_to_llm("hello from Beta")
  definition: |
    {
      "name": "greeting",
      "description": "About greeting.",
      "parameters": {
        "type": "object",
        "properties": {},
        "required": []
      }
    }
  description: About greeting.
  variables: []
  author: 'key: To manage'
  note: ''
  created_at: 2026-12-31 23:18:13.918176+00:00
  function_id: 13
  tests: ''
  based_on_id: 14
- id: 17
  number: 2
  code: |
    async def run(air):
        air.reply_to_llm("good day")
  definition: |
    {
      "name": "greeting",
      "description": "About greeting.",
      "parameters": {
        "type": "object",
        "properties": {},
        "required": []
      }
    }
  description: About greeting.
  variables: []
  author: owner@example.com
  note: ''
  created_at: 2026-12-31 23:18:13.993018+00:00
  function_id: 11
  tests: ''
  based_on_id: null
- id: 18
  number: 2
  code: |
    async def run(air):
        air.reply_to_llm("always sunny")
  definition: |
    {
      "name": "get_weather",
      "description": "About get_weather.",
      "parameters": {
        "type": "object",
        "properties": {},
        "required": []
      }
    }
  description: About get_weather.
  variables: []
  author: owner@example.com
  note: ''
  created_at: 2026-12-31 23:18:14.376232+00:00
  function_id: 3
  tests: ''
  based_on_id: null
functions_app_run:
- id: 1
  run_id: 1b8e03b8-c9c7-4223-9feb-82d659bf9481
  agent: desk
  function: stock
  conversation: c-1
  caller: '+14155550100'
  source: api
  actor: 'key: bootstrap'
  started_at: 2026-12-31 23:18:15.903824+00:00
  duration_ms: 29
  error_code: ''
  arguments:
    url: https://shop.example.com/stock
  result:
    ok: true
    reply: 4 in Açores
    error: null
    loop_back: false
    messages: []
    events: []
    conversation:
      id: c-1
      step: greet
      variables:
        customer: 17
      ended: false
    run_id: 1b8e03b8-c9c7-4223-9feb-82d659bf9481
    duration_ms: 29
  trace:
  - kind: print
    at_ms: 7
    text: asking for Açores
  - kind: request
    at_ms: 7
    method: GET
    url: https://shop.example.com/stock
    request_headers:
      X-Token: '[redacted token]'
      X-Locked: '[redacted locked_token]'
    request_body: null
    status: 200
    response_headers:
      server: test
      date: Thu, 31 Dec 2026 23:18:15 GMT
      content-type: text/plain; charset=utf-8
      content-length: '1'
    response_body: '4'
    error: null
    duration_ms: 17
  revision_id: 7
  service_id: 1
  yaml_revision_id: null
  outcome: ok
  inputs:
    variables:
      region: Açores
      token: null
      locked_token: null
- id: 2
  run_id: 8d5f574a-603b-4b25-b59b-09b1634c3da5
  agent: desk
  function: stock
  conversation: c-1
  caller: '+14155550100'
  source: api
  actor: 'key: bootstrap'
  started_at: 2026-12-31 23:18:15.965614+00:00
  duration_ms: 1
  error_code: invalid_arguments
  arguments: {}
  result:
    ok: false
    reply: Argument `url` is required. Correct the arguments and call the function again.
    error:
      code: invalid_arguments
      message: Argument `url` is required.
      line: null
    loop_back: false
    messages: []
    events: []
    conversation:
      id: c-1
      step: greet
      variables:
        customer: 17
      ended: false
    run_id: 8d5f574a-603b-4b25-b59b-09b1634c3da5
    duration_ms: 1
  trace: []
  revision_id: 7
  service_id: 1
  yaml_revision_id: null
  outcome: failed
  inputs: {}
- id: 3
  run_id: 079580e8-7f00-41e0-a89c-afc9931a8df6
  agent: desk
  function: After
  conversation: c-1
  caller: '+14155550100'
  source: api
  actor: 'key: bootstrap'
  started_at: 2026-12-31 23:18:15.995910+00:00
  duration_ms: 5
  error_code: ''
  arguments: {}
  result:
    ok: true
    reply: own
    error: null
    loop_back: false
    messages: []
    events: []
    conversation:
      id: c-1
      step: greet
      variables:
        customer: 17
      ended: false
    run_id: 079580e8-7f00-41e0-a89c-afc9931a8df6
    duration_ms: 5
  trace: []
  revision_id: 10
  service_id: 1
  yaml_revision_id: null
  outcome: ok
  inputs: {}
- id: 4
  run_id: 8d32c055-a864-468c-add7-30908de4db9d
  agent: desk
  function: start
  conversation: c-1
  caller: '+14155550100'
  source: api
  actor: 'key: bootstrap'
  started_at: 2026-12-31 23:18:16.027198+00:00
  duration_ms: 1
  error_code: ''
  arguments:
    topic: a repair
  result:
    ok: true
    reply: Moved on to the step book.
    error: null
    loop_back: false
    messages: []
    events:
    - type: step
      step: book
      instructions: |-
        Be brief. Say “olá”.

        Offer a time.

        ## Context
        Caller: +14155550100
        Date and time: Thursday 2026-12-31 23:18 (Europe/Lisbon)

        ## Variables
        customer: 17
        topic: "a repair"
    conversation:
      id: c-1
      step: book
      variables:
        customer: 17
        topic: a repair
      ended: false
    run_id: 8d32c055-a864-468c-add7-30908de4db9d
    duration_ms: 1
  trace: []
  revision_id: null
  service_id: 1
  yaml_revision_id: 3
  outcome: ok
  inputs: {}
- id: 5
  run_id: 0fc7c3a1-a038-46f6-aac5-93ab27b5a30b
  agent: desk
  function: greeting
  conversation: ''
  caller: ''
  source: mcp
  actor: 'key: bootstrap'
  started_at: 2026-12-31 23:18:16.073989+00:00
  duration_ms: 2
  error_code: ''
  arguments: {}
  result:
    ok: true
    reply: hello from Acme
    error: null
    loop_back: false
    messages: []
    events: []
    conversation:
      id: null
      step: greet
      variables: {}
      ended: false
    run_id: 0fc7c3a1-a038-46f6-aac5-93ab27b5a30b
    duration_ms: 2
  trace: []
  revision_id: 15
  service_id: 1
  yaml_revision_id: null
  outcome: ok
  inputs: {}
- id: 6
  run_id: 1bf4ae81-ffd6-44cd-8dba-c6b6c01f120e
  agent: desk
  function: greeting
  conversation: ''
  caller: ''
  source: editor
  actor: owner@example.com
  started_at: 2026-12-31 23:18:16.115700+00:00
  duration_ms: 4
  error_code: ''
  arguments: {}
  result:
    ok: true
    reply: unsaved
    error: null
    loop_back: false
    messages: []
    events: []
    conversation:
      id: editor
      step: greet
      variables: {}
      ended: false
    run_id: 1bf4ae81-ffd6-44cd-8dba-c6b6c01f120e
    duration_ms: 4
  trace: []
  revision_id: null
  service_id: 1
  yaml_revision_id: null
  outcome: ok
  inputs: {}
- id: 7
  run_id: fda50f6d-7084-4a13-a784-7c13ff392dcd
  agent: desk
  function: greeting
  conversation: playground-2a89ce2e3
  caller: '+14155550100'
  source: playground
  actor: owner@example.com
  started_at: 2026-12-31 23:18:22.935735+00:00
  duration_ms: 2
  error_code: ''
  arguments: {}
  result:
    ok: true
    reply: hello from Acme
    error: null
    loop_back: false
    messages: []
    events: []
    conversation:
      id: playground-2a89ce2e3
      step: greet
      variables: {}
      ended: false
    run_id: fda50f6d-7084-4a13-a784-7c13ff392dcd
    duration_ms: 2
  trace: []
  revision_id: 15
  service_id: 1
  yaml_revision_id: null
  outcome: ok
  inputs: {}
functions_app_runtotal:
- id: 1
  agent: ''
  function: ''
  hour: 2026-12-31 23:00:00+00:00
  outcome: ok
  calls: 6
  total_ms: 43
  slowest_ms: 29
  service_id: 1
- id: 2
  agent: ''
  function: stock
  hour: 2026-12-31 23:00:00+00:00
  outcome: ok
  calls: 1
  total_ms: 29
  slowest_ms: 29
  service_id: 1
- id: 3
  agent: desk
  function: ''
  hour: 2026-12-31 23:00:00+00:00
  outcome: ok
  calls: 6
  total_ms: 43
  slowest_ms: 29
  service_id: 1
- id: 4
  agent: desk
  function: stock
  hour: 2026-12-31 23:00:00+00:00
  outcome: ok
  calls: 1
  total_ms: 29
  slowest_ms: 29
  service_id: 1
- id: 5
  agent: ''
  function: ''
  hour: 2026-12-31 23:00:00+00:00
  outcome: failed
  calls: 1
  total_ms: 1
  slowest_ms: 1
  service_id: 1
- id: 6
  agent: ''
  function: stock
  hour: 2026-12-31 23:00:00+00:00
  outcome: failed
  calls: 1
  total_ms: 1
  slowest_ms: 1
  service_id: 1
- id: 7
  agent: desk
  function: ''
  hour: 2026-12-31 23:00:00+00:00
  outcome: failed
  calls: 1
  total_ms: 1
  slowest_ms: 1
  service_id: 1
- id: 8
  agent: desk
  function: stock
  hour: 2026-12-31 23:00:00+00:00
  outcome: failed
  calls: 1
  total_ms: 1
  slowest_ms: 1
  service_id: 1
- id: 10
  agent: ''
  function: After
  hour: 2026-12-31 23:00:00+00:00
  outcome: ok
  calls: 1
  total_ms: 5
  slowest_ms: 5
  service_id: 1
- id: 12
  agent: desk
  function: After
  hour: 2026-12-31 23:00:00+00:00
  outcome: ok
  calls: 1
  total_ms: 5
  slowest_ms: 5
  service_id: 1
- id: 14
  agent: ''
  function: start
  hour: 2026-12-31 23:00:00+00:00
  outcome: ok
  calls: 1
  total_ms: 1
  slowest_ms: 1
  service_id: 1
- id: 16
  agent: desk
  function: start
  hour: 2026-12-31 23:00:00+00:00
  outcome: ok
  calls: 1
  total_ms: 1
  slowest_ms: 1
  service_id: 1
- id: 18
  agent: ''
  function: greeting
  hour: 2026-12-31 23:00:00+00:00
  outcome: ok
  calls: 3
  total_ms: 8
  slowest_ms: 4
  service_id: 1
- id: 20
  agent: desk
  function: greeting
  hour: 2026-12-31 23:00:00+00:00
  outcome: ok
  calls: 3
  total_ms: 8
  slowest_ms: 4
  service_id: 1
functions_app_service:
- id: 1
  slug: acme
  name: acme
  created_at: 2026-12-31 23:18:00.967509+00:00
  stamp: 7ba503b3-f97d-4fb3-99fd-e610fbdf7619
- id: 2
  slug: beta
  name: Beta
  created_at: 2026-12-31 23:18:02.775469+00:00
  stamp: 621f1ed0-b124-488d-9e14-de4389ba6347
functions_app_sharedtext:
- id: 1
  path: agents/desk/config.yaml
  digest: 5a02c726733a3439247c72cde7d81f75545e358cacaff7b1d6f0eaa5b19a2a10
  service_id: 1
- id: 2
  path: agents/desk/functions.yaml
  digest: 3362c125e57ffc8b499b7ba06dba9d0e4a5a3d63d0b6040a0b7edc7068550798
  service_id: 1
- id: 3
  path: agents/desk/prompt.md
  digest: 6c17b4eee0113f1771a64364961254f4d6bd5811ba901925ec0c42a5c0e87c82
  service_id: 1
- id: 4
  path: agents/desk/steps/book/functions.yaml
  digest: ef14481a92c67b1740c6cb7285db1221148f221cce9ecc8ff94c02855fc0236c
  service_id: 1
- id: 5
  path: agents/desk/steps/book/prompt.md
  digest: 139302a3537fd101ee3ce3292f3fa8ec0a6becfead7d09da9969f74096fd99d8
  service_id: 1
- id: 6
  path: agents/desk/steps/greet/functions.yaml
  digest: 5cc851dfee6f2d3b692315a8b5318299b4a4690624e77f20ed861a4275d2d652
  service_id: 1
- id: 7
  path: agents/desk/steps/greet/prompt.md
  digest: c09312b68a1099a61726f69b0e948306c5cca6930ad987c0b1a3bf30def57cc3
  service_id: 1
- id: 8
  path: functions/After.function
  digest: 43fcb00904f70351b76ac7cf30d4156d2ed62c62b8d42c5fc06966627fd069f4
  service_id: 1
- id: 9
  path: functions/After.py
  digest: 289fe57f2a53f387af258725e447e06b47a447baa5f5b1da4b1368b20ddb5f6b
  service_id: 1
- id: 10
  path: functions/greeting.function
  digest: cd1a6f31d6c6f16abcd75eb33d5215ff28c704932c20127bba205f1b39a720b9
  service_id: 1
- id: 11
  path: functions/greeting.py
  digest: f8d1f1807c04f2e59ed000c0465ea8a6556f2273decfe7ab23c6ed06f997a083
  service_id: 1
- id: 12
  path: functions/stock.function
  digest: a2ac622162acb19845c4650325121027bcb6a62c036f9d904db04504db0d970c
  service_id: 1
- id: 13
  path: functions/stock.py
  digest: 832e098ae1349d2781c0b2ad44cef426fadcf7d28c6f4f2eaa9c55826c5d2a09
  service_id: 1
- id: 14
  path: functions/stock.tests.yaml
  digest: b329d4ab8c35f2fea89d04c98e049f16416f5e72a0e803226c654787a24a0aba
  service_id: 1
- id: 19
  path: agents/desk/steps/book/prompt.md
  digest: d234a4ae20467a0b7623eb5126f18228ebe66aa6407dbecaef3438b1f64003ff
  service_id: 1
functions_app_step:
- id: 3
  slug: greet
  position: 0
  prompt: |
    Ask what it is about.
  agent_id: 2
  yaml_id: 3
- id: 4
  slug: book
  position: 1
  prompt: |
    Offer two times.
  agent_id: 2
  yaml_id: 4
functions_app_syncedfile:
- id: 16
  path: agents/desk/config.yaml
  digest: 13d42616a050388ef230d3dfd49d4cfec24948090fa59756fe6908ac7fab273f
  service_id: 1
- id: 17
  path: agents/desk/functions.yaml
  digest: 3362c125e57ffc8b499b7ba06dba9d0e4a5a3d63d0b6040a0b7edc7068550798
  service_id: 1
- id: 18
  path: agents/desk/prompt.md
  digest: 6c17b4eee0113f1771a64364961254f4d6bd5811ba901925ec0c42a5c0e87c82
  service_id: 1
- id: 19
  path: agents/desk/steps/book/functions.yaml
  digest: ef14481a92c67b1740c6cb7285db1221148f221cce9ecc8ff94c02855fc0236c
  service_id: 1
- id: 20
  path: agents/desk/steps/book/prompt.md
  digest: d234a4ae20467a0b7623eb5126f18228ebe66aa6407dbecaef3438b1f64003ff
  service_id: 1
- id: 21
  path: agents/desk/steps/greet/functions.yaml
  digest: 5cc851dfee6f2d3b692315a8b5318299b4a4690624e77f20ed861a4275d2d652
  service_id: 1
- id: 22
  path: agents/desk/steps/greet/prompt.md
  digest: c09312b68a1099a61726f69b0e948306c5cca6930ad987c0b1a3bf30def57cc3
  service_id: 1
- id: 23
  path: functions/After.function
  digest: 43fcb00904f70351b76ac7cf30d4156d2ed62c62b8d42c5fc06966627fd069f4
  service_id: 1
- id: 24
  path: functions/After.py
  digest: 289fe57f2a53f387af258725e447e06b47a447baa5f5b1da4b1368b20ddb5f6b
  service_id: 1
- id: 25
  path: functions/greeting.function
  digest: cd1a6f31d6c6f16abcd75eb33d5215ff28c704932c20127bba205f1b39a720b9
  service_id: 1
- id: 26
  path: functions/greeting.py
  digest: f8d1f1807c04f2e59ed000c0465ea8a6556f2273decfe7ab23c6ed06f997a083
  service_id: 1
- id: 27
  path: functions/stock.function
  digest: a2ac622162acb19845c4650325121027bcb6a62c036f9d904db04504db0d970c
  service_id: 1
- id: 28
  path: functions/stock.py
  digest: 832e098ae1349d2781c0b2ad44cef426fadcf7d28c6f4f2eaa9c55826c5d2a09
  service_id: 1
- id: 29
  path: functions/stock.tests.yaml
  digest: b329d4ab8c35f2fea89d04c98e049f16416f5e72a0e803226c654787a24a0aba
  service_id: 1
- id: 30
  path: agents/desk/config.yaml#region
  digest: 7385ceda99b57630be79f877178688fcebed41a339a7504d86824b0106dbcc68
  service_id: 1
functions_app_user:
- id: 1
  password: pbkdf2_sha256$1000000$VPaBF9vY0z1CQQfLLwahzJ$g/mw7du7P58325fPpwRq53Fsk0x6wGVEPf2QpnuWkTk=
  last_login: 2026-12-31 23:18:02.731426+00:00
  email: owner@example.com
  is_active: true
  is_platform_admin: true
  created_at: 2026-12-31 23:18:00.953874+00:00
  email_confirmed: true
- id: 2
  password: pbkdf2_sha256$1000000$XPunJdUFHTnh2O1EzO42gz$hxoLAWuG87pDDvU6dyqYt7ce14LHS/hBT3UfhCp76qo=
  last_login: 2026-12-31 23:18:04.988301+00:00
  email: admin@example.com
  is_active: true
  is_platform_admin: false
  created_at: 2026-12-31 23:18:04.969468+00:00
  email_confirmed: true
- id: 3
  password: pbkdf2_sha256$1000000$CZZUR4k7RRq4cpl9BIrZVj$12HfEtzLhWl2HU2iBDRBXV4aWaxtuzgKLV3RcSMy4n4=
  last_login: 2026-12-31 23:18:07.604224+00:00
  email: editor@example.com
  is_active: true
  is_platform_admin: false
  created_at: 2026-12-31 23:18:07.593756+00:00
  email_confirmed: true
- id: 4
  password: pbkdf2_sha256$1000000$LniZwsRWYpzNTdKo9ZDiYw$Hdf2yhgZm4BBZ6oVDGj7co2aKHI9aMo+ZsnxHTUq2/Q=
  last_login: 2026-12-31 23:18:09.895501+00:00
  email: viewer@example.com
  is_active: true
  is_platform_admin: false
  created_at: 2026-12-31 23:18:09.876953+00:00
  email_confirmed: false
- id: 5
  password: pbkdf2_sha256$1000000$Gp9asskWkrtpnOJVWsIKiY$NdxS4HuC97uzVIguq+Ld2PGYch3msnCK6c2aFQs43HQ=
  last_login: 2026-12-31 23:18:11.003344+00:00
  email: left@example.com
  is_active: false
  is_platform_admin: false
  created_at: 2026-12-31 23:18:10.991325+00:00
  email_confirmed: true
functions_app_variable:
- id: 1
  name: region
  is_secret: false
  value: Açores
  set_by: 'key: bootstrap'
  set_at: 2026-12-31 23:18:15.154305+00:00
  agent_id: 2
  secret_id: null
  hosts: []
  place: ''
- id: 2
  name: token
  is_secret: true
  value: ''
  set_by: 'key: bootstrap'
  set_at: 2026-12-31 23:18:15.198046+00:00
  agent_id: 2
  secret_id: 7
  hosts: []
  place: ''
- id: 3
  name: locked_token
  is_secret: true
  value: ''
  set_by: 'key: bootstrap'
  set_at: 2026-12-31 23:18:15.242049+00:00
  agent_id: 2
  secret_id: 8
  hosts:
  - 127.0.0.1
  place: X-Locked
- id: 4
  name: cleared_token
  is_secret: true
  value: ''
  set_by: ''
  set_at: null
  agent_id: 2
  secret_id: null
  hosts: []
  place: ''
functions_app_yamlrevision:
- id: 1
  number: 1
  author: 'key: bootstrap'
  note: ''
  created_at: 2026-12-31 23:18:14.760703+00:00
  step: ''
  text: |
    # The first text.
    []
  agent_id: 2
- id: 2
  number: 2
  author: 'key: bootstrap'
  note: ''
  created_at: 2026-12-31 23:18:15.081424+00:00
  step: ''
  text: |
    # Kept as typed.
    - name: to_person
      description: Hand the call over.
      args: []
      execution: {type: builtin, operation: human_transfer}
    - name: track
      description: Track a parcel.
      args: []
      execution: {type: custom, url: "https://parcels.example.com", method: GET, headers: {}, timeout: 4000}
  agent_id: 2
- id: 3
  number: 1
  author: 'key: bootstrap'
  note: ''
  created_at: 2026-12-31 23:18:15.086895+00:00
  step: greet
  text: |
    - name: start
      description: Move on.
      args: [{name: topic, type: string, description: What it is about.}]
      execution: {type: builtin, operation: proceed}
  agent_id: 2
- id: 4
  number: 1
  author: 'key: bootstrap'
  note: ''
  created_at: 2026-12-31 23:18:15.089383+00:00
  step: book
  text: |
    - name: my_bookings
      description: List the caller's bookings.
      args: [{name: event_type_id, type: string, description: Their kind.}]
      execution: {type: builtin, operation: integration, actionId: calcom.list_bookings}
    - name: text_caller
      description: Text the caller.
      args:
        - {name: to, type: string, description: Their number.}
        - {name: message, type: string, description: The text.}
      execution: {type: builtin, operation: send_sms}
  agent_id: 2
mfa_authenticator:
- id: 1
  type: totp
  data:
    secret: user/2/two-factor/e7c608a8ce1d4fa89bbcc187bff8f4e9
  user_id: 2
  created_at: 2026-12-31 23:18:06.299439+00:00
  last_used_at: null
- id: 2
  type: recovery_codes
  data:
    seed: user/2/two-factor/278882d097bd4f949e9c5471b7eee0a0
    used_mask: 0
    viewed_at: 1798759086.376702
  user_id: 2
  created_at: 2026-12-31 23:18:06.310631+00:00
  last_used_at: null
socialaccount_socialaccount:
- id: 1
  provider: oidc
  uid: 3d38e146cf9fbc8c:6b86b273ff34fce19d6b804eff5a3f5747ada4eaa22f1d49c01e52ddb7875b4b
  last_login: 2026-12-31 23:18:08.814772+00:00
  date_joined: 2026-12-31 23:18:08.814828+00:00
  extra_data:
    id_token:
      iss: https://id.example.com
      aud: console
      exp: 1798759148.7561438
      email_verified: true
      sub: '1'
      email: someone@example.com
  user_id: 3
vault_keyholder:
- id: 1
  name: console.example.com:40869
  key_ids:
  - 96a9e978567953b3
  - ca25f3d3c2d4492c
  key_file: console.example.com:/data/vault.keys
  signing_key_id: 1ffac5468c4b1b2a
  seen_at: 2026-12-31 23:18:25.132000+00:00
vault_secret:
- id: 2
  owner: user/2/two-factor/e7c608a8ce1d4fa89bbcc187bff8f4e9
  key_id: 96a9e978567953b3
  ciphertext: !!binary |
    GQ89aXsOeBlMes3xLn6dVzfcGmsZQVQiJvd8Vr+uV6HyU7pGf1aA1SSNBNFtOEjMY5LTkixOYabb
    1V4d
- id: 3
  owner: user/2/two-factor/278882d097bd4f949e9c5471b7eee0a0
  key_id: 96a9e978567953b3
  ciphertext: !!binary |
    F8t/rU3qRPYvgGKX0cHJ2NqPOMkql7VYVS/bQv66v65gkoazGq8+pkEgcgcnvInpJF/nSHb4t2t5
    Oy+lrCBevWmU//wlhj3rn4qPp1kcfQpfSn/y9dBfS/O6wt9hco6D6/6FiBgh7HuM2Uro
- id: 5
  owner: agent/2/connection/2
  key_id: 96a9e978567953b3
  ciphertext: !!binary |
    h2J2pqGgB52uFbPye0g23OxzCsQz67rAyCeqepUkuUuHJcQkCM/4yoUPa+1NNlZPRWydCSebGB1H
    ymKCwxQJ75ao0Csf8qPZT96dhPVr
- id: 6
  owner: agent/2/connection/3
  key_id: 96a9e978567953b3
  ciphertext: !!binary |
    3nE5gQx8La5ITEYedRkPKvLhnze3uygh8vT5v6oizFvJPa+e7yUW+Ln5Wvfuj8DqdIkkB1qFPwpN
    2W9zCi5hUfbUEIp01oU0AI8jBA==
- id: 7
  owner: agent/2/variable/2
  key_id: 96a9e978567953b3
  ciphertext: !!binary |
    Y0c/ZU8stojn19H5W/tDJ9pQlPcYZl3Pi/V56BKTQ8HdV4QlCv8BFtScC5M=
- id: 8
  owner: agent/2/variable/3
  key_id: 96a9e978567953b3
  ciphertext: !!binary |
    KkSAiCKX17hdeVUPfjjc4QMDholTcUJCXhULEcFgUkruUcQnrwejQgTUZEoK
- id: 9
  owner: platform/playground-model
  key_id: 96a9e978567953b3
  ciphertext: !!binary |
    RQd7Fc/s1hhGaQkZZl5Lv+0lvUGairCYJWJwOSR+4Tuei96JtCWMpvhiBiQXS01i
