async def run(air):
    location = air.args["location"]
    base_url = air.get_config("weather_api_url", "https://wttr.in").rstrip("/")

    air.send_interim_message_to_user("Let me check the weather.")
    # url_quote keeps whatever the model wrote inside one segment of the path.
    url = f"{base_url}/{air.url_quote(location)}"
    response = await air.http_request("GET", url, params={"format": "j1"})
    if response["status"] in (400, 404):
        air.reply_to_llm(f"No weather report is available for {location}. Ask the user to check the name.")
        return
    if not response["ok"]:
        air.fail(f"No weather report is available for {location} just now.")

    try:
        now = json.loads(response["text"])["current_condition"][0]
        report = (
            f"{now['weatherDesc'][0]['value'].strip()}, {now['temp_C']}°C ({now['temp_F']}°F), "
            f"humidity {now['humidity']}%, wind {now['windspeedKmph']} km/h"
        )
    except (ValueError, LookupError, TypeError):
        air.reply_to_llm(f"The weather service's report for {location} could not be read.")
        return
    air.reply_to_llm(f"Weather in {location}: {report}.")
