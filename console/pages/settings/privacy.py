"""Settings: erasing a person, and how long runs are kept."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from functions_app.actions.actors import Actor


def privacy(request: HttpRequest, actor: Actor) -> HttpResponse:
    return render(request, "layouts/app.html")


routes = [path("privacy/", privacy, name="privacy")]
