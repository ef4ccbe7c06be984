# Set POSTGRES_PASSWORD and JOBCOMPAT_ADMIN_TOKEN, in the environment or in .env, then:
#   docker compose up --wait
services:
  jobcompat:
    build: .  # The image brings its health check.
    environment:
      JOBCOMPAT_ADMIN_TOKEN: ${JOBCOMPAT_ADMIN_TOKEN:?set it to a long random secret}
      JOBCOMPAT_DATABASE: postgresql://jobcompat@postgres/jobcompat
      JOBCOMPAT_DATA: ""  # No embedded Postgres.
      # Apart from the URL, where characters such as @ and / would need escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a long random secret}
    ports:
      # Tokens travel in plain HTTP, and Docker's ports pass the host's firewall. Put a TLS proxy in front.
      - "${JOBCOMPAT_HOST:-127.0.0.1}:${JOBCOMPAT_PORT:-8080}:8080"
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: jobcompat
      POSTGRES_DB: jobcompat
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a long random secret}
    volumes:
      # From 18 on, the image keeps its data in a versioned folder here, not in data/.
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP: the temporary server of a first start answers on the socket, too early.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=jobcompat]
      interval: 5s
      timeout: 5s
      start_period: 30s
    restart: unless-stopped

volumes:
  postgres:
