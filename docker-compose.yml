# echo AKYLAI_DOMAIN=voice.example.org > .env && docker compose up --detach    (see docs/deployment.md)
name: akylai

x-image: &image
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - data:/data
    - backups:/backups
    - secrets:/secrets

x-site: &site
  <<: *image
  restart: unless-stopped
  networks: [back]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
  environment:
    AKYLAI_URL: https://${AKYLAI_DOMAIN:-localhost}
    AKYLAI_PROXY: &proxy 172.30.77.2
    DATABASE_URL: postgres://akylai@postgres:5432/akylai
    DATABASE_PASSWORD_FILE: /secrets/database_password
    REDIS_URL: redis://redis:6379/0
    # These pass through from .env, if they are set there.
    AKYLAI_SPEAKER_KEY:
    AKYLAI_METRICS_TOKEN:
    AKYLAI_TIME_ZONE:
    AKYLAI_MAX_STREAMS:
    AKYLAI_MAX_STREAMS_PER_ADDRESS:
    AKYLAI_RETRAIN_STEPS:
    AKYLAI_SYNTHESISE:
    AKYLAI_BUCKET:
    AWS_ENDPOINT_URL:
    AWS_DEFAULT_REGION:
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:

x-check: &check
  interval: 60s
  timeout: 30s
  start_period: 120s

services:
  caddy:
    image: caddy:2.10-alpine
    restart: unless-stopped
    command: [caddy, run, --config, /etc/caddy/Caddyfile, --adapter, caddyfile]
    environment:
      AKYLAI_DOMAIN: ${AKYLAI_DOMAIN:-localhost}
    ports: ["80:80", "443:443", "443:443/udp"]
    networks:
      front: { ipv4_address: *proxy }
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    healthcheck: { <<: *check, test: [CMD, nc, -z, 127.0.0.1, "443"] }

  web:
    <<: *site
    command: [akylai, serve, --only, web]
    networks: [front, back]
    healthcheck:
      <<: *check
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/web')"]

  quick:
    <<: *site
    command: [akylai, serve, --only, quick]
    healthcheck: { <<: *check, test: [CMD, akylai, health, quick] }

  training:
    <<: *site
    command: [akylai, serve, --only, training]
    healthcheck: { <<: *check, test: [CMD, akylai, health, training] }

  scheduler:
    <<: *site
    command: [akylai, serve, --only, scheduler]
    healthcheck: { <<: *check, test: [CMD, akylai, health, scheduler] }

  # For Home Assistant: docker compose up --detach wyoming. It needs none of the other services.
  wyoming:
    <<: *image
    profiles: [wyoming]
    restart: unless-stopped
    command: kws wyoming --uri tcp://0.0.0.0:10400 ${WYOMING_OPTIONS:-}
    # The protocol has no authentication, so only this machine can reach it unless .env names another address.
    ports: ["${WYOMING_ADDRESS:-127.0.0.1}:10400:10400"]
    volumes: ["./wyoming-models:/models:ro"]
    healthcheck: { <<: *check, test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 10400))"] }

  password:
    <<: *image
    command: [python, -m, webapp.config.keys, /secrets/database_password]
    network_mode: none

  postgres:
    image: postgres:17-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: akylai
      POSTGRES_PASSWORD_FILE: /secrets/database_password
    networks: [back]
    volumes:
      - database:/var/lib/postgresql/data
      - secrets:/secrets:ro
    depends_on:
      password: { condition: service_completed_successfully }
    healthcheck: { <<: *check, interval: 5s, test: [CMD, pg_isready, -q, -h, 127.0.0.1, -p, "5432", -U, akylai] }

  redis:
    image: redis:8-alpine
    restart: unless-stopped
    # Its messages only wake workers, so it keeps nothing.
    command: [redis-server, --port, "6379", --save, ""]
    networks: [back]
    healthcheck: { <<: *check, interval: 5s, test: [CMD, redis-cli, -p, "6379", ping] }

networks:
  front:
    ipam:
      config: [{ subnet: 172.30.77.0/24, ip_range: 172.30.77.128/25 }]
  back:

volumes:
  backups:
  certificates:
  data:
  database:
  secrets:
