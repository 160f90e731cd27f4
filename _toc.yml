format: jb-book
root: book/00-welcome
parts:
  - caption: First steps
    chapters:
      - file: book/00a-one-unknown
      - file: book/check
  - caption: The conjugate normal model
    numbered: 1
    chapters:
      - file: book/01-joint-posterior
      - file: book/02-completing-the-square
      - file: book/03-factorisation
      - file: book/04-marginals
  - caption: Computing by simulation
    numbered: 1
    chapters:
      - file: book/05-logistic-prior
      - file: book/06-composition
      - file: book/07-gibbs
      - file: book/08-is-the-sampler-right
  - caption: Your own work
    numbered: 1
    chapters:
      - file: book/09-check-your-own
      - file: book/10-your-own-model
  - caption: Beyond conjugacy
    numbered: 1
    chapters:
      - file: book/11-when-conjugacy-breaks
      - file: book/12-many-groups
      - file: book/13-metropolis
  - caption: Vectors and matrices
    numbered: 1
    chapters:
      - file: book/14-regression
      - file: book/15-multivariate-normal
  - caption: Reference
    chapters:
      - file: book/reference/notation
      - file: book/reference/sources
      - file: book/reference/checker
      - file: book/reference/models
      - file: book/reference/api
      - file: book/reference/speed
      - file: book/reference/bibliography
      - file: book/reference/contributing
