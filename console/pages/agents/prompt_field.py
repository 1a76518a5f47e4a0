"""The prompt field of an agent or a step."""

from console.pages.agents import prompt_history

routes = [*prompt_history.routes]
