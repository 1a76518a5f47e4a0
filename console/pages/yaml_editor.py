from django.urls import path

routes = [path("<slug:slug>/functions.yaml/", lambda request, **_: None, name="yaml_editor")]
