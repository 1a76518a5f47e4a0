"""Setting a scene with named prompts."""

from functions_app.actions.functions import save_function
from functions_app.formats.function.pair import Pair


def save_prompt(actor, name, text):
    return save_function(actor, pair=Pair(f"prompt.{name}", text, ""))
