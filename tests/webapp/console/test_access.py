"""Every address of the site, as each kind of visitor."""

import re

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import URLResolver, get_resolver

from tests.webapp.trained import add_model
from webapp.console.staff import REVIEWERS
from webapp.corpus.models import Clip

PUBLIC = re.compile(r"/($|c/|demo/|mine/$|releases/|language/|api/campaigns/\w+/progress|admin/login/)")
ANY_STAFF = re.compile(r"/admin/($|jsi18n|password_change|logout|r/|corpus/$)")


def routes(patterns, prefix="/"):
    for each in patterns:
        route = prefix + str(each.pattern)
        yield from routes(each.url_patterns, route) if isinstance(each, URLResolver) else [route]


@pytest.fixture
def addresses(volunteer, word):
    volunteer().say()
    clip, model = Clip.objects.get(), add_model(word)
    ids = {"speaker/": clip.speaker_id, "clip/": clip.pk, "trainedmodel/": model.pk}
    found = []
    for route in routes(get_resolver().url_patterns):
        number = next((pk for name, pk in ids.items() if name in route), 1)
        values = {"slug": "akylay", "uuid": clip.uid, "str": "en"}
        if "(?P" not in route:
            found.append(re.sub(r"<(\w+)[:\w]*>", lambda m, n=number, v=values: str(v.get(m[1], n)), route))
    assert len(found) > 70
    return found


def reachable(client, addresses, **headers):
    return {
        address
        for address in addresses
        for method in ("GET", "POST", "PUT", "DELETE")
        if "logout" not in address and client.generic(method, address, headers=headers).status_code < 300
    }


def test_a_stranger_reaches_only_the_public_pages(addresses):
    assert [address for address in reachable(Client(), addresses) if not PUBLIC.match(address)] == []
    assert Clip.objects.get().review == "pending"


def test_a_volunteers_token_reaches_only_the_recorders_api(addresses, volunteer):
    opened = reachable(Client(), addresses, Authorization=f"Bearer {volunteer().token}")
    uid = Clip.objects.get().uid
    assert {address for address in opened if not PUBLIC.match(address)} == {"/api/session", f"/api/takes/{uid}/discard"}


def test_a_reviewer_reaches_only_the_queue(addresses, staff_client):
    opened = reachable(staff_client(REVIEWERS), addresses)
    private = {address for address in opened if not (PUBLIC.match(address) or ANY_STAFF.match(address))}
    assert private == {"/admin/corpus/clip/review/", "/admin/corpus/clip/review/deal/"}


def test_an_organiser_cannot_manage_accounts_or_delete_clips_behind_the_files_back(addresses, organiser):
    pages = [address for address in addresses if "/auth/" in address or re.search("corpus.*/delete/", address)]
    assert pages
    assert reachable(organiser, pages) == set()


def test_the_language_link_leads_only_back_to_this_site(client):
    assert client.get("/language/ru/?next=/mine/").url == "/mine/"
    assert 'lang="ru"' in client.get("/").text.split("<head>")[0]
    for elsewhere in ("//example.org", "https://example.org", "/\\example.org", "home"):
        assert client.get("/language/ky/", {"next": elsewhere}).url == "/"


def test_one_form_makes_a_reviewer_who_can_log_in_and_nobody_shuts_themselves_out(staff_client):
    boss, new = Client(), Client()
    boss.force_login(me := User.objects.create_superuser("boss"))
    account = {"username": "ainura", "password1": "a long phrase", "password2": "a long phrase", "role": REVIEWERS}
    assert boss.post("/admin/auth/user/add/", account).url == "/admin/auth/user/"
    new.post("/admin/login/", {"username": "ainura", "password": "a long phrase"})
    assert new.get("/admin/corpus/clip/review/").status_code == 200
    assert "not for your account" in new.get("/admin/corpus/speaker/").text

    pk = User.objects.get(username="ainura").pk
    for user, name in ((me.pk, "boss"), (pk, "ainura")):
        boss.post(f"/admin/auth/user/{user}/change/", {"username": name, "role": "Organisers", "is_active": "on"})
    assert new.get("/admin/corpus/speaker/").status_code == 200
    assert list(User.objects.filter(is_superuser=True)) == [me]
