"""Fill wheels/ with the packages of both images, so that they can be built without a network."""

import argparse
import platform
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

# pip's own copy, so that this script needs nothing installed.
from pip._vendor.packaging.markers import Marker

ROOT = Path(__file__).resolve().parent.parent
LOCKS = "build.txt", "serve.txt", "train.txt"
# From manylinux2014 to Debian 12. pip does not infer the older ones from the newest.
GLIBC_VERSIONS = [f"2_{minor}" for minor in range(17, 37)]
LAST_PATCH = 99
MACHINE_NAMES = {"AMD64": "x86_64", "arm64": "aarch64", "ARM64": "aarch64"}


def applies(marker: str, python: str, machine: str) -> bool:
    """Whether a marker holds inside the image. `python` is a version such as 3.11 or 3.11.5.

    pip would judge it by the Python that runs it, whatever --python-version says.
    """
    major, minor, patch = [*python.split("."), "0"][:3]
    image = {
        "python_version": f"{major}.{minor}",
        "python_full_version": f"{major}.{minor}.{patch}",
        "implementation_name": "cpython",
        "platform_python_implementation": "CPython",
        "os_name": "posix",
        "sys_platform": "linux",
        "platform_system": "Linux",
        "platform_machine": machine,
    }
    return not marker or Marker(marker).evaluate(image)


def pins(lock: str, python: str, machine: str) -> list[str]:
    """The lock's entries that apply inside the image, without their markers."""
    entries = re.findall(r"^(\S+==\S+) +(?:; (.+?) +)?(--hash=.*)$", lock.replace("\\\n", ""), re.MULTILINE)
    return [f"{pin} {hashes}" for pin, marker, hashes in entries if applies(marker, python, machine)]


def download(python: str, machine: str, option: str, lines: Iterable[str], *arguments: str) -> None:
    """Run `pip download` for the image, with `lines` as the file that `option` takes."""
    tags = [f"manylinux2014_{machine}", *(f"manylinux_{glibc}_{machine}" for glibc in GLIBC_VERSIONS)]
    with tempfile.TemporaryDirectory() as folder:
        listing = Path(folder, "listing.txt")
        listing.write_text("\n".join(lines))
        pip = [sys.executable, "-m", "pip", "download", "--only-binary=:all:", f"--dest={ROOT / 'wheels'}"]
        target = [f"--python-version={python}", *(f"--platform={tag}" for tag in tags)]
        if status := subprocess.call([*pip, *target, f"{option}={listing}", *arguments]):
            sys.exit(status)


def download_locked(python: str, machine: str) -> None:
    locks = "\n".join((ROOT / "requirements" / name).read_text() for name in LOCKS)
    # A pin can depend on the patch release, which an image's tag leaves open, so both ends are fetched.
    fetched: set[str] = set()
    for release in f"{python}.0", f"{python}.{LAST_PATCH}":
        if wanted := set(pins(locks, release, machine)) - fetched:
            download(release, machine, "--requirement", sorted(wanted), "--no-deps")
            fetched |= wanted


def download_for_model(requirements: list[str], python: str, machine: str) -> None:
    """With their own dependencies, under the constraints that the build will apply."""
    release = f"{python}.{LAST_PATCH}"
    script = [sys.executable, str(ROOT / "deploy/model_constraints.py"), *requirements]
    entries = [line.partition(";") for line in subprocess.check_output(script, text=True).splitlines()]
    constraints = [entry for entry, _, marker in entries if applies(marker, release, machine)]
    download(release, machine, "--constraint", constraints, *requirements)


def main() -> None:
    this_machine = MACHINE_NAMES.get(platform.machine(), platform.machine())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default="3.11", help="the version in PYTHON_IMAGE (default: %(default)s)")
    parser.add_argument("--machine", default=this_machine, help="x86_64 or aarch64 (default: %(default)s)")
    parser.add_argument("--model-requirements", default="", help="the value of MODEL_REQUIREMENTS")
    options = parser.parse_args()
    python = ".".join(options.python.split(".")[:2])
    download_locked(python, options.machine)
    if requirements := options.model_requirements.split():
        download_for_model(requirements, python, options.machine)


if __name__ == "__main__":
    main()
