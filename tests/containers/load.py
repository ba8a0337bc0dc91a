"""Steady load through the gateway, from clients that never retry."""

import json
import secrets
import threading
import time
from contextlib import contextmanager

import requests

from tests.containers.commands import wait_until
from tests.containers.stack import logs

LONGEST_RUN = 600
# Enough for a request that was in a replica when it froze: the gateway resends it after 300 s at most.
PATIENCE = 330


class Load:
    def __init__(self, stack):
        self.stack = stack
        self.answers, self.failures = [], []
        self.label = secrets.token_hex(8)
        self.stopping = threading.Event()

    def client(self, body):
        deadline = time.monotonic() + LONGEST_RUN
        with requests.Session() as session:
            while not self.stopping.wait(0.02) and time.monotonic() < deadline:
                try:
                    reply = session.post(
                        f"{self.stack.url}/predict/tumor",
                        data=body,
                        headers={"X-Request-ID": self.label},
                        timeout=PATIENCE,
                    )
                    reply.raise_for_status()
                    self.answers.append(reply.json())
                except requests.RequestException as error:
                    self.failures.append(error)

    def carries_on(self, requests=100):
        goal = len(self.answers) + requests
        wait_until(lambda: self.failures or len(self.answers) >= goal, PATIENCE)
        assert not self.failures, self.failures

    def reaches(self, replicas):
        """Wait until each of these replicas has served this load from now on."""
        self.label = secrets.token_hex(8)
        wait_until(lambda: all(self.label in logs(replica) for replica in replicas))


@contextmanager
def steady_load(stack, *, large=True):
    """Yield once requests flow, and fail on leaving if any went wrong."""
    body = json.dumps(stack.example("tumor"))
    load = Load(stack)
    # The gateway takes large bodies by another path.
    bodies = [body, body, body, body.ljust(200_000) if large else body]
    clients = [threading.Thread(target=load.client, args=[body]) for body in bodies]
    for client in clients:
        client.start()
    try:
        load.reaches(stack.containers("api"))
        yield load
        load.carries_on()
    finally:
        load.stopping.set()
        for client in clients:
            client.join()
    assert not load.failures, load.failures
    assert len({answer["prediction"] for answer in load.answers}) == 1
