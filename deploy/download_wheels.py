"""Fill wheels/ with the packages of both images, so that they can be built without a network."""

import argparse
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

# pip's own copy, so that this script needs nothing installed.
from pip._vendor.packaging.markers import Marker

ROOT = Path(__file__).resolve().parent.parent
LOCKS = "build.txt", "serve.txt", "train.txt"
# From manylinux2014 to Debian 12. pip does not infer the older ones from the newest.
GLIBC_VERSIONS = [f"2_{minor}" for minor in range(17, 37)]
MACHINE_NAMES = {"AMD64": "x86_64", "arm64": "aarch64", "ARM64": "aarch64"}


def pins(lock: str, python: str, machine: str) -> list[str]:
    """The lock's entries that apply inside the image, without their markers.

    pip would judge the markers by the Python that runs it, whatever --python-version says.
    """
    image = {
        "python_version": python,
        "python_full_version": f"{python}.0",
        "implementation_name": "cpython",
        "platform_python_implementation": "CPython",
        "os_name": "posix",
        "sys_platform": "linux",
        "platform_system": "Linux",
        "platform_machine": machine,
    }
    entries = re.findall(r"^(\S+==\S+) +(?:; (.+?) +)?(--hash=.*)$", lock.replace("\\\n", ""), re.MULTILINE)
    return [
        f"{pin} {hashes}" for pin, marker, hashes in entries if not marker or Marker(marker).evaluate(image)
    ]


def download(requirements: list[str], python: str, machine: str) -> int:
    tags = [f"manylinux2014_{machine}", *(f"manylinux_{glibc}_{machine}" for glibc in GLIBC_VERSIONS)]
    with tempfile.TemporaryDirectory() as folder:
        listing = Path(folder, "requirements.txt")
        listing.write_text("\n".join(requirements))
        pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
        target = [f"--python-version={python}", *(f"--platform={tag}" for tag in tags)]
        return subprocess.call([*pip, *target, f"--dest={ROOT / 'wheels'}", f"--requirement={listing}"])


def main() -> int:
    this_machine = MACHINE_NAMES.get(platform.machine(), platform.machine())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default="3.11", help="the version in PYTHON_IMAGE (default: %(default)s)")
    parser.add_argument("--machine", default=this_machine, help="x86_64 or aarch64 (default: %(default)s)")
    options = parser.parse_args()
    locks = "\n".join((ROOT / "requirements" / name).read_text() for name in LOCKS)
    requirements = sorted(set(pins(locks, options.python, options.machine)))
    return download(requirements, options.python, options.machine)


if __name__ == "__main__":
    sys.exit(main())
