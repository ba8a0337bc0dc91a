# docs/operations.md explains the variables. Put yours in .env, so that every command sees the same ones.

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 20m, max-file: "5"}

x-build: &build
  context: .
  args:
    PYTHON_IMAGE: ${PYTHON_IMAGE:-python:3.11-slim}
    HEIC: ${HEIC:-on}
    MODEL_REQUIREMENTS: ${MODEL_REQUIREMENTS:-}

# Mounted where the variable points, so that one path is right on the host and in the container.
x-keys-file: &keys-file
  type: bind
  source: ${PACEPTRON_API_KEYS_FILE:-/dev/null}
  target: ${PACEPTRON_API_KEYS_FILE:-/run/no-keys}
  read_only: true

x-feedback-keys-file: &feedback-keys-file
  type: bind
  source: ${PACEPTRON_FEEDBACK_KEYS_FILE:-/dev/null}
  target: ${PACEPTRON_FEEDBACK_KEYS_FILE:-/run/no-feedback-keys}
  read_only: true

x-python: &python
  PACEPTRON_ALLOW_PYTHON: ${PACEPTRON_ALLOW_PYTHON:-false}

x-settings: &settings
  <<: *python
  PACEPTRON_MAX_CASES: ${PACEPTRON_MAX_CASES:-}
  PACEPTRON_DATABASE: ${PACEPTRON_DATABASE:-sqlite:////database/paceptron.db}

x-training-image: &training-image
  image: ${IMAGE:-paceptron}-train:${TAG:-local}
  build:
    <<: *build
    target: train
  tmpfs: ["/tmp"]
  mem_limit: ${TRAINING_MEMORY:-4g}

services:
  api:
    <<: *confined
    image: ${IMAGE:-paceptron}:${TAG:-local}
    build:
      <<: *build
      target: serve
    environment:
      <<: *settings
      # A fixed count, since the memory limit has to hold every worker on a host of any size.
      PACEPTRON_WORKERS: ${PACEPTRON_WORKERS:-2}
      PACEPTRON_MAX_BYTES: ${PACEPTRON_MAX_BYTES:-}
      PACEPTRON_MAX_ROWS: ${PACEPTRON_MAX_ROWS:-}
      PACEPTRON_MAX_PIXELS: ${PACEPTRON_MAX_PIXELS:-}
      PACEPTRON_MAX_WAITING: ${PACEPTRON_MAX_WAITING:-}
      PACEPTRON_MAX_WAITING_BYTES: ${PACEPTRON_MAX_WAITING_BYTES:-}
      PACEPTRON_MAX_UNREAD_BYTES: ${PACEPTRON_MAX_UNREAD_BYTES:-}
      PACEPTRON_API_KEYS: ${PACEPTRON_API_KEYS:-}
      PACEPTRON_API_KEYS_FILE: ${PACEPTRON_API_KEYS_FILE:-}
      PACEPTRON_FEEDBACK_KEYS: ${PACEPTRON_FEEDBACK_KEYS:-}
      PACEPTRON_FEEDBACK_KEYS_FILE: ${PACEPTRON_FEEDBACK_KEYS_FILE:-}
      PACEPTRON_RECORD_DAYS: ${PACEPTRON_RECORD_DAYS:-}
      PACEPTRON_MAX_RECORDS: ${PACEPTRON_MAX_RECORDS:-}
      PACEPTRON_WEBHOOK: ${PACEPTRON_WEBHOOK:-}
      PACEPTRON_CORS_ORIGINS: ${PACEPTRON_CORS_ORIGINS:-}
      PACEPTRON_BODY_TIMEOUT: ${PACEPTRON_BODY_TIMEOUT:-}
      PACEPTRON_KEEPALIVE: ${PACEPTRON_KEEPALIVE:-}
      PACEPTRON_GRACEFUL_TIMEOUT: ${PACEPTRON_GRACEFUL_TIMEOUT:-}
    volumes:
      - models:/models:ro
      - database:/database
      - *keys-file
      - *feedback-keys-file
    tmpfs: ["/tmp"]
    mem_limit: ${REPLICA_MEMORY:-2g}
    deploy:
      replicas: ${REPLICAS:-2}
    stop_grace_period: ${STOP_PERIOD:-30s}
    restart: unless-stopped

  gateway:
    <<: *confined
    build:
      context: deploy/nginx
      args:
        NGINX_IMAGE: ${NGINX_IMAGE:-nginx:1.30-alpine}
    environment:
      PACEPTRON_MAX_BYTES: ${PACEPTRON_MAX_BYTES:-}
    ports: ["${GATEWAY_ADDRESS:-127.0.0.1:8000}:8080"]
    volumes:
      # Large bodies wait on disk, so that many uploads at once cannot exhaust the gateway's memory.
      - spool:/var/tmp
    tmpfs: ["/tmp"]
    mem_limit: 256m
    healthcheck:
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:8080/health/live"]
      interval: 5s
      timeout: 10s
    depends_on:
      api: {condition: service_healthy}
    stop_signal: SIGQUIT # nginx drops requests in flight on SIGTERM
    stop_grace_period: ${STOP_PERIOD:-30s}
    restart: unless-stopped

  # docker compose run --rm train [ARGUMENTS]
  train:
    <<: [*confined, *training-image]
    profiles: [tools]
    entrypoint: [paceptron, train]
    environment: *python
    volumes: ["models:/models"]
    network_mode: none

  # docker compose run --rm models list | use NAME VERSION | promote NAME | prune
  models:
    <<: *confined
    profiles: [tools]
    image: ${IMAGE:-paceptron}:${TAG:-local}
    entrypoint: [paceptron, models]
    working_dir: /data
    environment: *settings
    volumes: ["models:/models", "database:/database"]
    tmpfs: ["/tmp"]
    healthcheck: {disable: true}

  # docker compose run --rm paceptron import | certify | evaluate | monitor | feedback ...
  paceptron:
    <<: [*confined, *training-image]
    profiles: [tools]
    command: [--help]
    environment: *settings
    volumes: ["models:/models", "database:/database"]

  prometheus:
    <<: *confined
    profiles: [monitoring]
    build:
      context: deploy/prometheus
      args:
        PROMETHEUS_IMAGE: ${PROMETHEUS_IMAGE:-prom/prometheus:v3.5.5}
    environment:
      PACEPTRON_API_KEYS: ${PACEPTRON_API_KEYS:-}
      PACEPTRON_API_KEYS_FILE: ${PACEPTRON_API_KEYS_FILE:-}
    ports: ["${PROMETHEUS_ADDRESS:-127.0.0.1:9090}:9090"]
    volumes:
      - metrics:/prometheus
      - *keys-file
    tmpfs: ["/tmp"]
    mem_limit: 512m
    restart: unless-stopped

volumes:
  models:
  database:
  spool:
  metrics:
