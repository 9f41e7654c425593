"""Whether composition differs between groups of patients, or goes with survival."""
