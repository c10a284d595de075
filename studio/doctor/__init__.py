"""`doctor`: checks this computer and a phone, and writes a report that is safe to post."""
