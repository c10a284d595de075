"""The list of a project's views, with their thumbnails and scores."""
