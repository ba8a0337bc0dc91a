ARG PYTHON_IMAGE=python:3.11-slim

FROM ${PYTHON_IMAGE} AS packages
ENV PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_CACHE_DIR=1 PIP_ONLY_BINARY=:all:
# `off` leaves pillow-heif and its GPL library out of both images. See docs/licences.md.
ARG HEIC=on
WORKDIR /src
COPY wheels wheels
COPY requirements/build.txt requirements/serve.txt requirements/train.txt requirements/
COPY deploy/install-lock.sh deploy/install-model.sh deploy/model_constraints.py deploy/
# Once wheels/ holds any wheel it is the only source, so that such a build never waits on a network.
RUN python3 -m venv /opt/tools \
    && python3 -m venv --without-pip /opt/paceptron \
    && if [ -n "$(find wheels -name '*.whl')" ]; then \
        printf '[install]\nno-index = true\nfind-links = /src/wheels\n' > /etc/pip.conf; \
    fi \
    && /opt/tools/bin/pip install --require-hashes -r requirements/build.txt \
    && sh deploy/install-lock.sh requirements/serve.txt "$HEIC"


FROM packages AS project
# .dockerignore lists what this copies.
COPY . .
RUN /opt/tools/bin/python -m hatchling build --target wheel \
    && /opt/tools/bin/pip --python /opt/paceptron/bin/python install --no-deps --prefix /project dist/*.whl


FROM ${PYTHON_IMAGE} AS runtime
# The official image has no bytecode for the standard library, and a read-only container cannot cache any.
# The link leads nowhere unless install-model.sh adds LightGBM. The loader prefers a base image's own libgomp.
RUN python3 -m compileall -q -j 0 -x '/(test|idlelib|lib2to3|site-packages|tkinter|turtledemo)/' \
        "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
    && useradd --uid 10001 --no-create-home --home-dir /tmp --shell /usr/sbin/nologin paceptron \
    && install -d -o paceptron -g paceptron /models /database \
    && ln -s /opt/paceptron/lib/libgomp.so.1 /usr/lib/libgomp.so.1
ENV PATH=/opt/paceptron/bin:$PATH PACEPTRON_MODELS=/models PACEPTRON_HOST=0.0.0.0
USER 10001:10001
ENTRYPOINT ["paceptron"]


FROM packages AS serving-packages
# A Python model's packages come after the locks, so that changing them leaves the layers above in the cache.
ARG MODEL_REQUIREMENTS=""
COPY pyproject.toml ./
RUN sh deploy/install-model.sh "$MODEL_REQUIREMENTS"


FROM runtime AS serve
COPY --from=serving-packages /opt/paceptron /opt/paceptron
COPY --from=project /project /opt/paceptron
# The default database goes in the working folder. Where that is read-only, it serves without one.
WORKDIR /database
EXPOSE 8000
# Live and not ready, since a replica that is merely full is healthy. Neither answers until models are loaded.
# http.client, since urllib would send the probe to any proxy named in the environment.
HEALTHCHECK --interval=5s --timeout=10s --start-period=60s CMD ["python", "-I", "-S", "-c", "\
import http.client, os; \
probe = http.client.HTTPConnection('127.0.0.1', int(os.getenv('PACEPTRON_PORT') or 8000)); \
probe.request('GET', '/health/live'); \
raise SystemExit(probe.getresponse().status != 200)"]
CMD ["serve"]


FROM packages AS training-packages
ARG HEIC=on
RUN sh deploy/install-lock.sh requirements/train.txt "$HEIC"
ARG MODEL_REQUIREMENTS=""
COPY pyproject.toml ./
RUN sh deploy/install-model.sh "$MODEL_REQUIREMENTS"


FROM runtime AS train
COPY --from=training-packages /opt/paceptron /opt/paceptron
COPY --from=project /project /opt/paceptron
WORKDIR /data
CMD ["train"]


# The default target. `serve` stands earlier because the classic builder builds every stage above its target.
FROM serve
