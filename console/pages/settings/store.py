"""Settings: what functions keep with `air.store`."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from functions_app.actions.actors import Actor


def store(request: HttpRequest, actor: Actor) -> HttpResponse:
    return render(request, "layouts/app.html")


routes = [path("store/", store, name="store")]
