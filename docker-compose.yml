# Needs three secrets in .env; docs/operations.md has a line that writes them.
x-brierboard: &brierboard
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 20s
  env_file:
    - path: .env
      required: false
  environment:
    SECRET_KEY: ${SECRET_KEY:?set SECRET_KEY in .env}
    DATABASE_URL: postgres://brierboard:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}@postgres/brierboard
    REDIS_URL: redis://:${REDIS_PASSWORD:?set REDIS_PASSWORD in .env}@redis/0
  volumes:
    - data:/data

x-after-web: &after-web
  depends_on:
    web:
      condition: service_healthy

services:
  web:
    <<: *brierboard
    command: [serve, --only, web, --host, 0.0.0.0]
    ports:
      - ${LISTEN:-127.0.0.1:8000}:8000
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_healthy
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 60s

  worker:
    <<: [*brierboard, *after-web]
    command: [serve, --only, worker]
    healthcheck:
      test: [CMD, brierboard, manage, check_worker]
      interval: 60s
      start_period: 60s

  scheduler:
    <<: [*brierboard, *after-web]
    command: [serve, --only, scheduler]
    healthcheck:
      test: [CMD, brierboard, manage, check_worker]
      interval: 60s
      start_period: 60s

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: brierboard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, brierboard]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --requirepass, "${REDIS_PASSWORD:?set REDIS_PASSWORD in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set REDIS_PASSWORD in .env}
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

volumes:
  data:
  postgres:
  redis:
