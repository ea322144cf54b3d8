# Two Aegra replicas on one Postgres and one Redis. docs/servers.md says what .env must hold.
name: changke

x-replica: &replica
  build:
    context: .
    target: aegra
  env_file:
    - path: .env
      required: false
  environment:
    CHANGKE_SECRET: ${CHANGKE_SECRET:?set it in .env}
    CHANGKE_DEMO: "false"
    CHANGKE_DATABASE_URL: postgresql://changke:${SERVICE_PASSWORD:?set it in .env}@postgres/changke
    CHANGKE_ADMIN_DATABASE_URL: &owner postgresql://postgres:${OWNER_PASSWORD:?set it in .env}@postgres/changke
    DATABASE_URL: *owner
    REDIS_BROKER_ENABLED: "true"
    REDIS_URL: redis://redis:6379/0
    CRON_ENABLED: "false"
    # Aegra's request log holds paths and queries, and so customers' ids and searches.
    LOG_LEVEL: ERROR
  volumes:
    - models:/home/changke/.cache
  restart: unless-stopped
  # Aegra drains its runs for up to 30 s.
  stop_grace_period: 45s

services:
  aegra-1:
    <<: *replica
    ports: ["127.0.0.1:8001:8000"]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  aegra-2:
    <<: *replica
    ports: ["127.0.0.1:8002:8000"]
    # Aegra's migrations take no lock, so one replica goes first.
    depends_on:
      aegra-1: {condition: service_healthy}

  postgres:
    image: pgvector/pgvector:pg18
    # A failed statement may quote a customer, so it is not logged.
    command: [postgres, -c, max_connections=200, -c, log_min_messages=log, -c, log_min_error_statement=panic]
    environment:
      POSTGRES_DB: changke
      POSTGRES_PASSWORD: ${OWNER_PASSWORD:?set it in .env}
      SERVICE_PASSWORD: ${SERVICE_PASSWORD:?set it in .env}
    configs:
      - source: service-role
        target: /docker-entrypoint-initdb.d/service-role.sql
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP, because the server that sets the database up listens on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 2s
      retries: 60
    restart: unless-stopped

  redis:
    image: redis:8
    # Streams stay off the disk. Aegra finds waiting runs again in Postgres.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30
    restart: unless-stopped

configs:
  service-role:
    content: |
      \getenv password SERVICE_PASSWORD
      CREATE ROLE changke LOGIN PASSWORD :'password';

volumes:
  models:
  postgres:
