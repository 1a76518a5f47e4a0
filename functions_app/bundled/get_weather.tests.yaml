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
