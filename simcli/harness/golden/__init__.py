"""The golden format. `docs/goldens.md` describes it; once released, nothing here may change what a digest covers."""
