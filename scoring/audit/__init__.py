"""The checks of audit bundles and receipts, with no database. docs/audit.md says what each check proves."""
