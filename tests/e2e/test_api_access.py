"""Who HTTP answers, what it refuses, and where it listens."""

import json
import os
import re
import socket
import subprocess
import sys

import pytest

from support.api import Api
from support.paths import PROGRAM
from support.program import PATIENCE_S, need, stagelight, wait_for
from support.sidecar import ANY_PORTS, Sidecar
from support.synthetic import Sender, app_start

REFUSED = 'http_requests_total{outcome="refused"}'


@pytest.fixture
def token_file(tmp_path):
    stagelight("keygen", "--token", tmp_path / "token")
    return tmp_path / "token"


def page_url(sidecar):
    with Sender(sidecar, "app") as sender:
        return sender.exchange(sender.batch([app_start()])).page_url


def test_the_page_comes_with_strict_headers(api):
    page = api.fetch("/")
    assert page.text.lower().startswith("<!doctype html")
    assert page.headers["Content-Security-Policy"] == "frame-ancestors 'none'"
    for response in page, api.fetch("/api/v1/apps"), api.fetch("/nothing"):
        assert response.headers["X-Content-Type-Options"] == "nosniff"
        assert "Access-Control-Allow-Origin" not in response.headers
    head = api.fetch("/", method="HEAD")
    assert (head.text, head.headers["Content-Length"]) == ("", page.headers["Content-Length"])


def test_only_known_hosts_are_answered(tmp_path):
    names = "--http-host", "Spark.test", "--http-url", "https://proxy.test:8443/stagelight/"
    with Sidecar(tmp_path, *names) as sidecar:
        api = Api(sidecar.http_port)
        known = "LOCALHOST:80", "[::1]:7", "192.0.2.1", "spark.test.", "proxy.test:8443"
        for host in *known, socket.gethostname():
            assert api.fetch("/api/v1/apps", {"Host": host}).status == 200
        for host in "other.test", "localhost.other.test", "127.0.0.1.other.test", "":
            for path in "/", "/api/v1/apps", "/api/v1/stream", "/metrics":
                assert api.fetch(path, {"Host": host}).status == 421
        assert api.fetch("/healthz", {"Host": "other.test"}).status == 200
        assert api.metrics()['http_requests_total{outcome="denied"}'] == 16
        assert page_url(sidecar) == "https://proxy.test:8443/stagelight/#/apps/app"


def test_the_token_guards_all_that_holds_data(tmp_path, token_file):
    token = token_file.read_text().strip()
    token_file.write_bytes(f"\ufeff{token} \r\n".encode())
    with Sidecar(tmp_path, "--token-file", token_file) as sidecar:
        api = Api(sidecar.http_port)
        for path, item in api.description["paths"].items():
            [(method, operation)] = item.items()
            response = api.fetch(re.sub(r"\{\w+\}", "0", path), method=method.upper())
            assert response.status == (200 if operation.get("security") == [] else 401), path
        public = [
            path for path, item in api.description["paths"].items() if "security" in str(item)
        ]
        assert sorted(public) == ["/", "/api/v1/openapi.json", "/healthz"]
        for wrong in "", token[:-1], token + "0", token[:-1] + "x", "0" * 2000:
            assert api.fetch("/metrics", {"Authorization": f"Bearer {wrong}"}).status == 401
        assert api.fetch(f"/api/v1/apps?token={token}").status == 401

        session = api.fetch("/api/v1/stream/session", {"Authorization": f"bearer {token}"}, "POST")
        cookie, *attributes = session.headers["Set-Cookie"].split("; ")
        assert (session.status, attributes) == (204, ["HttpOnly", "SameSite=Strict"])
        assert token not in cookie
        with api.open("/api/v1/stream", {"Cookie": cookie}) as stream:
            assert stream.status == 200
        assert api.fetch("/api/v1/stream", {"Cookie": cookie[:-1]}).status == 401
        assert api.fetch("/api/v1/apps", {"Cookie": cookie}).status == 401
    assert token not in sidecar.log.read_text()


@pytest.mark.parametrize(
    ("options", "status", "phrase"),
    [
        (["--http", "0.0.0.0:0"], 1, "--token-file"),
        (["--http", "7812"], 2, "write HOST:PORT"),
        (["--http", "127.0.0.1:0/page"], 2, "write HOST:PORT"),
        (["--http-url", "spark.test"], 2, "write an address such as"),
        (["--token-file", "absent"], 1, "absent"),
        (["--token-file", "short"], 1, "a token is one word"),
    ],
)
def test_a_bad_option_is_explained(tmp_path, options, status, phrase):
    (tmp_path / "short").touch(0o600)
    (tmp_path / "short").write_text("secret\n")
    done = stagelight("serve", "--data", "data", *ANY_PORTS, *options, status=status, cwd=tmp_path)
    assert phrase in done.stderr
    assert "secret" not in done.stderr


def test_http_can_be_off(tmp_path):
    with Sidecar(tmp_path, "--http", "off") as sidecar:
        assert page_url(sidecar) == ""
    assert "http" not in sidecar.log.read_text().partition(str(sidecar.data))[2]


def ready_lines(tmp_path, *each_ones_options):
    """Start sidecars in turn on a network of their own, and return what each said first."""
    need("unshare", "-rn", "true")
    script = """
import json, subprocess, sys
started = []
for command in json.loads(sys.argv[1]):
    started.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
    print(started[-1].stderr.readline(), end="")
for process in started:
    process.terminate()
    process.wait()
"""
    commands = []
    for number, options in enumerate(each_ones_options):
        places = "--data", f"{tmp_path}/{number}", *ANY_PORTS
        commands.append([str(PROGRAM), "serve", *places, *map(str, options)])
    command = ["unshare", "-rn", sys.executable, "-c", script, json.dumps(commands)]
    environment = {**os.environ, "STAGELIGHT_HTTP": ""}
    printed = subprocess.check_output(command, env=environment, text=True, timeout=PATIENCE_S)
    return printed.splitlines()


def test_a_second_sidecar_leaves_the_default_port_to_the_first(tmp_path):
    first, second, third = ready_lines(tmp_path, [], [], ["--http", "127.0.0.1:7812"])
    assert first.endswith(" http http://127.0.0.1:7812")
    assert re.fullmatch(r"stagelight: ready: .* http http://127.0.0.1:(?!7812$)\d+", second)
    assert "it is in use" in third


def test_http_is_no_way_round_the_guards_of_the_stream(tmp_path, token_file):
    stagelight("keygen", tmp_path / "key")
    keys = "--key", tmp_path / "key", "--allow", tmp_path / "key.pub"
    by_path = "--publish", f"ipc://{tmp_path}/publish"
    lines = ready_lines(tmp_path, keys, by_path, [*keys, "--token-file", token_file])
    assert all(line.startswith("stagelight: ready: ") for line in lines)
    assert [" http http://" in line for line in lines] == [False, False, True]


def test_other_hosts_may_connect_with_a_token_or_insecure(tmp_path, token_file):
    guarded = "--http", "0.0.0.0:0", "--token-file", token_file
    for line in ready_lines(tmp_path, guarded, ["--http", "*:0", "--insecure"]):
        assert " http http://0.0.0.0:" in line


def test_run_serves_the_page_while_its_job_runs():
    command = [PROGRAM, "run", "--http", "127.0.0.1:0", "--", "cat"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        port = re.search(r"page is at http://127.0.0.1:(\d+)", process.stderr.readline())[1]
        assert Api(int(port)).get("apps")["total"] == 0
        process.communicate()
    assert process.returncode == 0


BAD_TARGETS = {
    "/api/v1/apps?staus=failed": "no parameter 'staus' here; there are: search, status",
    "/api/v1/apps?status=done": "one of: running, complete, failed",
    "/api/v1/apps?status=failed&status=running": "given twice",
    "/api/v1/apps?limit=0": "from 1 to 1000",
    "/api/v1/apps?limit=99999999999999999999": "from 1 to 1000",
    "/api/v1/apps?page=-1": "the 'next' of an earlier page",
    "/api/v1/apps?search=%FF": "UTF-8",
    "/api/v1/apps?" + "&".join(f"p{n}=1" for n in range(100)): "at most 16 parameters",
    "/api/v1/queries?page=1-2": "the 'next' of an earlier page",
    "/api/v1/queries?day=2023-02-30": "a date such as",
    "/api/v1/stream?from=then": "one of: now, oldest",
    "/api/v1/apps/%FF%1B": "no application '??'",
    "/api/v1/apps/" + "x" * 5000: "no application",
    "/api/v1/apps//queries": "nothing is here",
}


def test_a_bad_request_is_explained_and_counted(api):
    for target, phrase in BAD_TARGETS.items():
        response = api.fetch(target)
        assert response.status in (400, 404), target
        assert phrase in response.text
    assert api.fetch("/api/v1/apps", method="DELETE").headers["Allow"] == "GET, HEAD"
    assert api.fetch("/api/v1/apps", {"Content-Length": str(1 << 40)}).status == 413
    assert api.metrics()[REFUSED] == len(BAD_TARGETS) + 2
    assert api.get("apps", page=2**63 - 1)["apps"] == []


@pytest.mark.parametrize(
    "sent",
    [
        b"\x16\x03\x01\xff\x00\r\n\r\n",
        b"GET /" + b"x" * 40_000 + b" HTTP/1.1\r\n\r\n",
        b"GET / HTTP/1.1\r\nHost: localhost\r\nX: " + b"x" * 40_000 + b"\r\n\r\n",
    ],
    ids=["garbage", "long line", "long header"],
)
def test_what_is_no_request_is_dropped_and_counted(sidecar, api, sent):
    with socket.create_connection(("127.0.0.1", sidecar.http_port)) as connection:
        connection.sendall(sent)
        wait_for(lambda: api.metrics()[REFUSED], "the refusal")
    assert api.metrics()[REFUSED] == 1
