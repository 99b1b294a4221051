"""Tests of `autoeqa serve` that share one server process."""

import json
import logging
import multiprocessing
import os
import re
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest
from support import PASSAGE, QUESTION, approximate_floats, autoeqa

from autoeqa_allennlp.parsing.parser import DEFAULT_PIPELINE, load_pipeline
from autoeqa_allennlp.serving.schemas import Answer
from autoeqa_allennlp.serving.server import list_allowed_hosts

RECORD = {"question": QUESTION, "passage": PASSAGE}
BODY = json.dumps(RECORD).encode()
JSON_HEADERS = {"Content-Type": "application/json"}
DOCUMENT_PASSAGE = "The ferry to the island was launched in 1954."
MAX_BODY_BYTES, MAX_RECORDS, MAX_QUEUE_LENGTH = 300_000, 4, 8
TIMEOUT_SECONDS = 60


class Server:
    def __init__(self, directory):
        self.document = directory / "ferry.md"
        self.document.write_text(f"# Ferries\n\n{DOCUMENT_PASSAGE}\n")
        self.cache_directory = directory / "cache"
        options = (
            f"--port 0 --max-body-bytes {MAX_BODY_BYTES} --max-records {MAX_RECORDS}"
            f" --max-queue-length {MAX_QUEUE_LENGTH} --retriever bm25"
        )
        self.log_path = directory / "stderr.log"
        arguments = ["serve", "lexical", *options.split(), "--documents", self.document]
        read_descriptor, write_descriptor = os.pipe()
        # Forked, because a new interpreter would spend seconds on loading spaCy again.
        self.process = multiprocessing.get_context("fork").Process(
            target=self._run_command, args=(arguments, write_descriptor)
        )
        self.process.start()
        os.close(write_descriptor)
        self.stdout = os.fdopen(read_descriptor)
        line = self.stdout.readline()
        match = re.fullmatch(r"Listening on http://127\.0\.0\.1:(\d+)\n", line)
        if not match:
            self.process.kill()
            pytest.fail(f"The server printed {line!r} and {self.log_path.read_text()!r}.")
        self.port = int(match[1])

    def _run_command(self, arguments, stdout_descriptor):
        os.environ["AUTOEQA_CACHE"] = str(self.cache_directory)
        sys.stdout, sys.stderr = os.fdopen(stdout_descriptor, "w"), self.log_path.open("w")
        logging.getLogger().handlers.clear()  # pytest's, which would disable `basicConfig`
        sys.exit(autoeqa(*arguments))

    def open_connection(self):
        return closing(HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_SECONDS))

    def send_request(self, method, path, body=None, headers=JSON_HEADERS):
        with self.open_connection() as connection:
            connection.request(method, path, body, headers)
            return read_response(connection)

    def post_json(self, document):
        return self.send_request("POST", "/answer", json.dumps(document).encode())


def read_response(connection):
    response = connection.getresponse()
    text = response.read().decode()
    is_json = response.headers["Content-Type"] == "application/json"
    return response.status, json.loads(text, parse_constant=pytest.fail) if is_json else text


def send_headers(connection, headers):
    connection.putrequest("POST", "/answer")
    for name, value in (JSON_HEADERS | headers).items():
        connection.putheader(name, value)
    connection.endheaders()


def start_request(connection):
    """Returns once the server has accepted a request, and waits for `BODY`."""
    send_headers(connection, {"Content-Length": len(BODY), "Expect": "100-continue"})
    assert connection.sock.recv(100).startswith(b"HTTP/1.1 100 ")


def wait_until_closed(server):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        try:
            server.send_request("GET", "/health")
        except ConnectionError:
            return
        time.sleep(0.02)
    pytest.fail("The server still accepts connections.")


@pytest.fixture(scope="module")
def started_servers():
    load_pipeline(DEFAULT_PIPELINE)  # once, for every forked server
    servers = []
    yield servers
    for server in servers:
        server.process.kill()
        server.process.join()
        server.stdout.close()


@pytest.fixture
def server(started_servers, tmp_path_factory):
    """The shared server, which is started again only if a test has stopped it."""
    if not started_servers or not started_servers[-1].process.is_alive():
        started_servers.append(Server(tmp_path_factory.mktemp("server")))
    return started_servers[-1]


def test_a_record_gets_the_predictors_json(server, lexical):
    expected = {"id": 7} | lexical.answer(QUESTION, PASSAGE, top_k=2).to_json()
    assert server.post_json(RECORD | {"id": 7, "top_k": 2}) == (200, approximate_floats(expected))


def test_a_list_is_answered_in_order_from_documents_or_its_own_passages(server):
    status, answers = server.post_json(
        [
            {"question": "When was the ferry launched?"},
            {"question": QUESTION, "context": PASSAGE},
            {"question": QUESTION, "passages": ["It is red.", {"text": PASSAGE, "id": "b"}]},
            {"question": "When was the ferry launched?", "passage": ""},
        ]
    )
    assert status == 200
    assert [answer["best_span_str"] for answer in answers] == ["1954", "1871", "1871", ""]
    assert ["source" in answer for answer in answers] == [True, False, False, False]
    assert (answers[0]["passage"], answers[0]["heading"]) == (DOCUMENT_PASSAGE, "Ferries")
    assert "ferry.md" in answers[0]["source"]
    for answer in answers:
        Answer.model_validate(answer, strict=True, extra="forbid")
    assert server.post_json([]) == (200, [])


def test_concurrent_requests_get_their_own_responses(server):
    records = [
        {"question": QUESTION if year % 4 else "", "passage": PASSAGE.replace("1871", str(year))}
        for year in range(1900, 1924)
    ]
    with ThreadPoolExecutor(MAX_QUEUE_LENGTH) as executor:
        responses = list(executor.map(server.post_json, records))
    assert [answer.get("best_span_str", status) for status, answer in responses] == [
        str(year) if year % 4 else 422 for year in range(1900, 1924)
    ]


@pytest.mark.parametrize(
    ("body", "expected_status", "message"),
    [
        (b"", 400, "broken JSON"),
        (b'{"question": ', 400, "broken JSON"),
        (b'"\xff"', 400, "invalid UTF-8"),
        (b"[" * 200 + b"]" * 200, 400, "nesting"),
        (b"[" * 200_000, 400, "Body: "),
        (b"1" * 5000, 400, "digits"),
        (b'{"question": "Who?", "id": Infinity}', 400, "finite"),
        (b'{"question": "Who?", "id": [1e999]}', 400, "finite"),
        (b" " * (MAX_BODY_BYTES + 1), 413, "300,000 bytes"),
        (b"[{}, {}, {}, {}, {}]", 413, "5 records; the limit is 4"),
        (b"NaN", 422, "expected a JSON object"),
        (b'[{"question": "Who?"}, []]', 422, "Record 2: expected a JSON object"),
        (b'[{"question": "Who?"}, {"question": NaN}]', 422, "Record 2: `question` must be text"),
        (b'{"\\ud800": 1}', 422, "`question` is missing"),
        (b'{"question": "Who?", "top_k": "\\ud800"}', 422, "`top_k`"),
        (
            b'{"question": "Who?", "passages": [{"text": "", "id": "%b"}]}' % (b"x" * 2001),
            422,
            "id",
        ),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_an_invalid_body_is_refused_with_its_cause(server, body, expected_status, message):
    status, error = server.send_request("POST", "/answer", body)
    assert status == expected_status
    assert message in error["detail"]


def test_lone_surrogates_and_nan_are_answered(server):
    passage = f"\ud800 {PASSAGE}"
    status, answers = server.post_json(
        [
            {"id": "\udfff", "question": f"{QUESTION} \ud800", "passage": passage},
            {"id": float("nan"), "question": "When was the ferry \ud800 launched?"},
        ]
    )
    assert status == 200
    assert passage[answers[0]["start"] : answers[0]["end"]] == "1871"
    assert [answer.get("id") for answer in answers] == ["\udfff", None]


@pytest.mark.parametrize(
    ("headers", "expected_status"),
    [
        ({}, 415),
        ({"Content-Type": "text/plain"}, 415),
        (JSON_HEADERS | {"Content-Encoding": "gzip"}, 415),
        ({"Content-Type": "Application/JSON; charset=utf-8"}, 200),
        (JSON_HEADERS | {"Host": "example.invalid"}, 400),
        (JSON_HEADERS | {"Host": "localhost.invalid:8000"}, 400),
        (JSON_HEADERS | {"Host": "localhost:8000"}, 200),
    ],
)
def test_headers_are_checked(server, headers, expected_status):
    assert server.send_request("POST", "/answer", BODY, headers)[0] == expected_status


def test_the_host_header_is_restricted_on_loopback_only():
    assert list_allowed_hosts("0.0.0.0", "0.0.0.0") == ["*"]
    assert set(list_allowed_hosts("::1", "::1")) == {"localhost", "127.0.0.1", "[::1]"}


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_large_body_is_refused_before_it_ends(server, is_chunked):
    with server.open_connection() as connection:
        if is_chunked:
            send_headers(connection, {"Transfer-Encoding": "chunked"})
            connection.send(b"%x\r\n%b\r\n" % (MAX_BODY_BYTES, b" " * MAX_BODY_BYTES) * 2)
        else:
            send_headers(connection, {"Content-Length": 10**12})
        assert read_response(connection)[0] == 413


def test_a_full_queue_refuses_requests_and_is_healthy(server):
    with ExitStack() as stack:
        *accepted, refused = (
            stack.enter_context(server.open_connection()) for _ in range(MAX_QUEUE_LENGTH + 1)
        )
        for connection in accepted:
            start_request(connection)
        refused.request("POST", "/answer", BODY, JSON_HEADERS)
        response = refused.getresponse()
        assert (response.status, response.headers["Retry-After"]) == (503, "1")
        assert "limit of 8 requests" in json.load(response)["detail"]
        assert server.send_request("GET", "/health") == (200, {"status": "ok"})
        for connection in accepted:
            connection.send(BODY)
        assert {read_response(connection)[0] for connection in accepted} == {200}
    assert server.post_json(RECORD)[0] == 200


def test_the_openapi_examples_are_answered(server):
    assert server.send_request("GET", "/docs")[0] == 200
    _, schema = server.send_request("GET", "/openapi.json")
    assert "best_span_str" in schema["components"]["schemas"]["Answer"]["required"]
    content = schema["paths"]["/answer"]["post"]["requestBody"]["content"]["application/json"]
    statuses = [server.post_json(example["value"])[0] for example in content["examples"].values()]
    assert statuses == [200, 200, 200]


def test_a_port_in_use_is_reported_before_the_model_loads(capsys):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        assert autoeqa("serve", "absent.tar.gz", "--port", port) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert line.endswith(f"--port {port}: Address already in use.")


def test_other_commands_do_not_import_the_http_libraries():
    program = "import sys, autoeqa_allennlp.commands.main; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"fastapi", "starlette", "uvicorn"}.isdisjoint(modules)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_shutdown_completes_accepted_requests_and_leaves_no_request_text(server, signal_number):
    with server.open_connection() as disconnected:
        start_request(disconnected)
    assert server.post_json(RECORD | {"top_k": PASSAGE})[0] == 422
    assert server.post_json({"question": "When was the ferry launched?"})[0] == 200
    with server.open_connection() as connection:
        start_request(connection)
        os.kill(server.process.pid, signal_number)
        wait_until_closed(server)
        connection.send(BODY)
        assert read_response(connection)[1]["best_span_str"] == "1871"
    server.process.join(TIMEOUT_SECONDS)
    assert server.process.exitcode == 0
    assert (server.stdout.read(), server.log_path.read_text()) == ("", "")
    assert not server.cache_directory.exists()
