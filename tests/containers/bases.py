"""The base images: the official ones where a registry answers, and otherwise stand-ins, kept by tag."""

import hashlib
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.containers.commands import conda_install, docker, require, run

HERE = Path(__file__).parent
RECIPE = HERE / "stand-ins.Dockerfile"
NO_REGISTRY = "to make a stand-in image, since no image registry answers"


def base_images(checkout):
    """Compose's three image variables. One that the environment sets is used as it is."""
    defaults = dict(re.findall(r"\$\{(\w+_IMAGE):-(.+?)\}", (checkout / "docker-compose.yml").read_text()))
    images = {name: os.environ.get(name) or default for name, default in defaults.items()}
    if all(exists(image) or pulled(image) for image in images.values()):
        return images
    return {f"{name.upper()}_IMAGE": stand_in(name) for name in ("python", "nginx", "prometheus")}


def exists(image):
    return run("docker", "image", "inspect", image, check=False).returncode == 0


def pulled(image):
    return run("docker", "pull", image, check=False).returncode == 0


def is_stand_in(image):
    return image.startswith("paceptron-stand-in/")


def stand_in(name):
    recipe = hashlib.sha256(RECIPE.read_bytes() + Path(__file__).read_bytes()).hexdigest()
    image = f"paceptron-stand-in/{name}:{recipe[:12]}"
    if not exists(image):
        with tempfile.TemporaryDirectory() as folder:
            {"python": make_python, "nginx": make_nginx, "prometheus": make_prometheus}[name](
                image, Path(folder)
            )
    return image


def make_python(image, folder):
    require("debootstrap", NO_REGISTRY)
    if os.geteuid() != 0:
        pytest.fail(f"debootstrap has to run as root {NO_REGISTRY}.", pytrace=False)
    root, archive = folder / "root", folder / "root.tar"
    run("debootstrap", "--variant=minbase", "--include=python3-venv,busybox", "bookworm", root)
    # The official image has none of these either. Without bytecode, the Dockerfile has to make its own.
    unwanted = [
        "__pycache__",
        "./dev/*",
        "./usr/share/doc",
        "./usr/share/locale",
        "./var/cache/apt",
        "*_Packages",
    ]
    run("tar", "-cf", archive, "-C", root, *(f"--exclude={pattern}" for pattern in unwanted), ".")
    path = "ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
    docker("import", "--change", path, "--change", "ENV LANG=C.UTF-8", archive, image)


def make_nginx(image, folder):
    conda, files = folder / "conda", folder / "context/files"
    conda_install(conda, "nginx>=1.27.3")
    libraries = re.findall(rf"{re.escape(str(conda))}\S+", run("ldd", conda / "sbin/nginx").stdout)
    gather(files / "sbin", [conda / "sbin/nginx"])
    gather(files / "lib", libraries)
    build(image, "nginx", folder / "context")


def make_prometheus(image, folder):
    """From Debian's package, since conda-forge's has no promtool."""
    require("apt-get", NO_REGISTRY)
    run("apt-get", "download", "prometheus", cwd=folder)
    run("dpkg", "--extract", *folder.glob("*.deb"), folder / "package")
    gather(folder / "context/files/bin", (folder / "package/usr/bin").iterdir())
    build(image, "prometheus", folder / "context")


def gather(folder, files):
    folder.mkdir(parents=True)
    for file in files:
        shutil.copy(file, folder)


def build(image, target, context):
    shutil.copy(RECIPE, context / "Dockerfile")
    docker("build", "--tag", image, "--target", target, "--build-arg", f"BASE={stand_in('python')}", context)
