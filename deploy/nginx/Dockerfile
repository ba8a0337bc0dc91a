ARG NGINX_IMAGE=nginx:1.30-alpine

FROM ${NGINX_IMAGE}
# Copied in, since a strict umask or SELinux would keep the gateway from reading the checkout's own files.
COPY --chown=101:101 . /etc/gateway/
USER 101:101
ENTRYPOINT ["sh", "/etc/gateway/start.sh"]
