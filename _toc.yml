# A run replaces the part that lists notebooks/ by one such chapter for each trait.
format: jb-book
root: notebooks/overview
parts:
  - caption: Traits
    chapters:
      - file: notebooks/answer
        sections:
          - file: notebooks/01_setup
          - file: notebooks/02_survival_setup
          - file: notebooks/03_base_metrics
          - file: notebooks/04_score_metrics
          - file: notebooks/05_best_score
          - file: notebooks/06_plots
          - file: notebooks/07_held_out
          - file: notebooks/08_absolute_risk
          - file: notebooks/09_ancestry
          - file: notebooks/10_paper
  - caption: About this book
    chapters:
      - file: book/intro
      - file: book/record
  - caption: Manual
    chapters:
      - file: book/manual/running
      - file: book/manual/cluster
      - file: book/manual/sharing
  - caption: Reference
    chapters:
      - file: book/glossary
      - file: book/references
