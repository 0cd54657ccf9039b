"""The check before a flight. It sends nothing that moves the drone."""
