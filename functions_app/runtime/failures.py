"""A released import path for `CallFailure`, which providers written by others use."""

from functions_app.failures import CallFailure

__all__ = ["CallFailure"]
