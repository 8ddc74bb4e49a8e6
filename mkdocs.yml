site_name: Cutline
site_dir: build/manual
strict: true
hooks: [docs/generate.py]
exclude_docs: |
  *.py
  __pycache__/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false # it would come from a CDN; Pygments colours the code instead
  navigation_depth: 2
extra_css: [manual.css]

markdown_extensions:
  - pymdownx.highlight: { noclasses: true, pygments_style: friendly }
  - pymdownx.superfences
  - toc: { permalink: "#", toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            filters: ["!^_", "!^check_state$", "!_parameters$"]
            heading_level: 3
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Home: index.md
  - First steps:
      - install.md
      - tutorials/benchmark.md
      - tutorials/crawl.md
      - tutorials/library.md
      - demo.md
      - glossary.md
  - Your photo library:
      - search.md
      - tagging.md
      - app.md
      - importing.md
  - Crawling:
      - sources.md
      - crawling.md
      - extraction.md
      - publishers.md
      - unattended.md
      - archive.md
      - removing.md
  - Datasets:
      - releases.md
      - captions.md
      - duplicates.md
      - graphics.md
      - sharing.md
  - Benchmarks:
      - benchmark.md
      - retrieval.md
      - captioning.md
      - comparing.md
      - your-model.md
      - site.md
  - Models:
      - neural-models.md
      - relevance-models.md
      - region-models.md
      - visual-words.md
      - reproduction.md
  - Reference:
      - reference/commands.md
      - reference/settings.md
      - reference/python.md
  - The project:
      - speed.md
      - scaling.md
      - faults.md
      - development.md
      - changelog.md
