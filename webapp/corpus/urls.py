from django.urls import path

from webapp.corpus.exports import release_views
from webapp.corpus.recording import views

urlpatterns = [
    path("c/service-worker.js", views.service_worker, name="service_worker"),
    path("c/<slug:slug>/", views.recorder, name="recorder"),
    path("api/campaigns/<slug:slug>/consents", views.consents),
    path("api/campaigns/<slug:slug>/progress", views.progress),
    path("releases/", release_views.releases, name="releases"),
    path("releases/removals.csv", release_views.removals, name="removals"),
    path("releases/<slug:slug>-<int:number>.tar", release_views.release, name="release"),
    path("api/session", views.session),
    path("api/handover", views.handover),
    path("api/takes/<uuid:uid>", views.take),
]
