"""A whole site, started as users start it."""

import contextlib
import json
import os
import re
import signal
import sqlite3
import subprocess
import sys

import httpx
import psycopg
from websockets.sync.client import connect

from tests.site.servers import free_port
from tests.volunteers import Volunteer
from tests.waiting import wait_for

AKYLAI = (sys.executable, "-c", "from webapp.cli import main; main()")


def outside_environment():
    """This process's, less what would configure a site. Retrains are short, and make and download nothing."""
    ours = ("DJANGO_SETTINGS_MODULE", "DATABASE_URL", "REDIS_URL", "AKYLAI_", "AWS_")
    quick = {"AKYLAI_SYNTHESISE": "0", "AKYLAI_RETRAIN_STEPS": "5"}
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)} | quick


class Installation:
    """A data folder and a port, and the commands and requests that reach them. Nothing runs yet."""

    def __init__(self, folder, *, program=AKYLAI, **environment):
        self.folder, self.data, self.program, port = folder, folder / "data", program, free_port()
        folder.mkdir(exist_ok=True)
        self.environment = outside_environment() | {"AKYLAI_DATA": str(self.data), "PORT": str(port)} | environment
        self.url = f"http://127.0.0.1:{self.environment['PORT']}"
        self.socket_url = self.url.replace("http", "ws") + "/ws/detect/akylay/"
        self.http, self.socket_options = httpx.Client(base_url=self.url, timeout=60, trust_env=False), {}

    def run(self, *arguments, **environment):
        command, environment = [*self.program, *map(str, arguments)], self.environment | environment
        return subprocess.run(command, env=environment, cwd=self.folder, capture_output=True, text=True, timeout=600)

    def must_run(self, *arguments):
        done = self.run(*arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def query(self, sql):
        url = self.environment.get("DATABASE_URL")
        connection = psycopg.connect(url) if url else sqlite3.connect(self.data / "akylai.sqlite3", timeout=30)
        with contextlib.closing(connection), connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def count(self, rows):
        return self.query(f"SELECT COUNT(*) FROM {rows}")[0][0]

    def send(self, method, path, body, headers):
        return self.http.request(method, path, content=body, headers=headers)

    def volunteer(self, **answers):
        return Volunteer(self.send, **answers)

    def accept_all(self):
        self.query("UPDATE corpus_clip SET review = 'accepted'")

    def record_enough_to_train(self, **answers):
        person = self.volunteer(**answers)
        assert [person.say(text).status_code for text in ["Акылай", "чай"] * 3] == [201] * 6
        self.accept_all()
        return person

    def start_retrain(self):
        """Unlike `akylai retrain`, this leaves the job to a worker whatever happens."""
        start = "from webapp.training.retraining import *; start_retrain(WakeWord.objects.get(), steps=5)"
        self.must_run("shell", "-c", start)

    def serving(self):
        """The version of the model that answers a new stream."""
        with connect(self.socket_url, proxy=None, **self.socket_options) as socket:
            socket.send(json.dumps({"type": "start", "rate": 16000}))
            ready = json.loads(socket.recv(60))
            socket.send(bytes(6400))
            assert socket.recv(60)
            return ready["model"]


class Site(Installation):
    def __init__(self, folder, **options):
        super().__init__(folder, **options)
        self.log_file = folder / "serve.log"
        self.start()

    @property
    def log(self):
        return self.log_file.read_text()

    def start(self):
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(
                [*self.program, "serve"], env=self.environment, cwd=self.folder, stdout=log, stderr=log
            )
        wait_for(lambda: "Ctrl-C" in self.log or self.process.poll() is not None, seconds=120)
        assert self.process.poll() is None, self.log
        if shown := re.search(r"password +(\S+)", self.log):
            self.password = shown[1]

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(30)

    def children(self, parent=None):
        """Process ids by the last word of their command line: web, quick and training."""
        listing = subprocess.run(["ps", "-Aww", "-o", "pid=,ppid=,args="], capture_output=True, text=True).stdout
        rows = [line.split() for line in listing.splitlines()]
        return {row[-1]: int(row[0]) for row in rows if int(row[1]) == (parent or self.process.pid)}


def alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return "Z" not in subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout[:1]
