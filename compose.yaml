# A team's set-up: see docs/team-setup.md. Put POSTGRES_PASSWORD, and RETROTUNE_URL once there is one, in .env.
x-retrotune: &retrotune
  build: .
  restart: unless-stopped
  environment:
    DATABASE_URL: postgres://retrotune@postgres/retrotune
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env} # not in the address, where / or # would end it
    REDIS_URL: redis://redis/0
    RETROTUNE_URL: ${RETROTUNE_URL:-http://127.0.0.1:8000}
    RETROTUNE_NOTICE_HOSTS: ${RETROTUNE_NOTICE_HOSTS:-}
    RETROTUNE_SMTP_URL: ${RETROTUNE_SMTP_URL:-}
    RETROTUNE_MAIL_FROM: ${RETROTUNE_MAIL_FROM:-}
    RETROTUNE_MAIL_DOMAINS: ${RETROTUNE_MAIL_DOMAINS:-}
  volumes: [data:/data]

services:
  web:
    <<: *retrotune
    command: [start, --host, 0.0.0.0, --no-worker]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_started}
  worker:
    <<: *retrotune
    command: [worker]
    deploy: {replicas: 2}
    depends_on:
      web: {condition: service_healthy}
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: retrotune
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, retrotune]
      interval: 5s
  redis:
    image: redis:7
    restart: unless-stopped

volumes:
  data:
  database:
