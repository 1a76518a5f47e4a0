from django.urls import path

routes = [path("folder/", lambda request, **_: None, name="bundle")]
