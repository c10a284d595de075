"""The command line. Each module here that defines `command` is the command of its name."""
