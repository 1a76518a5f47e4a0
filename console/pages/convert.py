from django.urls import path

routes = [path("-/convert/", lambda request, **_: None, name="convert")]
