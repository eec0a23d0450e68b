"""What a run did, in words, charts and one HTML page."""
