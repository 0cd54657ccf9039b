"""The command line, launch files, profiles and models."""
