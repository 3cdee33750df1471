from typing import Any

from django.urls import path, re_path

from webapp.live import converting, views
from webapp.live.consumer import DetectionConsumer

urlpatterns = [
    path("demo/", views.first_demo, name="first_demo"),
    path("demo/<slug:slug>/", views.demo, name="demo"),
    path("demo/<slug:slug>/model/", views.model_page, name="model_page"),
    path("demo/<slug:slug>/model.onnx", views.model_file, name="model_file"),
    path("demo/<slug:slug>/model-int8.onnx", views.model_file, {"int8": True}, name="int8_model_file"),
    path("demo/<slug:slug>/model.json", views.model_card, name="model_card"),
    path("demo/<slug:slug>/sample.wav", views.sample, name="demo_sample"),
    path("api/donations/<uuid:uid>", views.donation),
    path("api/convert", converting.convert),
]
_detect: Any = DetectionConsumer.as_asgi()
socket_patterns: list[Any] = [
    path("ws/detect/<slug:slug>/", _detect),
    re_path("", _detect, {"slug": ""}),  # told that there is no such model
]
