"""examples/receptionist on a served console, and a model's turns for a whole call to it."""

from functions_app.formats.service.disk import load_files
from tests.support.api_desk import Desk
from tests.support.paths import EXAMPLES

RANGE = {"event_type_id": "11", "start": "2030-01-08", "end": "2030-01-08", "time_zone": "Europe/London"}
ANSWERS = ["How can I help?", "Your email address?", "Ten o'clock is free.", "Goodbye."]
# What the caller says after the greeting.
SAID = "My brakes squeak.\ncaller at example dot com\nI will think about it.\n"
WHOLE_CALL = [
    ANSWERS[0],
    [("start_booking", {"repair": "brakes"})],
    ANSWERS[1],
    [("confirm_email", {"email": "caller at example dot com"})],
    [("list_slots", RANGE)],
    ANSWERS[2],
    [("hang_up", {})],
    ANSWERS[3],
]


def install_receptionist(served, calcom, twilio):
    desk = Desk(served, "receptionist")
    desk.put(name="Receptionist")
    desk.connect(calcom)
    desk.connect(twilio)
    files, _problems = load_files(EXAMPLES / "receptionist")
    served.api("PUT", "/bundle?force=true", json={"files": files}).raise_for_status()
    return desk
