# `--target aegra` is what compose.yaml runs. The last target, and so the default, is `changke serve`.
FROM python:3.12-slim AS base
ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
# The cache holds the embedding model, and a volume put there takes this folder's owner.
RUN useradd --create-home --uid 10001 changke && install -d -o changke -g changke /home/changke/.cache
WORKDIR /app
COPY . .
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz')"]

FROM base AS aegra
RUN pip install --constraint requirements-aegra.lock '.[aegra]'
USER 10001
CMD ["uvicorn", "aegra_api.main:app", "--host", "0.0.0.0", "--port", "8000", "--no-access-log"]

FROM base AS service
RUN pip install --constraint requirements.lock .
USER 10001
CMD ["changke", "serve", "--host", "0.0.0.0", "--port", "8000"]
