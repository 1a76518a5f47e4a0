"""Settings: who is told of trouble."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from functions_app.actions.actors import Actor


def alerts(request: HttpRequest, actor: Actor) -> HttpResponse:
    return render(request, "layouts/app.html")


routes = [path("alerts/", alerts, name="alerts")]
