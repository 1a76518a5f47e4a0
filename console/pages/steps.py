from django.urls import path

routes = [path("<slug:slug>/steps/", lambda request, **_: None, name="steps")]
