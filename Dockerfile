# BASE may be any image with Python 3.11 or newer and its venv module.
ARG BASE=python:3.11-slim

FROM ${BASE} AS build
RUN python3 -m venv /opt/agent
WORKDIR /source
COPY pyproject.toml constraints.txt README.md *.properties ./
COPY agent agent
COPY examples examples
RUN /opt/agent/bin/pip install --no-cache-dir --constraint constraints.txt '.[all]'

FROM ${BASE}
COPY --from=build /opt/agent /opt/agent
RUN mkdir /plugins /pipelines /lookups && chown 10001:10001 /pipelines
ENV PATH=/opt/agent/bin:$PATH \
    PYTHONDONTWRITEBYTECODE=1 \
    AGENT_HOST=0.0.0.0 \
    AGENT_PORT=5580 \
    AGENT_PATH=/plugins \
    AGENT_PIPELINES=/pipelines \
    AGENT_LOOKUPS=/lookups
USER 10001:10001
WORKDIR /pipelines
EXPOSE 5580
HEALTHCHECK --interval=15s --timeout=5s --start-period=10s \
    CMD ["python3", "-I", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['AGENT_PORT']), timeout=4); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["agent"]
