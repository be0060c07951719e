"""The default fitter: a cascade of regressions from local gradient patterns to point moves."""
