"""The C player that runs a plan on the phone, and its build."""
