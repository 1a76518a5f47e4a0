"""Routes."""

from django.urls import URLPattern

routes: list[URLPattern] = []
