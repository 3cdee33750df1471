from django.contrib import admin
from django.urls import include, path

from webapp.home import views

urlpatterns = [
    path("", views.home, name="home"),
    path("language/<str:language>/", views.choose_language, name="language"),
    path("admin/", admin.site.urls),
    path("", include("webapp.corpus.urls")),
    path("", include("webapp.live.urls")),
    path("", include("webapp.rights.urls")),
]
