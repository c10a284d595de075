"""The Profile dock, and the dialogs that benchmark, experiment and fit."""
