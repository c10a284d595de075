"""One module for each camera format. Each converts to the program's own axes, once."""
