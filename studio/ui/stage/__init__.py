"""The middle of the window: the pictures, how they are compared, and the tools that act on them."""
