# Writes the copy of survival::mgus2 that the package ships. Run from the root of the checkout:
#   Rscript tests/reference/export_mgus2.R
patients <- survival::mgus2
# The first event stands: a progression in the month of death is a progression.
patients$etime <- with(patients, ifelse(pstat == 1, ptime, futime))
patients$event <- with(patients, ifelse(pstat == 1, 1, 2 * death))
write.table(patients, "polygenius_lib/datasets/mgus2.tsv", sep = "\t", quote = FALSE, row.names = FALSE)
