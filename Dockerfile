FROM python:3.11-slim AS build
RUN pip install --no-cache-dir 'uv>=0.14,<0.15'
ENV UV_PROJECT_ENVIRONMENT=/opt/jobcompat UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
WORKDIR /source
# Dependencies first: their layer outlives a change to the code.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project
COPY . .
RUN uv sync --frozen --no-dev --no-editable

FROM python:3.11-slim
# With nss_wrapper, the embedded Postgres can be created under a uid that is not in /etc/passwd.
RUN apt-get update && apt-get install --yes --no-install-recommends libnss-wrapper && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group jobcompat && install -d -o jobcompat -g jobcompat /data
COPY --from=build /opt/jobcompat /opt/jobcompat
# The embedded Postgres keeps its data in /data. Mount a volume there, or set JOBCOMPAT_DATABASE.
ENV PATH=/opt/jobcompat/bin:$PATH JOBCOMPAT_PORT=8080 JOBCOMPAT_DATA=/data
USER 10001:10001
EXPOSE 8080
# As the server does, it passes over a JOBCOMPAT_PORT=tcp://... that a Service or a link has set.
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["python", "-c", \
    "import http.client, os, sys; p = os.environ.get('JOBCOMPAT_PORT', ''); c = http.client.HTTPConnection('127.0.0.1', int(p) if p.isdigit() else 8080); c.request('GET', '/health'); sys.exit(c.getresponse().status != 200)"]
# Off loopback, the service starts only with JOBCOMPAT_ADMIN_TOKEN.
CMD ["jobcompat", "serve", "--host", "0.0.0.0"]
