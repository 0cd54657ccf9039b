"""Courses, a drone, a renderer, an expert and the simulator node."""
