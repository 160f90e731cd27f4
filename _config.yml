title: Bayes, Step by Step
author: The bayesteps developers

only_build_toc_files: true
exclude_patterns: [".*", dist, src, tests]

execute:
  execute_notebooks: force  # the cache would miss a change in src
  timeout: 120
  stderr_output: warn

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

latex:
  use_jupyterbook_latex: false  # it would keep the build to one core

sphinx:
  local_extensions:
    book_layout: book/_tools
    equation_links: book/_tools
    live_cells: book/_tools
    page_scripts: book/_tools
    passage_index: book/_tools
  recursive_update: true
  config:
    extensions:  # in place of Jupyter Book's list, which has Thebe, and that needs a network
      - myst_nb
      - jupyter_book
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx.ext.mathjax
      - book_layout
      - equation_links
      - live_cells
      - page_scripts
      - passage_index
    html_static_path: [book/_static]
    html_css_files: [book.css, checker.css]
    html_js_files: [[book.js, {priority: 900}]]  # after Sphinx's settings for MathJax, to which it adds
    html_show_copyright: false
    html_theme_options:
      navbar_persistent: []  # else there are two search bars
      use_fullscreen_button: false
      footer_content_items: []
    mathjax_path: mathjax/startup.js
    myst_heading_anchors: 3
    myst_dmath_double_inline: true
    nb_merge_streams: true
    nb_render_markdown_format: myst  # so that $...$ in an output is maths
    nb_code_prompt_show: code
    nb_code_prompt_hide: hide code
    autodoc_member_order: bysource
    autodoc_typehints: none
    napoleon_use_ivar: true
    napoleon_use_rtype: false
    # Types in docstrings belong to NumPy, SciPy and SymPy, and the build fetches no index of theirs.
    nitpick_ignore_regex: [["py:class", ".*"]]
