site_name: distbayes
docs_dir: build/manual  # `make docs` gathers the pages there, in the layout that their links expect
site_dir: build/site
use_directory_urls: false
strict: true

theme:
  name: material
  font: false  # so that reading the manual asks nothing of other sites
  features: [content.code.copy, navigation.sections]

validation:
  anchors: warn
  omitted_files: warn

markdown_extensions:
  - pymdownx.superfences:
      custom_fences:
        - {name: mermaid, class: mermaid, format: !!python/name:pymdownx.superfences.fence_code_format ""}
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            filters: ["!^_", "!^model_type$"]
            force_inspection: true  # the classifiers' parameters are written into their docstrings on import
            heading_level: 3
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - README.md
  - docs/tutorial.md
  - Guides:
      - docs/choosing-a-model.md
      - docs/input-data.md
      - docs/files.md
      - docs/identifiers.md
      - docs/rare-classes.md
      - docs/text.md
      - docs/daily-work.md
      - docs/comparing.md
      - docs/evaluating.md
      - docs/explaining.md
      - docs/drift.md
      - docs/updating.md
      - docs/serving.md
  - Engines:
      - docs/dask.md
      - docs/spark.md
      - docs/command-line.md
      - cluster_configs/README.md
      - docs/performance.md
      - docs/sizing.md
  - Reference:
      - docs/api.md
      - docs/weighted-kdb.md
      - docs/models.md
      - docs/model-file.md
      - CHANGELOG.md
  - Development:
      - docs/architecture.md
      - CONTRIBUTING.md
