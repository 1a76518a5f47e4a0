"""Approvals: what functions have asked of a person, and deciding on it."""

from django.urls import URLPattern

routes: list[URLPattern] = []
