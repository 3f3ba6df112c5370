FROM python:3.11-slim AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/cornerpoint UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project
COPY README.md LICENSE ./
COPY migrations migrations
COPY app app
RUN uv sync --frozen --no-dev --no-editable

FROM python:3.11-slim
RUN useradd --system --uid 10001 cornerpoint && install -d -o cornerpoint -m 700 /data
COPY --from=build /opt/cornerpoint /opt/cornerpoint
ENV PATH=/opt/cornerpoint/bin:$PATH CORNERPOINT_HOST=0.0.0.0 CORNERPOINT_DATA_DIR=/data
USER cornerpoint
VOLUME /data
EXPOSE 8000
# The first start compiles the kernels for this processor, and keeps them in /data.
HEALTHCHECK --start-period=5m CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/health/ready')"]
ENTRYPOINT ["cornerpoint"]
CMD ["serve"]
