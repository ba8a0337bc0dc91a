"""One Compose project, with a name and loopback ports of its own."""

import json
import os
import re
import secrets
import shlex

import requests

from tests.containers.commands import docker, free_port, require, run, wait_until


def compose_command():
    if chosen := os.environ.get("COMPOSE"):
        return chosen
    if run("docker", "compose", "version", check=False).returncode == 0:
        return "docker compose"
    require("docker-compose", "where `docker compose` is missing")
    return "docker-compose"


def inspect(container):
    return json.loads(docker("inspect", container))[0]


def logs(container):
    done = run("docker", "logs", container)
    return done.stdout + done.stderr


def gateway_lines(stack, request_id):
    (gateway,) = stack.containers("gateway")
    return [json.loads(line) for line in logs(gateway).splitlines() if request_id in line]


class Stack:
    def __init__(self, checkout, **variables):
        self.checkout = checkout
        self.name = f"paceptron-test-{secrets.token_hex(4)}"
        # The caller's own values for Compose's variables must not change what is tested.
        ours = set(re.findall(r"\$\{(\w+)", (checkout / "docker-compose.yml").read_text()))
        self.environment = {
            **{k: v for k, v in os.environ.items() if k not in ours and not k.startswith("COMPOSE_")},
            "COMPOSE": compose_command(),
            "COMPOSE_PROJECT_NAME": self.name,
            "COMPOSE_HTTP_TIMEOUT": "300",
            "GATEWAY_ADDRESS": f"127.0.0.1:{free_port()}",
            "PROMETHEUS_ADDRESS": f"127.0.0.1:{free_port()}",
            **variables,
        }
        self.url = f"http://{self.environment['GATEWAY_ADDRESS']}"

    def run(self, *command, check=True, **variables):
        return run(*command, check=check, cwd=self.checkout, env=self.environment | variables)

    def compose(self, *arguments, **options):
        return self.run(*shlex.split(self.environment["COMPOSE"]), *arguments, **options)

    def tool(self, *arguments, **options):
        """What a one-off command prints."""
        return self.compose("run", "--rm", "-T", *arguments, **options).stdout

    def up(self, *arguments):
        self.compose("up", "-d", *arguments)
        self.wait_until_healthy()
        wait_until(self.is_ready)

    def down(self):
        profiles = "--profile", "tools", "--profile", "monitoring"
        self.compose(*profiles, "down", "--volumes", "--rmi=local", "--timeout", "1")

    def containers(self, service=None):
        labels = [f"project={self.name}", *([f"service={service}"] if service else [])]
        filters = (f"--filter=label=com.docker.compose.{label}" for label in labels)
        return docker("ps", "--all", "--quiet", *filters).split()

    def wait_until_healthy(self):
        wait_until(
            lambda: all(inspect(c)["State"]["Health"]["Status"] == "healthy" for c in self.containers("api"))
        )

    def is_ready(self):
        try:
            return self.get("/health/ready").ok
        except requests.ConnectionError:
            return False

    def request(self, method, path, **options):
        return requests.request(method, self.url + path, timeout=300, **options)

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, **options):
        return self.request("POST", path, **options)

    def example(self, model):
        return self.get(f"/model-info/{model}").json()["example"]
