"""A recorded flight as one HTML file."""
