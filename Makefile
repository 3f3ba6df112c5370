# uv from the PATH, or else one of our own in .tools.
UV := $(or $(shell command -v uv),.tools/bin/uv)

.PHONY: demo serve test check clients benchmarks openapi

demo: | $(UV)
	$(UV) run cornerpoint serve --demo

serve: | $(UV)
	$(UV) run cornerpoint serve

test: | $(UV)
	$(UV) run pytest

check: | $(UV)
	$(UV) run --locked ruff check .
	$(UV) run ruff format --check .
	$(UV) run mypy
	$(UV) run lint-imports

clients: | $(UV)
	$(UV) run pytest -m generators tests/clients

benchmarks: | $(UV)
	$(UV) run python -m benchmarks --write

openapi: | $(UV)
	$(UV) run python -c 'import json; from cornerpoint.api.application import create_application as app; \
		print(json.dumps(app().openapi(), indent=1))' > docs/openapi.json

.tools/bin/uv:
	python3 -m venv .tools
	.tools/bin/pip install --quiet uv
