"""The `lookup` step, and the files of the `--lookups` folder."""
