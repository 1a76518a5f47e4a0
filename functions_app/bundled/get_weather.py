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
