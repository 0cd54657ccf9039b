"""Stand-ins for the two drones that speak their wire protocols, for rehearsals and tests."""
