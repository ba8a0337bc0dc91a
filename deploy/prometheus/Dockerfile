ARG PROMETHEUS_IMAGE=prom/prometheus:v3.5.5

FROM ${PROMETHEUS_IMAGE}
# Copied in, since a strict umask or SELinux would keep Prometheus from reading the checkout's own files.
COPY --chown=65534:65534 . /etc/monitoring/
ENTRYPOINT ["sh", "/etc/monitoring/start.sh"]
