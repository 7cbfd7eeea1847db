"""Models trained on every subject, and labelling a new recording with one."""
