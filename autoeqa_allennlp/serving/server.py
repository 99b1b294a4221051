"""Runs uvicorn on a second thread, and the model on the thread that loaded it."""

import ipaddress
import multiprocessing
import signal
import socket
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from queue import Queue

import uvicorn

from autoeqa_allennlp.common.cache import use_memory_cache
from autoeqa_allennlp.errors import AutoEQAError
from autoeqa_allennlp.serving.answering import AnswerService
from autoeqa_allennlp.serving.app import create_app
from autoeqa_allennlp.serving.batching import Job, process_jobs
from autoeqa_allennlp.serving.limits import Limits

_MEMORY_CACHE_BYTES = 128_000_000


def open_listener(host: str, port: int) -> socket.socket:
    """Returns a socket that listens on `host` and `port`, which may be 0 for any free port."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while ")[0]
        raise AutoEQAError(f"Cannot listen on --host {host} --port {port}: {cause}.") from error
    # Connections inherit it. asyncio does not set it on a socket whose `proto` is 0.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def list_allowed_hosts(host: str, address: str) -> list[str]:
    """Returns the accepted Host headers. On loopback they are restricted, against DNS rebinding.

    # Parameters

    host : `str`
        The value of `--host`.
    address : `str`
        The IP address that it resolved to.
    """
    if not ipaddress.ip_address(address).is_loopback:
        return ["*"]
    return ["localhost", "127.0.0.1", "[::1]", _format_host(host), _format_host(address)]


def run_server(listener: socket.socket, host: str, service: AnswerService, limits: Limits) -> None:
    """Serves until SIGINT or SIGTERM, and completes the accepted requests. Needs the main thread.

    # Parameters

    listener : `socket.socket`
        The result of `open_listener`.
    host : `str`
        The value of `--host`.
    service : `AnswerService`
        Is called only on this thread.
    limits : `Limits`
        The limits on requests.
    """
    address, port, *_ = listener.getsockname()
    jobs: Queue[Job] = Queue()
    app = create_app(jobs, limits, list_allowed_hosts(host, address))
    server = uvicorn.Server(
        uvicorn.Config(
            app, ws="none", lifespan="off", log_config=None, log_level="error", access_log=False
        )
    )
    with use_memory_cache(_MEMORY_CACHE_BYTES), _disable_forking(), ExitStack() as stack:
        service.load_components()
        for signal_number in signal.SIGINT, signal.SIGTERM:
            previous_handler = signal.signal(signal_number, server.handle_exit)
            stack.callback(signal.signal, signal_number, previous_handler)
        executor = stack.enter_context(ThreadPoolExecutor(1, "http"))
        serving = executor.submit(server.run, [listener])
        serving.add_done_callback(lambda _: jobs.shutdown(immediate=True))
        try:
            print(f"Listening on http://{_format_host(address)}:{port}", flush=True)
            process_jobs(jobs, service)
        finally:  # after an exception, nothing would complete the accepted requests
            server.should_exit = server.force_exit = True
        serving.result()


@contextmanager
def _disable_forking() -> Iterator[None]:
    """Marks this process as a daemon, in which `map_batches` starts no workers.

    A forked worker would inherit the clients' sockets, and any lock that the HTTP thread holds.
    """
    process = multiprocessing.current_process()
    was_daemon, process.daemon = process.daemon, True
    try:
        yield
    finally:
        process.daemon = was_daemon


def _format_host(host: str) -> str:
    return f"[{host}]" if ":" in host else host
