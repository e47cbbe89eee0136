# A study file as the first release read it, with every key. Later releases must keep opening it,
# with the same meaning, so add another file for new keys and leave this one as it is.
title: The first format
simulated: true
id: eid
participants:
  - people.tsv
  - {file: more.xlsx, sheet: data, id: person, columns: [bmi], date_order: mdy}
  - {file: bare.txt, ids: all.fam, names: [batch, country]}
covariates: [age, sex, centre, "PC*"]
categorical: [centre]
derive:
  age: {years_from: [p34, p52], to: p53_i0}
  heavy: bmi > 30
missing: {bmi: [-9]}
date_order: dmy
min_overlap: 0.4
withdrawn: withdrawals.csv
family: family
strata: [sex]
ancestry: ancestry
adjust_for: ["PC*"]
follow_up:
  start: recruited
  end: {by: country, England: 2022-10-31, NO: 2022-08-31}
  death: death_date
  lost: lost_date
tuning: {fraction: 0.6, folds: 3, repeats: 10, seed: 1, criterion: auc}
methods: {pattern: "_([a-z]+)$", table: methods.tsv}
max_missing: 0.1
incidence: profile
ensemble: false
min_cell: 10
max_scores_cells: 2e9
traits:
  gout:
    scores: scores/gout.tsv
    diagnoses: diagnoses/gout.tsv
    definition: icd_selfrep
    include: "sex == 'M'"
    exclude: gwas.txt
    horizon: 3653
    horizons: [1826, 3653]
    tuning: {ids: tuning.txt, criterion: concordance}
  coronary:
    scores:
      - {file: "chr*.sscore", sum: true, name: summed, method: ldpred}
      - {file: pgs.txt.gz, value: Z_norm2, prefix: catalog_}
    methods: file
    diagnoses:
      icd10: {file: hesin_diag.txt, code: diag_icd10, dates: hesin.txt, match: [I21, I22]}
      icd9: {file: diag.txt, code: icd9, dates: visits.txt, join: visit, date: seen, match: [0123, 250.00]}
      selfrep: {codes: "p20002_*", dates: "p20008_*", match: ["1075"]}
      first: p131298
    definition: {sources: [icd10, selfrep], at_least: 2}
    prevalent_sources: [icd10]
    cases: ever
    prevalence: 0.06
  diabetes:
    scores: labs.tsv
    methods: {table: {"hdl*": lipids}}
    follow_up: {time: futime, died: status, unit: days}
    diagnoses: {file: events.tsv, code: event, time: days, match: [diabetes]}
  height:
    scores: scores/height.tsv
    outcome: height
  schizophrenia:
    scores: scores/scz.tsv
    outcome: {column: status, type: binary, event: yes, prevalence: 0.025}
  progression:
    scores: {file: mgus2.tsv, columns: [mspike, hgb, creat]}
    outcome: {time: etime, status: event, unit: months}
    horizon: 120
    covariates: [age, sex]
