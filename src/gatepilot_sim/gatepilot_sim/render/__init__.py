"""Pictures of a course, drawn with OpenCV alone. Everything about their look is drawn at random."""
