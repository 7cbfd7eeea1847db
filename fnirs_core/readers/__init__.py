"""From files to subjects: one module per format, and finding the subjects in a folder."""
